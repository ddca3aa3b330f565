"""Outcomes by group, with 95% intervals: Wilson's (1927) for a share, Student's for a mean."""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.preparation.sample import present
from clusterctl.core.profile.categories import count_values
from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.variables import TextColumn
from clusterctl.core.profile.wording import NO, YES

Z = 1.959963984540054
MOST_LEVELS = 12  # the commonest values of an outcome


@dataclass(frozen=True)
class Estimate:
    """A group's mean of an outcome, or its share of rows with one value. NaN without rows."""

    column: str
    value: str | None  # None for a mean
    rows: int  # that have the outcome
    estimate: float
    low: float
    high: float
    overall: float  # the same figure for all labelled rows


def estimates(name: str, outcome: Floats | TextColumn, groups: Groups) -> list[list[Estimate]]:
    """For each of the k groups, one estimate of a number or a yes/no, or several of categories."""
    if isinstance(outcome, TextColumn):
        return _shares(outcome, groups)
    if np.isin(present(outcome), (0, 1)).all():
        codes = np.nan_to_num(outcome, nan=-1).astype(np.int64)
        return _shares(TextColumn(name, codes, ("0", "1")), groups)
    values = outcome[groups.rows]
    overall = _mean(values)[1]
    return [[Estimate(name, None, *_mean(run), overall)] for run in groups.split(values)[:-1]]


def _shares(outcome: TextColumn, groups: Groups) -> list[list[Estimate]]:
    values, counts = count_values(outcome, groups, len(outcome.values))
    shown = list(range(min(len(values), MOST_LEVELS)))
    if len(values) == 2:  # the yes, or else the rarer
        shown = [0 if values[0].lower() in YES or values[1].lower() in NO else 1]
    overall = counts.sum(axis=0) / (counts.sum() or np.nan)
    return [
        [
            Estimate(outcome.name, values[at], *_wilson(own[at], sum(own)), float(overall[at]))
            for at in sorted(shown, key=lambda at: outcome.values.index(values[at]))
        ]
        for own in counts[:-1].tolist()
    ]


def _wilson(hits: int, rows: int) -> tuple[int, float, float, float]:
    if not rows:
        return 0, np.nan, np.nan, np.nan
    middle = (hits + Z**2 / 2) / (rows + Z**2)
    half = Z * (hits * (rows - hits) / rows + Z**2 / 4) ** 0.5 / (rows + Z**2)
    share = hits / rows
    return rows, share, min(max(middle - half, 0), share), max(min(middle + half, 1), share)


def _mean(values: Floats) -> tuple[int, float, float, float]:
    from scipy.special import stdtrit  # slow to import

    values = present(values)
    rows = len(values)
    mean = float(values.mean()) if rows else np.nan
    half = float(stdtrit(rows - 1, 0.975) * values.std(ddof=1) / rows**0.5) if rows > 1 else np.nan
    return rows, mean, mean - half, mean + half
