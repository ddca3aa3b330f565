"""Whether clusters are groups: does density dip between each cluster and its nearest?

The rows of both are projected on the line through their centres, and counted in a sliding window.
A cut through one group has its most rows at the boundary. The cost is linear.
"""

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.structure.valleys import fall

PLACES = np.linspace(-0.125, 1.125, 11)  # along the line from one centre, at 0, to the other, at 1
WINDOW = 0.2  # on each side of a place


def weakest_boundary(rows: Floats, labels: Ints) -> float:
    """The least dip, in standard errors, between a cluster of these n × d rows and its nearest."""
    clusters = [rows[labels == each] for each in np.unique(labels)]
    if len(clusters) < 2 or min(map(len, clusters)) < 2:
        return 0.0
    centres = np.array([each.mean(axis=0) for each in clusters])
    apart = np.square(centres[:, None] - centres).sum(axis=2)
    np.fill_diagonal(apart, np.inf)
    return min(_dip(own, clusters[at]) for own, at in zip(clusters, apart.argmin(1), strict=True))


def _dip(first: Floats, second: Floats) -> float:
    places = np.concatenate([_along(first, second), 1 - _along(second, first)])
    counts = (np.abs(places - PLACES[:, None]) < WINDOW).sum(axis=1, dtype=np.float64)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return float(fall(peaks, counts).max())


def _along(own: Floats, other: Floats) -> Floats:
    """How far each row lies towards the other cluster, from the centre of the rest of its own.

    With the row left in, the centre would lean towards it, and in many columns that makes a gap.
    """
    centres = (own.sum(axis=0) - own) / (len(own) - 1)
    lines = other.mean(axis=0) - centres
    return np.asarray(
        ((own - centres) * lines).sum(axis=1) / np.maximum(np.square(lines).sum(axis=1), 1e-300)
    )
