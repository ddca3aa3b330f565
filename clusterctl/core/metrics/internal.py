"""Indices that judge clusters by the rows alone. Noise, labelled -1, is set aside.

Those of Caliński and Harabasz (1974) and of Davies and Bouldin (1979) compare the spread about each
mean with the distances between means, so they are Euclidean. They cost O(n d + k² d). An index that
is undefined raises a `FitError` with the reason.
"""

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats
from clusterctl.core.metrics.groups import Groups
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import FitError

AT_ONCE = 512  # means whose distances to all the others are held together


def calinski_harabasz(
    rows: ArrayLike, labels: ArrayLike, *, weights: ArrayLike | None = None
) -> float:
    """The variance between clusters over that within them. Higher is better."""
    groups = Groups.of(rows, labels, weights)
    means, squares = _means_and_squares(groups)
    offsets = means - np.average(means, axis=0, weights=groups.sizes)
    between = float((groups.sizes * np.square(offsets).sum(axis=1)).sum())
    within = float((groups.weights * squares).sum())
    if not within:
        raise FitError("no cluster has any spread")
    return between / within * (groups.count - len(means)) / (len(means) - 1)


def davies_bouldin(
    rows: ArrayLike, labels: ArrayLike, *, weights: ArrayLike | None = None
) -> float:
    """The mean of each cluster's worst ratio of spread to separation. Lower is better."""
    groups = Groups.of(rows, labels, weights)
    means, squares = _means_and_squares(groups)
    spreads, worst = groups.average(np.sqrt(squares)), np.empty(len(means))
    for start in range(0, len(means), AT_ONCE):
        span = slice(start, start + AT_ONCE)
        gaps = Metric().between(means[span], means)
        np.fill_diagonal(gaps[:, span], np.inf)
        if not gaps.all():
            raise FitError("two clusters have the same mean")
        worst[span] = ((spreads[span, None] + spreads) / gaps).max(axis=1)
    return float(worst.mean())


def _means_and_squares(groups: Groups) -> tuple[Floats, Floats]:
    """k × d means, less the first row, and each row's squared distance from its mean."""
    anchors = groups.rows[groups.edges[:-1]]  # sums about a member lose nothing to an offset
    offsets = groups.rows - anchors[groups.owners]
    shifts = groups.average(offsets)
    offsets -= shifts[groups.owners]
    return anchors - anchors[0] + shifts, np.einsum("ij,ij->i", offsets, offsets)
