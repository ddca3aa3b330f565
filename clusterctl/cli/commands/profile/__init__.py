"""`clusterctl profile`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Choosing
from clusterctl.settings.jobs import Limiting, Options, Plotting, Reporting, Running
from clusterctl.settings.profile import ProfileSettings, Profiling
from clusterctl.settings.reading import Reading


@command(
    Reading,
    Choosing,
    Reporting,
    Plotting,
    Running,
    Limiting,
    without=("categorical", "ordinal", "log", "transform", "scale", "missing"),
)
def profile(profiling: Profiling, settings: ProfileSettings, options: Options) -> None:
    """Say what sets each cluster of a labelled table apart.

    For each cluster it gives a name, the size, the columns, text values and words that differ most
    from the other rows, typical rows, and a short rule with its precision and coverage. With
    -o FILE.html it writes a self-contained report, whose first page stands alone.

    $ clusterctl kmeans -k 4 customers.csv | clusterctl profile --value spend -o report.html
    $ clusterctl profile penguins.csv --cluster-column species --plot heat.png
    """
    from clusterctl.cli.commands.profile.records import as_record, as_table
    from clusterctl.cli.commands.profile.terminal import on_terminal
    from clusterctl.cli.destinations import report_format
    from clusterctl.cli.opening import opened
    from clusterctl.cli.reports import write_picture, write_report
    from clusterctl.cli.screen import screen
    from clusterctl.fitting.profile import profile_table
    from clusterctl.fitting.report import Report
    from clusterctl.text import counted

    def page() -> str:
        from clusterctl.cli.commands.profile.page import as_page  # its templates are slow to load

        return as_page(study)

    form = report_format(options.reporting, page=True)
    with opened(options) as table:
        column, choosing = profiling.cluster_column, options.choosing
        study = profile_table(table, column, settings, choosing, progress=screen.progress)
        screen.warn(*study.warnings)
        write_picture(options.plotting.plot, lambda: study.picture(profiling.plot_kind))
        read = f"Read {counted(study.described.rows, 'row')} from {table.label}."
        screen.show([read, *study.about_columns])
        # The other forms have the typical rows' cells, which take a second reading.
        record = as_record(study) if form == "json" else None
        parts = on_terminal(study) if form == "terminal" else None
        write_report(options.reporting, Report(as_table(study), record, parts, page))
