"""The shape of every command that fits: check the outputs, open, fit, deliver."""

from collections.abc import Callable

from clusterctl.cli.deliver import deliver
from clusterctl.cli.destinations import report_format
from clusterctl.cli.opening import opened
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.files.models import SavedModel
from clusterctl.files.uris import plain
from clusterctl.files.write.output import Output
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.writing import Writing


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
