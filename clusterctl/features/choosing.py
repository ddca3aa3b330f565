"""Which columns are worth clustering, and why the others are not."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.errors import DataError
from clusterctl.features.survey import FEW, Piece, Survey, Tally
from clusterctl.files.read.tables import Table
from clusterctl.text import quoted

MAX_SKIPPED = 0.1  # the share of rows that `--missing auto` may skip
MAX_STRAYS = 0.1  # the share of varied text above which a column is not one of numbers
MIN_COUNTED = 10  # fewer consecutive integers than this may be chance
TEXT = "not numbers"
ID = "an id"
WITH_UNITS = "numbers with units"
MIXED = "a mix of numbers and text"
ROW_NUMBERS = "row numbers"

_OURS = re.compile(r"cluster(_.+)?")
_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1")
_ID = re.compile(
    r"(.* )?(id|ids|uid|uuid|guid|key|pk|code|zip|zipcode|postcode|phone|ssn|isbn|sku)|id .*"
    r"|.+ (no|nr|number)|index|idx|row ?(num|index|names?)"
    r"|(row|user|customer|cust|client|order|item|product|account|session|store|patient)id"
)
_LATITUDE = re.compile(r"(.* )?(lat|latitude)( .*)?")
_LONGITUDE = re.compile(r"(.* )?(lon|lng|long|longitude)( .*)?")


def bookkeeping(table: Table) -> dict[str, str]:
    """The columns that their names alone rule out, each with the reason."""
    indexes = []
    with suppress(ValueError, LookupError, TypeError):  # pandas' notes are absent, or damaged
        indexes = list(table.schema.pandas_metadata["index_columns"]) if table.schema else []
    reasons = {
        name: "a stored index" for name in table.names if _INDEX.fullmatch(name) or name in indexes
    }
    reasons |= dict.fromkeys(table.files[0].source.keys, "a partition key") if table.schema else {}
    return reasons | {name: "an earlier result" for name in table.names if _OURS.fullmatch(name)}


def unsuitable(table: Table, survey: Survey, names: Sequence[str]) -> dict[str, str]:
    """The columns that their contents rule out, each with the reason."""
    reasons = {name: reason for name in names if (reason := _reason(name, survey))}
    if table.dialect and table.dialect.titles[:2].count("") == 1 and not table.dialect.titles[0]:
        corner = table.names[0]  # the unnamed first column that pandas and R write
        if corner in names and survey.tallies[corner].whole and len(table.names) > 1:
            reasons[corner] = "a stored index"
    if len(reasons) == len(names):  # 0, 1, 2, ... is the data if there is no other
        return {name: reason for name, reason in reasons.items() if reason != ROW_NUMBERS}
    return reasons


def too_gappy(survey: Survey, names: Sequence[str], *, spare_empty: bool) -> list[str]:
    """The columns to drop, gappiest first, so that at most MAX_SKIPPED of the rows have gaps.

    With `spare_empty`, rows without any value do not count: no choice of columns would save them.
    """
    ranked = sorted(names, key=lambda name: -survey.tallies[name].numbers)
    gappy = [name for name in ranked if survey.tallies[name].numbers < survey.rows]
    if not gappy:
        return []
    spared = spare_empty and len(gappy) == len(names)

    def incomplete(piece: Piece) -> Ints:
        """The rows with a gap in any column up to each."""
        gaps = np.array([piece.gaps(name) for name in gappy])
        counted = gaps[:, ~gaps.all(axis=0)] if spared else gaps
        return np.asarray(np.logical_or.accumulate(counted).sum(axis=1))

    kept = np.count_nonzero(survey.total(incomplete) <= MAX_SKIPPED * survey.rows)
    return gappy[kept:][::-1]


def gap_share(survey: Survey, name: str) -> str:
    """How much of a column is missing, for a message."""
    share = 1 - survey.tallies[name].numbers / survey.rows
    return f"{share:.0%} missing" if share >= 0.01 else "under 1% missing"


def coordinates(table: Table, names: Sequence[str], *, named: bool) -> list[str]:
    """Latitude and longitude, in that order. Two `named` columns need not have those names."""
    found = [
        [name for name in names if pattern.fullmatch(_words(name))]
        for pattern in (_LATITUDE, _LONGITUDE)
    ]
    pair = [each[0] for each in found if len(each) == 1]
    if len(set(pair)) == 2 and (not named or len(names) == 2):
        return pair
    if named and len(names) == 2:
        return list(names)
    raise DataError(
        f"haversine needs two columns of {table.label}, as in -c latitude,longitude. "
        f"It has {quoted(names)}"
    )


def _reason(name: str, survey: Survey) -> str | None:
    tally = survey.tallies[name]
    numeric = tally.numbers + tally.near_misses
    text = tally.strays - tally.near_misses
    if tally.low > tally.high and not tally.near_misses:
        return "empty" if not text else WITH_UNITS if _have_one_unit(tally.examples) else TEXT
    if len(tally.widths) > 1 or (tally.widths and tally.strays > MAX_STRAYS * numeric):
        return "lists of different lengths"
    if tally.whole and not tally.widths and (tally.zero_padded or _ID.fullmatch(_words(name))):
        return ID
    if text > numeric or (text > MAX_STRAYS * (numeric + text) and len(tally.examples) > FEW):
        return MIXED if 4 * numeric >= text else TEXT
    if 2 * (numeric + text) < survey.rows:
        return "mostly empty"
    if tally.low == tally.high and not tally.strays:
        return "constant"
    return ROW_NUMBERS if _counts_rows(name, tally, survey) else None


def _have_one_unit(cells: Sequence[str]) -> bool:
    found = [re.fullmatch(r"-?[0-9][0-9.,]* ?([^0-9 ]{1,6})", cell) for cell in cells]
    return len(cells) > FEW and all(found) and len({each[1] for each in found if each}) == 1


def _counts_rows(name: str, tally: Tally, survey: Survey) -> bool:
    """Whether a column has each integer of a range once, in any order."""
    complete = tally.whole and not tally.widths and tally.numbers == survey.rows >= MIN_COUNTED
    if not complete or tally.high - tally.low + 1 != survey.rows:
        return False
    found = survey.total(lambda piece: _fingerprint(piece.column(name) - tally.low))
    starts = range(0, survey.rows, 1 << 16)
    wanted = sum(_fingerprint(np.arange(at, min(at + (1 << 16), survey.rows))) for at in starts)
    return (found - wanted) % 2**64 == 0


def _fingerprint(numbers: Floats | Ints) -> int:
    """A sum of hashes: it tells sets of whole numbers apart without holding them."""
    mixed = numbers.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return int(mixed.sum())


def _words(name: str) -> str:
    """`CustomerID`, `customer_id` and `Customer Id.` all as `customer id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
