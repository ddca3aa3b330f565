"""Writing a report or a picture."""

import sys

from clusterctl.cli.destinations import extension, report_format
from clusterctl.cli.layout import print_parts
from clusterctl.cli.screen import screen
from clusterctl.files.write.atomic import atomic_file
from clusterctl.files.write.reports import write_delimited, write_json
from clusterctl.fitting.report import Picture, Report
from clusterctl.settings.jobs import Reporting


def write_picture(path: str | None, picture: Picture | None) -> None:
    """Draw and save the picture, if one was asked for."""
    if path is None or picture is None:
        return
    screen.progress("drawing", 0, None)
    from clusterctl.plots.canvas import render

    drawn = render(picture(), extension(path), screen.warn)
    with atomic_file(path) as stream:
        stream.write(drawn)


def write_report(reporting: Reporting, report: Report | int) -> None:
    """Write a report: formatted on a terminal, CSV in a pipe or file, or as the flags ask."""
    screen.clear_progress()
    path = reporting.output or "-"
    if isinstance(report, int):
        write_json(path, report)
        return
    form = report_format(reporting, page=report.page is not None)
    if form == "terminal":
        print_parts(report.parts or [report.table], sys.stdout)
    elif form == "json":
        write_json(path, report.record)
    elif form == "html" and report.page:
        page = report.page().encode()
        with atomic_file(path) as stream:
            stream.write(page)
    else:
        write_delimited(
            path, report.table.header, report.table.rows, "\t" if form == "tsv" else ","
        )
