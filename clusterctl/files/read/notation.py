"""How people write numbers and gaps in text, and which of those ways have a single meaning.

The patterns suit both Python's `re` and Arrow's RE2.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.files import arrow
from clusterctl.files.arrow import Array

_GAPS = ("NA", "N/A", "NaN", "null", "None", "#N/A", "<NA>", "\\N", "?", "-", "--", ".", "..", "")
MISSING = frozenset(form for gap in _GAPS for form in (gap, gap.lower(), gap.upper(), gap.title()))

UNSURE = "?"  # in place of a decimal mark
MANY = 20  # cells, to show a convention

PADDING = ' \t\r\n"\u00a0'
_SPACES = " \u00a0\u202f\u2009"
_GROUPERS = f"{_SPACES}'\u2019"
_UNIT = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪%])"
_MINUS = "[-\u2212]"


def _formatted(digits: str) -> str:
    """A whole cell: the digits, with any sign, unit, exponent and accountant's brackets."""
    before, after = f"(?:{_UNIT}[{_SPACES}]*)?", f"(?:[{_SPACES}]*{_UNIT})?"
    sign, body = f"(?:[+]|{_MINUS})?", f"(?:{digits})(?:[eE][-+]?[0-9]+)?"
    signed = f"(?:{sign}{before}|{before}{sign}){body}"
    negative = f"{before}(?:{body}{_MINUS}|[(]{before}{body}{after}[)])"
    return f"^(?:{signed}|{negative}){after}$"


def _digits(mark: str) -> str:
    grouper = f"[{',' if mark == '.' else '.'}{_GROUPERS}]"
    grouped = f"[1-9][0-9]{{0,2}}(?:{grouper}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    grouped = grouped if mark == "." else grouped.partition("|")[0]  # lakhs go with a point
    return f"(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"


NUMBER = {mark: _formatted(_digits(mark)) for mark in ".,"}
ZERO_PADDED = "^0[0-9]{2,}$"
_BARE = r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)"
_PLAIN = re.compile(_BARE, re.ASCII | re.IGNORECASE)
_LIST = rf"(?i)^[\[{{]\s*(?:{_BARE}|nan|null|none)[\s,\]}}]"


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    if _PLAIN.fullmatch(cell):
        return True
    # Most text fails this test, which spares compiling the full patterns.
    possible = re.fullmatch(r"[A-Z]{0,2}[^A-Za-z0-9]*[0-9][^A-Za-z]*", cell)
    return bool(possible) and any(re.match(pattern, cell) for pattern in NUMBER.values())


def is_bare(cell: str) -> bool:
    """Whether a cell is a number with nothing around it, not even the leading zeros of an id."""
    return bool(_PLAIN.fullmatch(cell)) and not re.match(ZERO_PADDED, cell)


@dataclass(frozen=True)
class DecimalMark:
    """What is known of a file's decimal mark before a part's cells are seen."""

    shown: str | None = None  # by --decimal or the first rows; it may be UNSURE
    usual: str | None = None  # the mark in a model's training data, for cells that fit both
    points_may_group: bool = False  # whether `1.234` alone is too little to go by

    def of(self, columns: list[Array]) -> str | None:
        """The mark to read these cells with, if any can be told."""
        mark = self.shown or _needed_mark(columns, points_may_group=self.points_may_group)
        return mark if mark in (".", ",") else self.usual or mark

    @property
    def doubts_points(self) -> bool:
        """Whether a cell such as `1.234` cannot be read without the cells around it."""
        return self.shown == UNSURE or (self.shown is None and self.usual == ",")


def _needed_mark(columns: list[Array], *, points_may_group: bool) -> str | None:
    """The mark that most cells need: None if none shows it, UNSURE if even `1.234` is in doubt.

    `1,234` and `1.234` fit both marks. A writer of three decimals would not also write integers
    without any, so if there are such integers the comma groups thousands, and the point may.
    """
    texts = [arrow.cast(c, pa.string()) for c in columns if arrow.is_text(c) and not holds_lists(c)]
    marked = [arrow.trim(each, PADDING) for each in texts if arrow.contains(each, ".,")]
    if not marked:
        return None
    numbers = [arrow.take(each, np.flatnonzero(_may_be_number(each))) for each in marked]
    shapes, codes = _shapes(pa.concat_arrays(numbers))

    def count(which: Bools) -> int:
        return int(which[codes].sum())

    point, comma = (arrow.matches(shapes, NUMBER[mark]) for mark in ".,")
    if lead := count(point & ~comma) - count(comma & ~point):
        return "." if lead > 0 else ","
    points, commas = (count(point & comma & arrow.matches(shapes, mark)) for mark in ("[.]", ","))
    beside_integers = count(point & comma) > points + commas
    if beside_integers and commas >= MANY and not points:
        return "."
    return UNSURE if points and (points_may_group or (beside_integers and points >= MANY)) else None


