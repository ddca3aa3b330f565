"""Dates and times as seconds since 1970. A time with no zone is taken to be in UTC.

A column of text has few shapes, such as `00/00/0000 0:00`. Each shape is matched once, and the
digits of all its cells are then read at fixed places. Whether the day or the month comes first is
never guessed: some cell must show it, or the user must say.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.notation import without_gaps
from clusterctl.files.read.numbers import Numbers, cell_error
from clusterctl.files.read.parts import Cells
from clusterctl.settings.reading import DateOrder

if TYPE_CHECKING:
    from clusterctl.files.read.tables import Table

MONTHS = "january february march april may june july august september october november december"
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
FIRST_SHORT_YEAR = 1969  # as in POSIX, two digits stand for 1969 to 2068

_YEAR, _NAME = r"(?P<year>0000|00)", r"(?P<name>[a-z]{3,9})\.?"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|\.)?"
_DATES = (
    r"(?P<year>0000)[-/.](?P<month>00?)[-/.](?P<day>00?)",
    r"(?P<year>0000)-(?P<month>00)",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)(?=t)",
    rf"(?P<first>00?)/(?P<second>00?)/{_YEAR}",
    r"(?P<first>00?)-(?P<second>00?)-(?P<year>0000)",
    r"(?P<first>00?)(?P<dot>\.) ?(?P<second>00?)\. ?(?P<year>0000)",
    r"(?P<first>00)(?P<dot>\.)(?P<second>00)\.(?P<year>00)",
    rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
    rf"{_NAME}[- ](?P<year>0000)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|(?<=0000):|,? +| at )(?P<hour>00?)"
    r"(?::?(?P<minute>00)(?::?(?P<sec>00)(?:[.,](?P<fraction>0{1,9})0*)?)?)? *(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_hour>00)(?::?(?P<zone_minute>00))?)?)?"
)


def read_times(
    cells: Cells, name: str, na: Sequence[str] = (), order: DateOrder | None = None
) -> Numbers:
    """A column as times, with its other cells as strays.

    Without an `order`, these cells must show theirs if they need one, or it is an error.
    """
    column = arrow.decoded(cells.columns[name])
    if arrow.is_text(column):
        column = without_gaps(column, na)
        if (seconds := _from_iso(column)) is None:
            shapes = list(_shapes(column))
            if not (order := order or _shown_order(shapes)):
                _check_unambiguous(cells, name, shapes)
            seconds = np.full(len(column), np.nan)
            for shape in shapes:
                seconds[shape.rows] = shape.seconds(order)
    elif pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        seconds = _from_typed(column)
    else:
        seconds = np.full(len(column), np.nan)
    return Numbers(seconds, np.flatnonzero(np.isnan(seconds) & arrow.present(column)))


def require_times(
    cells: Cells, name: str, na: Sequence[str] = (), order: DateOrder | None = None
) -> Floats:
    """A column as times and gaps, or an error that shows the first cell that is neither."""
    times = read_times(cells, name, na, order)
    if len(times.strays):
        dates = {None: "", "dmy": " with the day first", "mdy": " with the month first"}[order]
        problem = f"is not a date or time{dates}. Correct it, or call it missing with --na"
        raise cell_error(cells, name, int(times.strays[0]), problem)
    return times.values


def is_time(cell: str) -> bool:
    """Whether a cell is written like a date."""
    return _match(re.sub("[0-9]", "0", cell.strip())) is not None


def date_order(table: "Table", name: str) -> DateOrder | None:
    """The order to read a whole column with: that of --date-order, or the first that it shows.

    It reads as far as it must. None means that no order is needed, or that none can be told.
    """
    if table.date_order:
        return table.date_order
    for part in table.parts([name]):
        column = arrow.decoded(part.read([name]).columns[name])
        if not arrow.is_text(column):
            break
        if order := _shown_order(list(_shapes(without_gaps(column, ())))):
            return order
    return None


@dataclass(frozen=True)
class _Shape:
    """Cells that differ only in their digits."""

    match: re.Match[str]
    rows: Ints
    starts: Ints  # of each cell in `data`
    data: bytes

    def text(self, field: str) -> str:
        return self.match.groupdict().get(field) or ""

    def number(self, field: str, default: int = 0) -> Ints:
        if not self.text(field):
            return np.full(len(self.rows), default)
        places = np.arange(*self.match.span(field))
        digits = np.frombuffer(self.data, np.uint8)[self.starts[:, None] + places] - ord("0")
        return np.asarray(digits @ 10 ** (places[-1] - places))

    def seconds(self, order: DateOrder | None) -> Floats:
        year, month, day = self.number("year"), self.number("month"), self.number("day", 1)
        if self.text("first"):
            first, second = self.number("first"), self.number("second")
            day, month = (second, first) if order == "mdy" else (first, second)
        if self.text("name"):
            month += _month(self.text("name"))
        if len(self.text("year")) == 2:
            year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
        months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1)
        real: Bools = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
        return np.where(real, days.astype(np.int64) * 86400.0 + self._time_of_day(), np.nan)

    def _time_of_day(self) -> Floats:
        hour, minute, second = self.number("hour"), self.number("minute"), self.number("sec")
        real = (hour <= (12 if self.text("half") else 24)) & (minute < 60) & (second <= 60)
        if self.text("half"):
            hour = hour % 12 + 12 * (self.text("half") == "pm")
        ahead = 60 * self.number("zone_hour") + self.number("zone_minute")
        minutes = 60 * hour + minute + (ahead if self.text("sign") == "-" else -ahead)
        fraction = self.number("fraction") / 10 ** len(self.text("fraction"))
        return np.where(real, 60 * minutes + second + fraction, np.nan)


def _shapes(column: Array) -> Iterator[_Shape]:
    """The cells that are written like dates, by shape."""
    data = bytes(arrow.contents(column))
    offsets = np.append(0, np.cumsum(arrow.lengths(column)))
    shapes = arrow.call("dictionary_encode", arrow.translate(column, b"123456789", b"0" * 9))
    codes = np.where(arrow.present(column), arrow.to_ints(shapes.indices, null=-1), -1)
    rows = np.argsort(codes, kind="stable")
    bounds = np.searchsorted(codes[rows], np.arange(len(shapes.dictionary) + 1))
    for at, shape in enumerate(shapes.dictionary.to_pylist()):
        if match := _match(shape):
            own = rows[bounds[at] : bounds[at + 1]]
            yield _Shape(match, own, offsets[own], data)


def _match(shape: str) -> re.Match[str] | None:
    if "00" not in shape:
        return None
    # Other characters become a space for each byte, which keeps the places of the digits.
    shape = re.sub(rb"[\x80-\xff]", b" ", shape.encode()).decode().lower()
    match = next(filter(None, (re.fullmatch(_WEEKDAY + d + _TIME, shape) for d in _DATES)), None)
    return match if match and _month(match.groupdict().get("name", "jan")) else None


def _month(name: str) -> int:
    return next((at for at, month in enumerate(MONTHS.split(), 1) if month.startswith(name)), 0)


def _shown_order(shapes: Sequence[_Shape]) -> DateOrder | None:
    """The order that more cells need. The others are then strays."""
    lead = sum(
        int((shape.number("first") > 12).sum() - (shape.number("second") > 12).sum())
        for shape in shapes
    )
    return "dmy" if lead > 0 else "mdy" if lead < 0 else None


def _check_unambiguous(cells: Cells, name: str, shapes: Sequence[_Shape]) -> None:
    open_shapes = (shape for shape in shapes if not shape.text("dot"))  # with dots, days are first
    rows = [shape.rows[shape.number("first") != shape.number("second")] for shape in open_shapes]
    if firsts := [int(each[0]) for each in rows if len(each)]:
        problem = "may have the day or the month first: say --date-order dmy or --date-order mdy"
        raise cell_error(cells, name, min(firsts), problem)


def _from_iso(column: Array) -> Floats | None:
    """The times, if all are in ISO 8601 and all or none have a zone: the quick and usual case."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "+00:00")):
        with suppress(pa.ArrowInvalid):
            arrow.cast(column[:16], kind)  # Arrow is slow to fail on a whole column
            return _from_typed(arrow.cast(column, kind))
    return None


def _from_typed(column: Array) -> Floats:
    if pa.types.is_date(column.type):
        column = arrow.cast(column, pa.timestamp("ms"))
    per_second = PER_SECOND[column.type.unit]
    whole, rest = np.divmod(arrow.to_ints(column, null=0), per_second)
    return np.where(arrow.present(column), whole + rest / per_second, np.nan)
