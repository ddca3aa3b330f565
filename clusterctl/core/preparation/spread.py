"""A column's spread within its groups, which is a better yardstick than its whole spread.

Groups far apart inflate a standard deviation, so dividing by it shrinks the very column that shows
them. Here a column is cut at the clear valleys of its histogram, and the variance of the pieces is
pooled. Without a valley that is the ordinary variance. The cost is O(n log n) on a sample.
"""

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.preparation.sample import present, step_of

SEPARATE = 6  # spreads between groups. Stretching a column for closer ones drowns the others
APART = 4  # units between separate groups, which is enough for any method to find them
LEAST_GROUP = 0.05  # of the rows
HEAP = 0.1  # a value with this share of the rows is a level or a default, not a group
DEPTH = 4  # how many times higher the peaks on both sides are than a valley
SIGNIFICANT = 2.0  # between roots of counts, whose differences have a standard error of 0.7


def within_share(column: Floats) -> float:
    """The standard deviation within the column's groups, as a share of its whole one."""
    return _within_and_nearest(column)[0]


def unit_share(column: Floats) -> float:
    """The share of its standard deviation that, as its unit, keeps separate groups apart."""
    within, nearest = _within_and_nearest(column)
    return min(nearest / APART, 1.0) if nearest >= SEPARATE * within else 1.0


def _within_and_nearest(column: Floats) -> tuple[float, float]:
    """The spread within groups and the least distance between two, in standard deviations."""
    values = np.sort(present(column))
    _, counts = np.unique(values, return_counts=True)
    varied = values[np.repeat(counts < HEAP * len(values), counts)]
    if not (cuts := _valleys(varied, LEAST_GROUP * len(values), step_of(values))):
        return 1.0, 0.0
    pieces = np.split(values / values.std(), values.searchsorted(cuts))
    within = np.sqrt(sum(len(piece) * piece.var() for piece in pieces) / len(values))
    return float(within), float(np.diff([piece.mean() for piece in pieces]).min())


def _valleys(values: Floats, least: float, step: float) -> list[float]:
    """Where to cut ascending values: at the deepest valley, and then on each side of it."""
    if len(values) < max(2 * least, 20):
        return []
    tail = len(values) // 100
    low, high = values[tail], values[-1 - tail]
    bins = int(min(3 * len(values) ** (1 / 3), (high - low) / step if step else np.inf))
    if bins < 3 or low == high:
        return []
    edges = np.linspace(low, high, bins + 1)
    below = np.append(values.searchsorted(edges[:-1]), values.searchsorted(high, "right"))
    counts = np.diff(below)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depths = np.sqrt(peaks) - np.sqrt(counts)
    depths[(DEPTH * counts > peaks) | (np.minimum(below[:-1], len(values) - below[1:]) < least)] = 0
    if depths[deepest := depths.argmax()] < SIGNIFICANT:
        return []
    cut = float(edges[deepest : deepest + 2].mean())
    left, right = np.split(values, [values.searchsorted(cut)])
    return [*_valleys(left, least, step), cut, *_valleys(right, least, step)]
