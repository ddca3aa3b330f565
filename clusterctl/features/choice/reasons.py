"""Which columns are worth clustering, and why the others are not."""

import re
from collections.abc import Sequence
from contextlib import suppress

from clusterctl.errors import DataError
from clusterctl.features.choice.identifiers import (
    DATE,
    ID,
    LIKE_AN_ID,
    ROW_NUMBERS,
    YEAR,
    WholeNumbers,
    words,
)
from clusterctl.features.survey import Survey
from clusterctl.features.tally import FEW
from clusterctl.files.read.tables import Table
from clusterctl.text import quoted

MAX_STRAYS = 0.1  # the share of varied text above which a column is not one of numbers
TEXT = "not numbers"
VARIED_TEXT = "varied text"  # which --categorical auto would not take
WITH_UNITS = "numbers with units"
MIXED = "a mix of numbers and text"
MOSTLY_EMPTY = "mostly empty"
BESIDE = "numbers beside an embedding"
# The reasons that the user may not agree with.
USABLE = (LIKE_AN_ID, DATE, YEAR, MOSTLY_EMPTY, BESIDE)

_OURS = r"cluster(_.+)?"
_INDEX = r"Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1"
_LATITUDE = r"(.* )?(lat|latitude)( .*)?"
_LONGITUDE = r"(.* )?(lon|lng|long|longitude)( .*)?"


def bookkeeping(table: Table) -> dict[str, str]:
    """The columns that their names alone rule out, each with the reason."""
    indexes = []
    with suppress(ValueError, LookupError, TypeError):  # pandas' notes are absent, or damaged
        indexes = list(table.schema.pandas_metadata["index_columns"]) if table.schema else []
    reasons = {
        name: "a stored index"
        for name in table.names
        if re.fullmatch(_INDEX, name) or name in indexes
    }
    reasons |= dict.fromkeys(table.files[0].source.keys, "a partition key") if table.schema else {}
    return reasons | {
        name: "an earlier result" for name in table.names if re.fullmatch(_OURS, name)
    }


def unsuitable(
    table: Table, survey: Survey, names: Sequence[str], *, years: bool = True
) -> dict[str, str]:
    """The columns that their contents rule out, each with the reason. With `years`, those stay."""
    reasons = {name: reason for name in names if (reason := _reason(name, survey))}
    reasons = {name: why for name, why in reasons.items() if not (years and why == YEAR)}
    if table.dialect and table.dialect.titles[:2].count("") == 1 and not table.dialect.titles[0]:
        corner = table.names[0]  # the unnamed first column that pandas and R write
        if corner in names and survey.tallies[corner].whole and len(table.names) > 1:
            reasons[corner] = "a stored index"
    if len(reasons) == len(names):  # 0, 1, 2, ... is the data if there is no other
        return {n: why for n, why in reasons.items() if why not in (ROW_NUMBERS, LIKE_AN_ID, YEAR)}
    return reasons


def is_coordinate(name: str) -> bool:
    """Whether a column is called a latitude or a longitude, which no transformation should bend."""
    return bool(re.fullmatch(r"(.* )?(lat|latitude|lon|lng|long|longitude)", words(name)))


def coordinates(table: Table, names: Sequence[str], *, named: bool) -> list[str]:
    """Latitude and longitude, in that order. Two `named` columns need not have those names."""
    found = [
        [name for name in names if re.fullmatch(pattern, words(name))]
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
    whole = WholeNumbers(survey, name) if tally.whole and not tally.widths else None
    if whole and whole.is_named_id:
        return ID
    if text > numeric or (text > MAX_STRAYS * (numeric + text) and len(tally.examples) > FEW):
        return MIXED if 4 * numeric >= text else TEXT
    if 2 * (numeric + text) < survey.rows:
        return MOSTLY_EMPTY
    if tally.low == tally.high and not tally.strays:
        return "constant"
    return whole.reason() if whole else None


def _have_one_unit(cells: Sequence[str]) -> bool:
    found = [re.fullmatch(r"-?[0-9][0-9.,]* ?([^0-9 ]{1,6})", cell) for cell in cells]
    return len(cells) > FEW and all(found) and len({each[1] for each in found if each}) == 1
