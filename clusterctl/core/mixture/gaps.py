"""Missing cells, handled exactly (Ghahramani and Jordan 1994).

With precision P and missing columns m, a centred row's gaps have the conditional covariance
C = inv(P[m, m]) and the conditional mean −C · P[m, :] · row. A row filled with that mean has the
Mahalanobis distance of its observed part, so the rest of the E-step does not change. Rows are
sorted by pattern, and each pattern of q gaps costs O(q³) for each component.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.mixture.layout import MATRIX

LOG_TAU = math.log(math.tau)


class Rows(NamedTuple):
    """Rows as the kernels take them, those with the same gaps together."""

    columns: Floats  # d × n
    weights: Floats  # n
    patterns: Ints  # n indices into `gaps`; empty when every row is complete
    gaps: Ints  # for each pattern: how many columns it lacks, then which


def by_pattern(rows: Floats, weights: Floats) -> tuple[Rows, Ints | slice]:
    """n × d rows and their weights for the kernels, and the order that they were put in."""
    columns = np.require(rows.T, requirements=["C", "W"])
    weights = np.require(weights, requirements=["C", "W"])
    missing = np.isnan(columns)
    if not missing.any():
        return Rows(columns, weights, np.zeros(0, int), np.zeros((0, 1), int)), slice(None)
    keys = np.packbits(missing, axis=0)
    order = np.lexsort(keys)
    keys = keys[:, order]
    opens = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0))
    lacks = missing.T[order[opens]]
    counts = lacks.sum(axis=1)
    which = np.argsort(~lacks, axis=1, kind="stable")[:, : counts.max()]
    gaps = np.ascontiguousarray(np.column_stack((counts, which)))
    return Rows(columns.take(order, axis=1), weights[order], np.cumsum(opens) - 1, gaps), order


@kernel(fast=True)
def precisions_of(densities: Floats) -> Floats:
    """The k × d × d inverse covariances."""
    k, _, d = densities.shape
    precisions = np.zeros((k, d, d))
    for j in range(k):
        for i in range(d):
            for a in range(i + 1):
                factor = densities[j, MATRIX + i, a]
                for b in range(i + 1):
                    precisions[j, a, b] += factor * densities[j, MATRIX + i, b]
    return precisions


@kernel(fast=True)
def fill(
    rows: Rows,
    picks: Ints,
    count: int,
    precision: Floats,
    tile: Floats,
    values: Floats,
    sums: Floats,
) -> None:
    """Put conditional means in the gaps of a centred tile.

    Without `sums`, `values` are the rows' log densities, and become those of the observed columns.
    With them, `values` are the rows' shares, by which conditional covariances are added.
    """
    patterns, gaps = rows.patterns, rows.gaps
    inverse = np.zeros((gaps.shape[1], gaps.shape[1]))
    pull, row = inverse[-1], np.zeros(len(precision))
    start = 0
    while start < count:
        pattern, stop = patterns[picks[start]], start + 1
        while stop < count and patterns[picks[stop]] == pattern:
            stop += 1
        q = gaps[pattern, 0]
        for a in range(q):
            for b in range(q):
                inverse[a, b] = precision[gaps[pattern, a + 1], gaps[pattern, b + 1]]
        correction = 0.5 * (q * LOG_TAU - _invert(inverse, q))
        share = 0.0
        for t in range(start, stop if q else start):
            for i in range(len(row)):
                row[i] = 0.0 if math.isnan(tile[i, t]) else tile[i, t]
            for a in range(q):
                column, total = gaps[pattern, a + 1], 0.0
                for i in range(len(row)):
                    total += precision[column, i] * row[i]
                pull[a] = total
            for a in range(q):
                total = 0.0
                for b in range(q):
                    total -= inverse[a, b] * pull[b]
                tile[gaps[pattern, a + 1], t] = total
            if len(sums):
                share += values[t]
            else:
                values[t] += correction
        for a in range(q if len(sums) else 0):
            for b in range(a + 1):
                sums[gaps[pattern, a + 1], gaps[pattern, b + 1]] += share * inverse[a, b]
        start = stop


@kernel(fast=True)
def fill_aligned(count: int, density: Floats, tile: Floats, values: Floats, sums: Floats) -> None:
    """`fill` for independent columns, where a gap's conditional mean is the mean itself."""
    for i in range(density.shape[1]):
        factor, share = density[MATRIX, i], 0.0
        correction = 0.0 if len(sums) else 0.5 * LOG_TAU - math.log(factor)
        for t in range(count):
            gap = math.isnan(tile[i, t])
            share += values[t] if gap else 0.0
            values[t] += correction if gap else 0.0
            tile[i, t] = 0.0 if gap else tile[i, t]
        if len(sums):
            sums[MATRIX, i] += share / (factor * factor)


@kernel(fast=True)
def _invert(matrix: Floats, q: int) -> float:
    """Invert the leading q × q block in place by Gauss-Jordan; return its log determinant."""
    logs, product = 0.0, 1.0
    for p in range(q):
        pivot = abs(matrix[p, p])
        if not 1e-100 < product * pivot < 1e100:
            logs, product = logs + math.log(product), 1.0
        product *= pivot
        matrix[p, p] = 1.0
        for b in range(q):
            matrix[p, b] /= pivot
        for a in range(q):
            if a != p:
                multiple, matrix[a, p] = matrix[a, p], 0.0
                for b in range(q):
                    matrix[a, b] -= multiple * matrix[p, b]
    return logs + math.log(product)