def without_gaps(cells: Array, na: Sequence[str]) -> Array:
    """Text without its padding, and null for every spelling of missing."""
    cells = arrow.trim(arrow.cast(cells, pa.string()), PADDING)
    return arrow.only(cells, ~arrow.is_in(cells, [*MISSING, *na]))


def read_plain(cells: Array, decimal: str | None) -> Floats | None:
    """The cells as numbers, if they all are bare ones: the quick and usual case."""
    if decimal in (",", UNSURE) and arrow.contains(cells, "."):
        return None
    if decimal == ",":
        cells = arrow.replace(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        arrow.cast(cells[:16], pa.float64())  # Arrow is slow to fail on a whole column of text
        return arrow.to_floats(cells)
    return None


def read_formatted(cells: Array, decimal: str | None) -> tuple[Floats, Bools, frozenset[str]]:
    """The numbers (NaN elsewhere), the cells that need another decimal mark, and the units."""
    if not _may_be_number(cells).any():
        return np.full(len(cells), np.nan), np.zeros(len(cells), bool), frozenset()
    shapes, codes = _shapes(cells)
    fits = {mark: arrow.matches(shapes, pattern) for mark, pattern in NUMBER.items()}
    mark = "," if decimal == "," else "."
    good = fits[mark]
    if decimal != mark:
        good = good & ~(fits[","] & arrow.matches(shapes, "[.,]" if decimal else ","))
    doubtful = ((fits["."] | fits[","]) & ~good)[codes]
    if not good.any():
        return np.full(len(cells), np.nan), doubtful, frozenset()
    extras = set("".join(arrow.take(shapes, np.flatnonzero(good)).to_pylist())) - set(f"01{mark}")
    bare = arrow.trim(arrow.only(cells, good[codes]), "".join(extras))  # of signs and units
    for grouper in extras.intersection(f".,{_GROUPERS}"):
        bare = arrow.replace(bare, grouper, "")
    sizes = arrow.to_floats(arrow.replace(bare, ",", ".") if mark == "," else bare)
    negative = arrow.matches(shapes, f"[(]|(?:^|[^eE]){_MINUS}")[codes]
    units = arrow.replace(shapes, f"[-+\u2212()0-9eE.,{_GROUPERS}]+", "", regex=True)
    found = frozenset(arrow.call("unique", arrow.only(units, good)).to_pylist()) - {None}
    return np.where(negative, -sizes, sizes), doubtful, found


def _shapes(cells: Array) -> tuple[Array, Ints]:
    """The distinct cells once every digit but 0 is a 1, and which of them each cell is.

    The patterns give the same answer for a cell and its shape, and there are few shapes.
    """
    ones = arrow.translate(cells, b"23456789", b"1" * 8)
    shapes = arrow.call("dictionary_encode", arrow.choose(arrow.present(cells), ones, ""))
    return shapes.dictionary, arrow.to_ints(shapes.indices, null=0)


def holds_lists(cells: Array) -> bool:
    """Whether text holds lists of numbers, judging by its first cell that starts with a bracket."""
    cells = arrow.cast(arrow.decoded(cells), pa.string())
    starts = arrow.first_bytes(cells)
    opened = (starts == ord("[")) | (starts == ord("{"))
    if not opened.any():
        return False
    rows = np.flatnonzero(opened & (arrow.lengths(cells) > len("[]")))
    return bool(len(rows) and arrow.matches(cells.slice(rows[0], 1), _LIST)[0])


def read_lists(cells: Array) -> tuple[Array, Bools]:
    """`[1, 2]`, NumPy's `[1 2]` and PostgreSQL's `{1,2}` as lists, and which cells are such."""
    listed = arrow.matches(cells, r"^[\[{]") & arrow.matches(cells, r"[\]}]$")
    inside = arrow.trim(cells, "[]{} \r\n")
    spaced = arrow.only(arrow.translate(inside, b",", b" "), listed & (arrow.lengths(inside) > 0))
    lists = arrow.call("ascii_split_whitespace", spaced)
    if (values := read_plain(lists.values, ".")) is None:
        items = without_gaps(lists.values, ())
        numeric = arrow.matches(items, f"(?i)^(?:{_BARE})$")
        owners = arrow.to_ints(arrow.call("list_parent_indices", lists), null=0)
        listed[owners[~numeric & arrow.present(items)]] = False
        values = arrow.to_floats(arrow.only(items, numeric))
    return arrow.only(pa.ListArray.from_arrays(lists.offsets, pa.array(values)), listed), listed


def _may_be_number(cells: Array) -> Bools:
    """Which cells do not start with a letter and are not null: quicker than a pattern."""
    letters = (arrow.first_bytes(cells) | 0x20) - np.uint8(ord("a")) < 26
    return arrow.present(cells) & (~letters | arrow.contains(cells, "$"))
