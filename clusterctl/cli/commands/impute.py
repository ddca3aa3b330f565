"""`clusterctl impute`."""

from clusterctl.cli.command import command
from clusterctl.cli.screen import screen
from clusterctl.settings.jobs import Applying, Limiting, Options, Running, Summarising
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling


@command(
    Applying,
    Reading,
    Labelling,
    Summarising,
    Running,
    Limiting,
    without=("labels_only", "keep", "name"),
)
def impute(options: Options) -> None:
    """Fill the gaps in a saved mixture's columns, and leave every other cell as it was.

    A gap gets its mean under the mixture, given the cells that its row has.

    $ clusterctl impute model.json gappy.csv -o filled.csv
    """
    from clusterctl.cli.destinations import preview_hint, showing
    from clusterctl.cli.opening import opened
    from clusterctl.files.models import load_mixture
    from clusterctl.files.write.reports import write_json
    from clusterctl.files.write.streaming import fill_gaps
    from clusterctl.text import counted

    model, features = load_mixture(options.applying.model, "impute")
    output = options.labelling.output
    with opened(options, (), features) as table:
        applied = fill_gaps(table, features, model.impute, options.labelling, **showing(output))
    filled = dict(zip(features.names, map(int, applied.gaps), strict=True))
    if path := options.summarising.summary:
        write_json(path, {"columns": features.columns, "rows": applied.rows, "filled": filled})
    done = f"Filled {counted(sum(filled.values()), 'cell')} in {counted(applied.rows, 'row')}."
    screen.show([done, *preview_hint(output)])
