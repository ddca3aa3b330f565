"""`clusterctl profile`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Choosing
from clusterctl.settings.jobs import Limiting, Options, Plotting, Reporting, Running
from clusterctl.settings.profile import ProfileSettings, Profiling
from clusterctl.settings.reading import Reading


@command(
    Reading, Choosing, Reporting, Plotting, Running, Limiting, without=("log", "scale", "missing")
)
def profile(profiling: Profiling, settings: ProfileSettings, options: Options) -> None:
    """Say what sets each cluster of a labelled table apart.

    For each cluster it gives the size, the columns and text values that differ most from the other
    rows, typical rows, and a short rule with its precision and coverage. With -o FILE.html it
    writes one self-contained page, pictures included.

    $ clusterctl kmeans -k 4 customers.csv | clusterctl profile -o report.html
    $ clusterctl profile penguins.csv --cluster-column species --plot heat.png
    """
    from clusterctl.cli.commands.profile.forms import as_page, as_record, as_table, on_terminal
    from clusterctl.cli.commands.profile.study import study_table
    from clusterctl.cli.deliver import write_picture, write_report
    from clusterctl.cli.destinations import report_format
    from clusterctl.cli.running import opened
    from clusterctl.cli.screen import screen
    from clusterctl.fitting.result import Report
    from clusterctl.text import counted

    form = report_format(options.reporting, page=True)
    with opened(options) as table:
        study = study_table(table, options.choosing, profiling.cluster_column, settings)
        write_picture(options.plotting.plot, lambda: study.picture(profiling.plot_kind))
        # A table has no room for the typical rows' cells, which take a second reading.
        examples = {} if form in ("csv", "tsv") else study.examples(table)
    screen.show(
        [f"Read {counted(study.described.rows, 'row')} from {table.label}.", *study.about_columns]
    )
    parts, record = on_terminal(study, examples), as_record(study, examples)
    write_report(
        options.reporting, Report(as_table(study), record, parts, lambda: as_page(study, examples))
    )
