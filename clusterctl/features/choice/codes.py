"""Noticing numbers that stand for "missing", such as -999, before they become a cluster.

Codes are a column's lowest or highest values, have a shape that people pick, and lie far from every
other value. Surveys use several, such as 998 for "refused" and 999 for "unknown". Zero never is
one. Each suspect costs a pass over its column.
"""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from clusterctl.core.blocks import Block
from clusterctl.core.columns import ColumnStats
from clusterctl.errors import DataError
from clusterctl.features.survey import Piece, Survey
from clusterctl.text import quoted

_CODE = re.compile(
    r"-?9{2,}[78]?(\.9+)?|-[19]|-[1-9]0{2,}|-([1-8])\2{2,}"
    r"|-?(3276[78]|65535|214748364[78])|.*e\+[23]\d"  # the ends of number types
)
_COMPANION = re.compile(r"-?9+[6-8]|-?([1-8])\1+|-\d")  # a code only if another lies beyond it
MOST_CODES = 5  # at one end of a column
FAR = 3  # standard deviations of the other values
CLEAR = 5  # the least gap, so that -1 beside 0 and 1 is a value like them

Codes = tuple[float, ...]


def check_codes(survey: Survey, columns: Sequence[str], *, named: bool) -> list[str]:
    """Refuse a repeated code. If the user `named` the columns, or it is there once, only warn."""
    holders: dict[Codes, dict[str, int]] = {}
    for name in columns:
        tally = survey.tallies[name]
        for end in () if tally.widths else (tally.low, tally.high):
            codes, count = _codes_from(survey, name, end)
            if codes:
                holders.setdefault(codes, {})[name] = count
    warnings = []
    for codes, counts in holders.items():
        total, written = sum(counts.values()), [_written(code) for code in sorted(codes)]
        several = len(codes) > 1
        message = (
            f"{' and '.join(written)} {'look like codes' if several else 'looks like a code'} for "
            f"missing: {'they are' if several else 'it is'} far from all other values, "
            f"{'once' if total == 1 else f'{total:,} times'} in {quoted(counts)}. "
            f"If so, say --na {' --na '.join(written)}"
        )
        if total > 1 and not named:
            raise DataError(f"{message}. If not, name the columns with -c")
        warnings.append(message)
    return warnings


def _codes_from(survey: Survey, name: str, end: float) -> tuple[Codes, int]:
    """The most values, from this end of a column, that are codes, and how many cells hold them."""
    tally = survey.tallies[name]
    found: tuple[Codes, int] = (), 0
    if not _CODE.fullmatch(_written(end)) or _is_price(survey, name, end):
        return found
    suspects: Codes = (end,)
    while len(suspects) <= MOST_CODES:
        rest = survey.total(partial(_others, name, suspects))
        if not rest.present[0]:
            break
        if _far(suspects[-1], rest):
            found = suspects, tally.numbers - int(rest.present[0])
        following = float((rest.low if end == tally.low else rest.high)[0])
        if not any(shape.fullmatch(_written(following)) for shape in (_CODE, _COMPANION)):
            break
        suspects += (following,)
    return found


def _far(value: float, rest: ColumnStats) -> bool:
    gap = max(rest.low[0] - value, value - rest.high[0])
    wrong_sign = value <= -99 and rest.low[0] >= 0
    return bool(wrong_sign or (gap >= CLEAR and gap > FAR * rest.spread[0] > 0))


def _is_price(survey: Survey, name: str, value: float) -> bool:
    """Whether most other values end in 9 too, as 4.99 and 9.99 do beside 99.99."""
    if value < 0:
        return False
    unit = 10.0 ** len(_written(value).partition(".")[2])

    def endings(piece: Piece) -> tuple[int, int]:
        column = piece.column(name)
        others = column[column < value]
        return int(np.count_nonzero(np.round(others * unit) % 10 == 9)), len(others)

    nines, others = survey.total(endings)
    return 2 * nines > others


def _others(name: str, values: Codes, piece: Piece) -> ColumnStats:
    column = piece.column(name)
    others = np.where(np.isin(column, values), np.nan, column)
    return ColumnStats.of(Block(others[:, None], np.ones(piece.count)))


def _written(value: float) -> str:
    return f"{value:.15g}"
