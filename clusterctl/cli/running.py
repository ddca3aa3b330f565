"""The shape of every command that reads a table: check the outputs, open, fit, deliver."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from clusterctl.cli.clusters import check_places
from clusterctl.cli.deliver import deliver
from clusterctl.cli.destinations import check_outputs, check_outside, is_in_place, report_format
from clusterctl.cli.resources import budget_of, distributed
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.features.features import Features
from clusterctl.files.models import AnyModel, SavedModel, load_any, load_document
from clusterctl.files.read.tables import Table, open_table
from clusterctl.files.uris import plain
from clusterctl.files.write.output import Output
from clusterctl.files.write.rows import check_labelling
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.writing import Writing

MODEL_BYTES = 4  # for each byte of a model's text, while it is parsed


def run(method: Method, options: Options, finish: Callable[[Result], None] = deliver) -> None:
    """Fit a method to the table, or to each of its groups, and deliver the result."""
    needs, previous, appends = method.needs(options), options.previous, method.appends or None
    report_format(options.reporting)
    for writing in (options.labelling, Writing(output=options.outputs.get("--tree"))):
        Output.of(writing)  # refuses an unknown format before the work
    if (continued := options.aligning.align_to) and previous is None:
        screen.warn(f"{plain(continued)} does not exist yet: clusters are numbered anew")
    if options.grouping.by:
        _run_groups(method, options)
        return
    with opened(options, appends, previous and previous.features, places=needs.geographic) as table:
        training = Training(table, options, needs, screen.progress)
        screen.warn(*training.warnings)
        finish(method.checked_fit(training))


def _run_groups(method: Method, options: Options) -> None:
    from clusterctl.cli.groups import check_grouped, deliver_groups
    from clusterctl.fitting.groups import fit_groups

    check_grouped(options)
    if not method.appends:
        raise UsageError("--by labels rows: add -k or --height")
    if isinstance(options.previous, SavedModel):
        raise UsageError("the model of --align-to was fitted without --by: leave one of them out")
    with opened(options, method.appends, places=method.needs(options).geographic) as table:
        deliver_groups(fit_groups(method, table, options, screen.progress), method, table, options)


def applied_model(options: Options) -> AnyModel:
    """The command's model, unless reading it would pass --memory-limit."""
    document = load_document(options.applying.model)
    need, what = MODEL_BYTES * len(document.text), f"the model {document.label}"
    budget_of(options).require(need, what, "fit a smaller one")
    return load_any(document)


@contextmanager
def opened(
    options: Options,
    appends: Sequence[str] | None = None,
    features: Features | None = None,
    *,
    once: bool = False,
    places: bool = False,
) -> Iterator[Table]:
    """The table, once no output would fail or destroy an input.

    A command that writes the rows again `appends` these columns. `features` are a saved model's.
    With `once`, a pipe is streamed and not kept. `places` are rows of latitude and longitude.
    """
    labelling = options.labelling
    whole_rows = appends is not None and not (labelling.keep or labelling.labels_only)
    check_places(options, labels=appends is not None, geographic=places)
    check_outputs(options, whole_rows=whole_rows)
    once = once and not is_in_place(options)  # then its end is looked at first
    budget, decimal = budget_of(options), features.decimal if features else None
    with open_table(
        options.reading,
        once=once,
        budget=budget,
        usual_decimal=decimal,
        empty_rows=labelling.labels_only,
    ) as table:
        check_outside(table, options, whole_rows=whole_rows)
        screen.warn(*table.warnings)
        with distributed(table, options.distributing.scheduler):
            if appends is not None:
                check_labelling(table, labelling, appends)
            yield table
            screen.warn(*table.footer_warnings())
