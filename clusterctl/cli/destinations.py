"""Where results go, and the checks of those places that come before any work."""

import sys
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any

from clusterctl.cli.screen import screen
from clusterctl.core.progress import silent
from clusterctl.errors import UsageError
from clusterctl.files import uris
from clusterctl.files.write import extensions
from clusterctl.files.write.atomic import STANDARD_OUTPUT, check_writable
from clusterctl.settings.jobs import Options, Reporting
from clusterctl.settings.writing import Labelling

if TYPE_CHECKING:
    from clusterctl.files.read.tables import Table

PICTURE_FORMATS = ("png", "svg", "pdf")
PREVIEW_HINT = "Only the first rows were shown. To get them all, add -o FILE or use a pipe."


def check_outputs(options: Options, *, whole_rows: bool = False) -> None:
    """Refuse paths that cannot be written, or that would replace an input or one another.

    Only two things may replace an input: its own `whole_rows`, and a model that continues it.
    """
    plot = options.plotting.plot
    if plot is not None and extension(plot) not in PICTURE_FORMATS:
        raise UsageError(f"--plot {plot}: end the name with .png, .svg or .pdf")
    if "plot_kind" in options.given and plot is None:
        raise UsageError("--plot-kind needs --plot FILE")
    written: dict[object, str] = {}
    for flag, path in options.outputs.items():
        if not (options.distributing.scheduler and path == options.labelling.output):
            check_writable(path)  # a folder of parts is checked with its columns
        if path in STANDARD_OUTPUT or (file := _identity(path)) is None:
            continue
        for name, source in options.inputs.items():
            own_rows = (flag, name) == ("-o", "DATA") and whole_rows
            if _identity(source) == file and not (own_rows or _continues(flag, name, source)):
                raise _overwriting(flag, path, "the model" if _is_json(source) else "the input")
        if file in written:
            raise _overwriting(flag, path, f"the file of {written[file]}")
        written[file] = flag


def check_outside(table: "Table", options: Options, *, whole_rows: bool) -> None:
    """The same for the files that DATA turns out to name, and their folders."""
    replaceable = whole_rows and len(table.files) == 1 and not options.distributing.scheduler
    for flag, path in options.outputs.items():
        if table.is_at(path) and not (flag == "-o" and replaceable):
            raise _overwriting(flag, path, "the input")
    titled = table.dialect and table.dialect.has_title
    if is_in_place(options) and (titled or table.footer_warnings()):
        raise _overwriting("-o", options.outputs["-o"], "the input, and lose its title or footer")


def wants_points(labelling: Labelling) -> bool:
    """Whether the rows are to be written as GeoJSON."""
    return (labelling.to or extensions.named_format(labelling.output or "-")[0]) == "geojson"


def check_places(options: Options, *, labels: bool, geographic: bool) -> None:
    """Refuse --clusters unless the run `labels` rows, and GeoJSON unless they are places."""
    path = options.outputs.get("--clusters")
    if path and not labels:
        raise UsageError("--clusters needs clusters: add -k or --height")
    outlines = path and extensions.clusters_format(path) == "geojson"
    if (outlines or wants_points(options.labelling)) and not geographic:
        raise UsageError("GeoJSON needs a fit with --metric haversine: use another format")


def is_in_place(options: Options) -> bool:
    """Whether -o is the file that the rows come from."""
    output, data = options.outputs.get("-o"), options.inputs.get("DATA")
    if output is None or data is None or output in STANDARD_OUTPUT:
        return False
    return _identity(output) is not None and _identity(output) == _identity(data)


def previewing(output: str | None) -> bool:
    """Whether rows would go to a terminal, where the first few are enough."""
    return output is None and sys.stdout is not None and sys.stdout.isatty()


def preview_hint(output: str | None) -> list[str]:
    """What to say after rows that were cut short, if they were."""
    return [PREVIEW_HINT] if previewing(output) else []


def showing(output: str | None) -> dict[str, Any]:
    """The `preview` and `progress` of a function that writes a table's rows to this output."""
    screen.clear_progress()
    bar = silent if output in (None, "-") else screen.progress  # rows may end up on the terminal
    return {"preview": previewing(output), "progress": bar}


def report_format(reporting: Reporting, *, page: bool = False) -> str:
    """json, csv, tsv, html or terminal. Call it before the work too, to refuse a format early."""
    named = extensions.report_format(reporting.output, json=reporting.json, page=page)
    return "terminal" if named == "csv" and previewing(reporting.output) else named


def extension(path: str) -> str:
    """A path's last extension, in lower case and without the dot."""
    return Path(uris.plain(path)).suffix.lower().removeprefix(".")


def _continues(flag: str, name: str, source: str) -> bool:
    return flag == "-m" and (name == "--align-to" or (name == "--init" and _is_json(source)))


def _is_json(path: str) -> bool:
    return extension(path) == "json"


def _overwriting(flag: str, path: str, what: str) -> UsageError:
    return UsageError(f"{flag} {uris.plain(path)} would overwrite {what}: choose another name")


def _identity(path: str) -> object:
    """What all spellings of one regular file have in common; None for a pipe or a device."""
    file = Path("/dev/stdin" if path == "-" else uris.plain(path).removeprefix("file://"))
    with suppress(OSError):
        status = file.stat()
        return (status.st_dev, status.st_ino) if S_ISREG(status.st_mode) else None
    return file.resolve()
