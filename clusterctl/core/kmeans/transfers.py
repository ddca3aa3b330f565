"""Moving single rows between clusters, with the means following each move (Hartigan 1975).

A row pulls its own mean towards itself, so with few rows to a cluster, or many columns, Lloyd's
iteration keeps rows where they do not belong. This counts that pull. A sweep costs O(n d k).
"""

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Block
from clusterctl.core.jit import kernel
from clusterctl.core.kmeans.lloyd import Partition
from clusterctl.core.kmeans.nearest import Centres, Labels

MOST_SWEEPS = 30


def transferred(block: Block, start: Partition, tol: float) -> Floats:
    """The k × d means, once a sweep over the partition's rows gains under `tol` of the inertia."""
    rows = np.array(block.rows, order="C")
    labels = Centres(start.centres).nearest(block.rows).labels
    means, sizes = np.array(start.means, order="C"), start.sizes.copy()
    for _ in range(MOST_SWEEPS):
        if _sweep(rows, block.weights, labels, means, sizes) <= tol * start.inertia:
            break
    return means


@kernel(fast=True)
def _sweep(rows: Floats, weights: Floats, labels: Labels, means: Floats, sizes: Floats) -> float:
    """Give each row to the cluster where it costs least, and return the inertia saved."""
    saved = 0.0
    for i in range(len(rows)):
        own, weight = labels[i], weights[i]
        if weight >= sizes[own] * (1 - 1e-9):  # it is alone there
            continue
        best, least, now = own, np.inf, 0.0
        for j in range(len(means)):
            square = 0.0
            for f in range(rows.shape[1]):
                square += (rows[i, f] - means[j, f]) * (rows[i, f] - means[j, f])
            cost = square * (sizes[j] / (sizes[j] - weight if j == own else sizes[j] + weight))
            if j == own:
                now = cost
            elif cost < least:
                best, least = j, cost
        if least < now:
            labels[i] = best
            sizes[own] -= weight
            sizes[best] += weight
            for f in range(rows.shape[1]):
                means[own, f] -= (rows[i, f] - means[own, f]) * (weight / sizes[own])
                means[best, f] += (rows[i, f] - means[best, f]) * (weight / sizes[best])
            saved += weight * (now - least)
    return saved
