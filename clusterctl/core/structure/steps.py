"""Smoothing away the steps and heaps that come from how a value was recorded.

Counts, ratings, zero heaps and categories have empty space between their values, whether or not
there are groups. So each tied value is spread at random. A rounded value is spread over the
interval that rounds to it. A column that is mostly steps or has a heap is replaced by its normal
scores, with ties broken at random: on its own it is then Gaussian, and only its agreement with
other columns can show a group. The cost is one sort of each column.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.structure.views import WIDE, principal_axes, standardised

STEP_SHARE = 0.2  # a value with this share of the rows makes the column one of steps
HEAP_SHARE = 0.02  # so does one with this share, if it towers over its neighbours
HEAP_RATIO = 4
HEAP_ROWS = 15  # between the ends, fewer are only a habit of rounding


def smoothed(rows: Floats, categories: Sequence[slice], rng: np.random.Generator) -> Floats:
    """One continuous column for each number, and for each category's span of indicators."""
    numbers = np.ones(rows.shape[1], np.bool_)
    for span in categories:
        numbers[span] = False
    columns = list(rows.T[numbers & (np.ptp(rows, axis=0) > 0)])
    if len(columns) <= WIDE:  # a projection of more has no steps left
        columns = [_spread(column, rng) for column in _without_copies(columns)]
    if categories:
        scaled = standardised(rows)
        trend = scaled @ principal_axes(scaled, 1, rng)[:, 0]
        ranks = (_level_ranks(rows[:, span], trend) for span in categories)
        columns += [_normal_scores(each, rng) for each in ranks if each.any()]
    return np.array(columns).reshape(-1, len(rows)).T


def _without_copies(columns: Sequence[Floats]) -> list[Floats]:
    """One of the columns that rank the rows alike. Beside its logarithm, a count shows steps."""
    by_ranks = {np.unique_inverse(each).inverse_indices.tobytes(): each for each in columns}
    return list(by_ranks.values())


def _spread(column: Floats, rng: np.random.Generator) -> Floats:
    values, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    if _has_heap(counts):
        return _normal_scores(places, rng)
    halves = np.pad(np.diff(values) / 2, 1, mode="edge")
    below, above = halves[:-1], halves[1:]
    # An interval that reached far into a gap would fill it.
    below, above = np.minimum(below, 2 * above), np.minimum(above, 2 * below)
    return column + rng.uniform(-below[places], above[places])


def _has_heap(counts: Ints) -> bool:
    padded = np.pad(counts, 1)
    towers = counts > HEAP_RATIO * np.maximum(padded[:-2], padded[2:])
    heaps = towers & (counts > HEAP_SHARE * counts.sum())
    heaps[1:-1] &= counts[1:-1] >= HEAP_ROWS
    return bool(counts.max() > STEP_SHARE * counts.sum() or heaps.any())


def _level_ranks(indicators: Floats, trend: Floats) -> Ints:
    """Each row's level, with levels in the order of their means along the table's first axis."""
    keys = (indicators * np.sqrt(2 + np.arange(indicators.shape[1]))).sum(axis=1)
    levels = np.unique_inverse(keys).inverse_indices
    means = np.bincount(levels, trend) / np.bincount(levels)
    return np.argsort(np.argsort(means))[levels]


def _normal_scores(ranks: Ints, rng: np.random.Generator) -> Floats:
    scores = np.empty(len(ranks))
    scores[np.argsort(ranks + rng.random(len(ranks)))] = _normal_quantiles(len(ranks))
    return scores


@lru_cache(maxsize=1)
def _normal_quantiles(count: int) -> Floats:
    return np.array([NormalDist().inv_cdf((at + 0.5) / count) for at in range(count)])
