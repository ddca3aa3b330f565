"""`clusterctl compare`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from clusterctl.cli.command import command
from clusterctl.cli.screen import screen
from clusterctl.errors import DataError
from clusterctl.settings.comparison import ComparisonSettings
from clusterctl.settings.jobs import Limiting, Options, Plotting, Reporting, Running
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Writing

if TYPE_CHECKING:
    from clusterctl.features.pairing import Labelled


@command(Reading, Reporting, Plotting, Running, Limiting, without=("data", "date_order"))
def compare(settings: ComparisonSettings, options: Options) -> None:
    """Show who moved between the clusters of two labelled tables.

    It pairs rows by key, and counts those that stayed, moved, joined and left. The two tables must
    number their clusters alike, as predict and --align-to do.

    $ clusterctl compare january.csv february.csv --key customer_id
    $ clusterctl compare old.parquet new.parquet --key id --changes who.csv --plot flows.png
    """
    from clusterctl.cli.commands.compare.report import changed_rows, picture, report, warnings
    from clusterctl.cli.destinations import report_format
    from clusterctl.cli.reports import write_picture, write_report
    from clusterctl.core.metrics.flows import Flows
    from clusterctl.features.pairing import paired
    from clusterctl.files.write.output import Output, write_arrays

    report_format(options.reporting)
    Output.of(changes := Writing(output=settings.changes))  # refuses an unknown format
    columns = settings.cluster_column or ("cluster",)
    old = _read(settings.old, settings.key, columns[0], options)
    new = _read(settings.new, settings.key, columns[-1], options)
    pairs = paired(old, new)
    flows = Flows.of(pairs.old, pairs.new)
    if flows.agreement is None:
        raise DataError(
            f"no row has a cluster in both {old.label} and {new.label}: "
            "check --cluster-column, and that both write their keys alike"
        )
    screen.warn(*warnings(pairs, flows))
    if settings.changes:
        write_arrays(changed_rows(pairs), changes)
    write_picture(options.plotting.plot, lambda: picture(flows, pairs.names, old.label, new.label))
    write_report(options.reporting, report(pairs, flows))


def _read(path: str, key: tuple[str, ...], column: str, options: Options) -> "Labelled":
    from clusterctl.cli.opening import opened
    from clusterctl.features.pairing import read_labelled

    with opened(replace(options, reading=replace(options.reading, data=path)), once=True) as table:
        return read_labelled(table, key, column)
