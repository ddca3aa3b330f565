"""Noticing a number that stands for "missing", such as -999, before it becomes a cluster.

A code is a column's lowest or highest value, has a shape that people pick, and lies far from every
other value. Zero never is one.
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

_SHAPES = re.compile(
    r"-?9{2,}[78]?(\.9+)?|-[19]|-[1-9]0{2,}|-([1-8])\2{2,}"
    r"|-?(3276[78]|65535|214748364[78])|.*e\+[23]\d"  # the ends of number types
)
FAR = 3  # standard deviations of the other values
CLEAR = 5  # the least gap, so that -1 beside 0 and 1 is a value like them


def check_codes(survey: Survey, columns: Sequence[str], *, named: bool) -> list[str]:
    """Refuse a repeated code. If the user `named` the columns, or it is there once, only warn."""
    holders: dict[float, list[str]] = {}
    for name in columns:
        tally = survey.tallies[name]
        for value in (tally.low, tally.high):
            if not tally.widths and _SHAPES.fullmatch(f"{value:.15g}"):
                holders.setdefault(value, []).append(name)
    warnings = []
    for value, names in holders.items():
        counts = {name: count for name in names if (count := _far_cells(survey, name, value))}
        if not counts:
            continue
        total = sum(counts.values())
        message = (
            f"{value:.15g} looks like a code for missing: it is far from all other values, "
            f"{'once' if total == 1 else f'{total:,} times'} in {quoted(counts)}. "
            f"If so, say --na {value:.15g}"
        )
        if total > 1 and not named:
            raise DataError(f"{message}. If it is a real value, name the columns with -c")
        warnings.append(message)
    return warnings


def _far_cells(survey: Survey, name: str, value: float) -> int:
    """How many cells have this extreme value, if it is far from the rest; otherwise 0."""
    rest = survey.total(partial(_others, name, value))
    if not rest.present[0]:
        return 0
    gap = max(rest.low[0] - value, value - rest.high[0])
    wrong_sign = value <= -99 and rest.low[0] >= 0
    far = gap >= CLEAR and gap > FAR * rest.spread[0] > 0
    return survey.tallies[name].numbers - int(rest.present[0]) if wrong_sign or far else 0


def _others(name: str, value: float, piece: Piece) -> ColumnStats:
    column = piece.column(name)
    others = np.where(column == value, np.nan, column)
    return ColumnStats.of(Block(others[:, None], np.ones(piece.count)))
