"""Where results go: the checks that come before any work, pictures, and reports."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clusterctl.cli.layout import Grid, Part, print_parts
from clusterctl.cli.resources import budget_of, distributed
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.files import uris
from clusterctl.files.write.atomic import atomic_file, check_writable
from clusterctl.files.write.reports import write_delimited, write_json
from clusterctl.settings.jobs import Options, Reporting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from clusterctl.core.blocks import Block, Blocks
    from clusterctl.files.read.tables import Table

Picture = Callable[[], "Figure"]  # called only if a picture was asked for

PICTURE_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Report:
    """One result, in the forms that a report command can write."""

    table: Grid  # CSV
    record: Any  # JSON
    parts: Sequence[Part] | None = None  # on a terminal, if not just the table
    page: Callable[[], str] | None = None  # HTML


@contextmanager
def open_checked(
    options: Options, *, once: bool = False, **others: str | None
) -> Iterator["Table"]:
    """Open the table, having made sure of `check_outputs` and that no output would destroy it."""
    from clusterctl.files.read.tables import open_table

    check_outputs(options, **others)
    budget, address = budget_of(options), options.distributing.scheduler
    with open_table(options.reading, once=once, budget=budget) as table:
        for flag, path in _outputs(options, others).items():
            # Rows may replace their own table if they keep all of it, which the writer checks.
            if table.is_at(path) and (flag != "-o" or options.reporting.output):
                raise _overwriting(flag, path, "the input")
        screen.warn(*table.warnings)
        with distributed(table, address):
            yield table


def check_outputs(options: Options, **others: str | None) -> None:
    """Refuse paths that cannot be written or would overwrite one another. `others` are by flag."""
    plot = options.plotting.plot
    if plot is not None and _extension(plot) not in PICTURE_FORMATS:
        raise UsageError(f"--plot {plot}: end the name with .png, .svg or .pdf")
    if "plot_kind" in options.given and plot is None:
        raise UsageError("--plot-kind needs --plot FILE")
    taken = {_identity(options.applying.model): "the model"}
    for flag, path in _outputs(options, others).items():
        if not (options.distributing.scheduler and path == options.labelling.output):
            check_writable(path)  # a folder of parts is checked with its columns
        if (file := _identity(path)) is None:
            continue
        continued = flag != "-m" and file == _identity(options.aligning.align_to)
        if clash := "the model" if continued else taken.get(file):
            raise _overwriting(flag, path, clash)
        taken[file] = f"the file of {flag}"


def previewing(output: str | None) -> bool:
    """Whether rows would go to a terminal, where the first few are enough."""
    return output is None and sys.stdout.isatty()


PREVIEW_HINT = "Only the first rows were shown. To get them all, add -o FILE or use a pipe."


def drawn_rows(blocks: "Blocks", most: int = 200_000) -> "Block":
    """A sample to draw, within the memory that is set aside for a picture."""
    from clusterctl.plots.plane import sample_size

    return blocks.sample(min(most, sample_size(blocks.width)), seed=0)


def write_picture(path: str | None, picture: Picture | None) -> None:
    """Draw and save the picture, if one was asked for."""
    if path is None or picture is None:
        return
    screen.progress("drawing", 0, None)
    from clusterctl.plots.canvas import render

    drawn = render(picture(), _extension(path))
    with atomic_file(path) as stream:
        stream.write(drawn)


def report_format(reporting: Reporting, *, page: bool = False) -> str:
    """json, csv, tsv, html or terminal. Call it before the work too, to refuse a format early."""
    extension = _extension(reporting.output or "")
    if extension in ("parquet", "jsonl", "xlsx", "gz", "bz2", "zst", *([] if page else ["html"])):
        raise UsageError(f"this report cannot be written as .{extension}: use .csv, .tsv or .json")
    if reporting.json:
        return "json"
    if extension in ("json", "tsv", "html"):
        return extension
    return "terminal" if previewing(reporting.output) else "csv"


def write_report(reporting: Reporting, report: Report) -> None:
    """Write a report: formatted on a terminal, CSV in a pipe or file, or as the flags ask."""
    screen.clear_progress()
    path, table = reporting.output or "-", report.table
    form = report_format(reporting, page=report.page is not None)
    if form == "terminal":
        print_parts(report.parts or [table], sys.stdout)
    elif form == "json":
        write_json(path, report.record)
    elif form == "html" and report.page:
        page = report.page().encode()
        with atomic_file(path) as stream:
            stream.write(page)
    else:
        write_delimited(path, table.header, table.rows, "\t" if form == "tsv" else ",")


def _outputs(options: Options, others: Mapping[str, str | None]) -> dict[str, str]:
    paths = {
        "-o": options.labelling.output or options.reporting.output,
        "-m": options.saving.save_model,
        "--summary": options.summarising.summary,
        "--plot": options.plotting.plot,
        **{f"--{name}": path for name, path in others.items()},
    }
    return {flag: path for flag, path in paths.items() if path is not None}


def _overwriting(flag: str, path: str, what: str) -> UsageError:
    return UsageError(f"{flag} {uris.plain(path)} would overwrite {what}: choose another name")


def _extension(path: str) -> str:
    return Path(uris.plain(path)).suffix.lower().removeprefix(".")


def _identity(path: str | None) -> Path | None:
    """What two spellings of one regular file have in common; None for a stream or device."""
    if not path or path == "-" or (Path(path).exists() and not Path(path).is_file()):
        return None
    return Path(uris.plain(path)).resolve()
