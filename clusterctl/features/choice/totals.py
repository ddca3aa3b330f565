"""Noticing a row of totals before it becomes a cluster. It is half of each column's sum."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from clusterctl.core.arrays import Ints
from clusterctl.errors import DataError
from clusterctl.features.survey import Piece, Survey
from clusterctl.features.tally import Tally
from clusterctl.text import quoted

FEWEST_ROWS = 10
LEAST_WHOLE = 100  # small counts add up to one another by chance
ROUNDING = 1e-4


def check_totals(survey: Survey, columns: Sequence[str], *, named: bool) -> list[str]:
    """Refuse totals in at least half of the columns. If the user `named` those, only warn."""
    totals = {name: total for name in columns if (total := _total(survey.tallies[name]))}
    if not totals or 2 * len(totals) < len(columns):
        return []
    # In a column that is mostly zero, such as refunds, a few values add up by chance.
    terms = survey.total(partial(_nonzero, list(totals)))
    if terms.max() < FEWEST_ROWS:
        return []
    message = (
        f"a row looks like the total of the others in {quoted(totals)}, where it has "
        f"{next(iter(totals.values())):.15g}. If so, remove it"
    )
    if not named:
        raise DataError(f"{message}. If it is a real row, name the columns with -c")
    return [message]


def _total(tally: Tally) -> float | None:
    extreme = tally.high if tally.sum > 0 else tally.low
    telling = tally.numbers >= FEWEST_ROWS and (abs(extreme) >= LEAST_WHOLE or not tally.whole)
    return extreme if telling and math.isclose(2 * extreme, tally.sum, rel_tol=ROUNDING) else None


def _nonzero(names: Sequence[str], piece: Piece) -> Ints:
    return np.array([np.count_nonzero(np.abs(piece.column(name)) > 0) for name in names])
