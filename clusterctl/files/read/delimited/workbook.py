"""Excel and OpenDocument workbooks, read by calamine.

A sheet is turned into CSV text in memory, so that its titles, header, footer and numbers are found
as those of any text file are. Dates are written in ISO 8601, and formulas give their saved values.
"""

import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from clusterctl.errors import DataError
from clusterctl.files.read.sources import Source
from clusterctl.files.store.budget import Budget
from clusterctl.settings.reading import Reading
from clusterctl.text import quoted

MAX_UNPACKED_BYTES = 1 << 30
DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    RuntimeError,
    EOFError,
    ValueError,
)
CONTENTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
FIRST_ROWS, FEWEST_ROWS = 200, 3  # of a sheet: those looked at, and those that make a table


def sheet_as_text(source: Source, reading: Reading, budget: Budget) -> tuple[Source, Reading]:
    """The workbook's table as a CSV file, and how to read that."""
    with source.seekable() as file:
        _check_size(source.label, file.size(), budget)
        stored = io.BytesIO(file.read())
    with _explained(source.label):
        if source.magic.startswith(b"PK"):
            _check_archive(source.label, stored, budget)
        stored.seek(0)
        book = CalamineWorkbook.from_filelike(stored)
        sheet = (
            _named(book, reading.sheet, source.label)
            if reading.sheet
            else _only(book, source.label)
        )
        text, has_fractions = _as_csv(sheet, reading.decimal or ".")
    label = f"{source.label} (sheet {sheet.name!r})" if len(book.sheet_names) > 1 else source.label
    decimal = reading.decimal or ("." if has_fractions else None)
    reading = replace(reading, delimiter=",", encoding="utf-8", decimal=decimal)
    return replace(source, label=label, held=text), reading


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except PasswordError as error:
        raise DataError(f"{label} has a password: save a copy without one") from error
    except DAMAGE as error:
        raise DataError(f"cannot read {label} as a workbook: {error}") from error


def _check_archive(label: str, stored: io.BytesIO, budget: Budget) -> None:
    archive = zipfile.ZipFile(stored)
    if CONTENTS.isdisjoint(archive.namelist()):
        raise DataError(f"{label} is a zip archive: unpack it, or pipe in `unzip -p`")
    _check_size(label, sum(member.file_size for member in archive.infolist()), budget)
    if member := archive.testzip():  # which also finds one that is larger than it claims
        raise zipfile.BadZipFile(f"{member} is damaged")


def _check_size(label: str, size: int, budget: Budget) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{label} unpacks to {size >> 20:,} MB, and the limit for a workbook is "
            f"{MAX_UNPACKED_BYTES >> 20:,} MB: save the sheet as CSV"
        )
    budget.require(3 * size, f"reading the workbook {label}", "save the sheet as CSV")


def _named(book: CalamineWorkbook, name: str, label: str) -> CalamineSheet:
    """The sheet with this name, in any case, or else at this position."""
    names = book.sheet_names
    known = {str(at): each for at, each in enumerate(names, 1)}
    known |= {each.strip().casefold(): each for each in names}
    if (found := known.get(name.strip().casefold())) is None:
        raise DataError(f"{label} has no sheet {name!r}. Its sheets are {quoted(names, 20)}")
    return book.get_sheet_by_name(found, load_merged_cells=False)


def _only(book: CalamineWorkbook, label: str) -> CalamineSheet:
    """The one visible sheet that holds a table, or else the one that holds anything."""
    sheets = [
        book.get_sheet_by_name(each.name, load_merged_cells=False)
        for each in book.sheets_metadata
        if (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    if not (found := list(filter(_holds_table, filled)) or filled):
        raise DataError(f"{label} is empty")
    if len(found) > 1:
        names = quoted([sheet.name for sheet in found], 20)
        raise DataError(f"{label} has tables in the sheets {names}: name one with --sheet")
    return found[0]


def _holds_table(sheet: CalamineSheet) -> bool:
    """Whether several rows have a number or two cells, unlike a cover or a list of notes."""
    rows = ([cell for cell in row if cell != ""] for row in sheet.iter_rows())
    first = islice(filter(None, rows), FIRST_ROWS)
    return sum(len(row) > 1 or not isinstance(row[0], str) for row in first) >= FEWEST_ROWS


def _as_csv(sheet: CalamineSheet, decimal: str) -> tuple[bytes, bool]:
    """The sheet's text, and whether it has a number that is written with a decimal mark."""
    has_fractions = False

    def written(cell: Any) -> Any:
        nonlocal has_fractions
        if type(cell) is not float:
            return str(cell).upper() if type(cell) is bool else cell
        if cell.is_integer() and abs(cell) < 2**63:
            return int(cell)
        has_fractions = True
        return repr(cell).replace(".", decimal)

    text = io.StringIO()
    rows = sheet.iter_rows() if sheet.height else ()
    csv.writer(text).writerows(map(written, row) for row in rows)
    return text.getvalue().encode(), has_fractions
