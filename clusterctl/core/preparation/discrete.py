"""What counts, codes and repeated rows do to density, and how automatic choices allow for it.

A column that is recorded in steps parts the rows into slabs, with nothing between them. That
emptiness says nothing about density, so such a column is shrunk until its step is no longer than
the distance between close neighbours. Each question here is asked of a sample of distinct rows.
"""

from dataclasses import replace

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.neighbours import core_distances
from clusterctl.errors import DataError

SHARED = 5  # distinct rows with one value, which make it a level of its column
FEW = 10  # distinct rows, which are too few to show a density
FEW_PLACES = 30


def close_steps(index: Index, weights: Floats | None, wanted: bool) -> tuple[Index, Floats, float]:
    """Shrink each column whose step is longer than the lower quartile of the core distances.

    Returns the new index, the divisors and the longest step that remains. The divisors, d or one
    for all, are powers of two, so that dividing rounds nothing.
    """
    if not wanted or not index.metric.by_column or index.count <= FEW:
        return index, np.ones(1), 0.0
    # One step often moves two columns: two indicators of a category, or a count and its log.
    diagonal = 2 ** (1 / index.metric.form.power)
    steps = diagonal * np.array([_step(column) for column in _sample(index, 20_000).T])
    if not steps.any():
        return index, np.ones(1), 0.0
    close = np.quantile(spacings(index, SHARED), 0.25)
    divisors = 2 ** np.ceil(np.log2(np.maximum(steps / close, 1)) - 1e-9)
    divisors /= divisors.min()  # to shrink every column would change nothing
    if divisors.max() > 1:
        index = Index.of(index.source / divisors, index.metric, weights)
    return index, divisors, float((steps / divisors).max())


def check_divisors(divisors: Floats, width: int) -> None:
    """Refuse those of a damaged model file."""
    if divisors.shape not in ((1,), (width,)) or not (divisors >= 1).all():
        raise DataError("a model needs a divisor of 1 or more for each column")


def spacings(index: Index, rank: int) -> Floats:
    """The radius that holds so many distinct rows, around each of a sample of them."""
    unweighted = replace(index, weights=np.ones(index.count))
    return core_distances(unweighted, rank, _sample(index, 600))


def are_places(index: Index, least: float) -> bool:
    """Whether most rows have `least` copies, at points that are too far apart to be a grid's."""
    weights = index.weights
    if least < 2 or 2 * weights.sum(where=weights >= least) <= weights.sum():
        return False
    if not index.metric.by_column:
        return True
    gaps = np.diff(np.sort(_sample(index, 20_000), axis=0), axis=0)
    finest = [column[column > 0].min() for column in gaps.T if column.any()]
    return bool(np.median(spacings(index, 2)) > 3 * max(finest, default=0))


def typical_weight(index: Index) -> int:
    """The unit of automatic sizes: what most distinct rows weigh, unless they are a few places."""
    if index.count <= FEW or index.weights.max() <= 1:
        return 1
    if index.count <= FEW_PLACES and are_places(index, SHARED):
        return 1
    return max(int(np.quantile(index.weights, 0.25)), 1)


def _sample(index: Index, size: int) -> Floats:
    return index.rows[:: index.count // size + 1]


def _step(column: Floats) -> float:
    """The widest gap between two levels that is at most twice a gap next to it, or else 0."""
    values, counts = np.unique(column, return_counts=True)
    gaps, shared = np.diff(values), counts >= SHARED
    if len(gaps) == 1:
        return float(gaps[0])
    beside = np.maximum(np.append(gaps, 0)[1:], np.append(0, gaps)[:-1])
    return float(gaps.max(where=shared[1:] & shared[:-1] & (gaps <= 2.001 * beside), initial=0))
