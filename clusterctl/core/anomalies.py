"""Values that cannot be right, and the columns that make a row unusual.

A score sums over all columns, so one impossible value can hide among many ordinary ones. Each
column therefore has fences, beyond a wide gap in its training values. A long tail has no such gap.

A column explains an outlier by how much better the row would score with an ordinary value there.
That needs only the model's score, at the cost of a few scorings of the outliers for each column.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats

GAP = 2.0  # a fence is this many times as far from the median as the last ordinary value
MOST_BEYOND = 0.02  # of the values on one side of the median; more are a group, not a mistake
TRIED = np.linspace(-1.5, 1.5, 5)  # the ordinary values of a number, in standard deviations
MOST_REASONS = 3
LEAST_GAIN = 0.25  # of the first reason's


class Suspect(NamedTuple):
    """A column of the table, as w features of the model."""

    name: str
    span: slice
    ordinary: Floats  # v × w values to try in its place


def fences(values: Floats) -> tuple[float, float]:
    """The range outside which a value is impossible, from a column's training values."""
    ordered = np.sort(values)
    median = float(np.median(ordered)) if len(ordered) else 0.0
    below, above = median - ordered[ordered < median][::-1], ordered[ordered > median] - median
    if not len(below) + len(above):
        return median, median
    usual = float(np.median(np.append(below, above)))
    return median - GAP * _reach(below, usual), median + GAP * _reach(above, usual)


def _reach(distances: Floats, usual: float) -> float:
    """The last of ascending distances before a gap among the largest; at least the usual one."""
    allowed = min(max(int(MOST_BEYOND * len(distances)), 2), len(distances) // 10)
    tail = np.maximum(distances[-allowed - 1 :], usual) if len(distances) else np.array([usual])
    return float(tail[np.argmax(np.append(tail[1:] > GAP * tail[:-1], True))])


def excess(rows: Floats, low: Floats, high: Floats) -> Floats:
    """n × d distances beyond the fences, in their widths. It is 0 for a gap."""
    return np.asarray(np.fmax(np.fmax(low - rows, rows - high), 0) / (high - low))


def reasons(
    fit: Callable[[Floats], Floats], rows: Floats, excesses: Floats, suspects: Sequence[Suspect]
) -> list[str]:
    """For each of n outliers, its impossible columns and then those that lower `fit` most."""
    before, gains = fit(rows), np.zeros((len(rows), len(suspects)))
    for gain, (_, span, ordinary) in zip(gains.T, suspects, strict=True):
        changed = rows.copy()
        for values in ordinary:
            changed[:, span] = np.where(np.isnan(rows[:, span]), np.nan, values)
            np.fmax(gain, fit(changed) - before, out=gain)
    beyond = np.transpose([excesses[:, suspect.span].max(axis=1) for suspect in suspects])
    costly = (gains > 0) & (gains >= LEAST_GAIN * gains.max(axis=1, keepdims=True))
    ranking = np.lexsort((-gains, -beyond))[:, :MOST_REASONS]
    return [
        ", ".join(suspects[at].name for at in order if at == order[0] or listed[at])
        for order, listed in zip(ranking, costly | (beyond > 0), strict=True)
    ]
