"""The E-step: each row's share in each component, and the moments that those shares give.

One kernel goes from rows to moments a tile at a time, so the n × k shares never exist unless they
are asked for. Moments are taken about the current means, so an offset of 1e9 costs no accuracy.
A pass is O(n k d²), or O(n k d) when the axes are the columns. Components that share a covariance
whiten each row once between them.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES
from clusterctl.core.mixture.densities import are_diagonal, as_spheres
from clusterctl.core.mixture.gaps import Rows, fill, precisions_of
from clusterctl.core.mixture.layout import MATRIX, MEAN, SIZE
from clusterctl.core.mixture.tiles import (
    PITCH,
    TILE,
    add_aligned_products,
    add_products,
    centre,
    exponentiate,
    logarithm,
    subtract_aligned_distances,
    subtract_distances,
    whiten,
)


class Summary(NamedTuple):
    """What one pass learns. Summaries of blocks add."""

    log_likelihood: float
    doubt: float  # −Σ log of each row's largest share: what ICL adds to BIC
    held: Floats  # k: the weight of the rows whose largest share is each component's
    sums: Floats


class PerRow(NamedTuple):
    """Where a pass writes what it learns of each row. Empty arrays are not wanted."""

    labels: Ints  # n
    log_densities: Floats  # n
    shares: Floats  # n × k


NO_ROWS = PerRow(np.zeros(0, int), np.zeros(0), np.zeros((0, 0)))


@kernel(fast=True)
def expect(rows: Rows, densities: Floats, out: PerRow) -> Summary:
    """One pass over the rows. It fills `out` if that has room, and takes moments if not."""
    (k, height, d), n = densities.shape, len(rows.weights)
    aligned, patterned = height == MATRIX + 1, len(rows.patterns) > 0
    diagonal = aligned or are_diagonal(densities)  # as when starts are cut into cells
    # A row of ones under the tile's columns makes its products hold the lower moments too.
    tile, work = np.zeros((d // 3 * 3 + 3, PITCH)), np.zeros((3, PITCH))
    for t in range(TILE):
        tile[d, t] = 1.0
    strip, origin = np.zeros((d, LANES)), np.zeros(d)
    matrices = 0 if aligned else k
    spheres = as_spheres(densities[: 0 if diagonal else k])
    precisions = precisions_of(densities[: matrices if patterned else 0])
    sums, products = np.zeros((k, height, d)), np.zeros((matrices, len(tile), len(tile)))
    shares, picks, no_sums = np.zeros((k + 2, PITCH)), np.zeros(TILE, np.int64), work[:0]
    peaks, totals = shares[k], shares[k + 1]
    log_likelihood, doubt, held = 0.0, 0.0, np.zeros(k)

    for first in range(0, n, TILE):
        count = min(TILE, n - first)
        gappy = patterned and rows.gaps[rows.patterns[first + count - 1], 0] > 0
        for t in range(count):
            picks[t] = first + t
        if len(spheres) and not gappy:
            whiten(rows.columns, first, count, densities[0], strip, tile)
        for j in range(k):
            density, logs = densities[j], shares[j]
            constant = density[SIZE, 0]
            for t in range(count):
                logs[t] = constant
            if diagonal:
                subtract_aligned_distances(rows.columns, first, count, density, logs, gappy)
            elif gappy:
                centre(rows.columns, picks, count, density, tile)
                fill(rows, picks, count, precisions[j], tile, logs, no_sums)
                subtract_distances(tile[:d], 0, count, origin, density, strip, logs)
            elif len(spheres):
                subtract_aligned_distances(tile[:d], 0, count, spheres[j], logs, gappy)
            else:
                subtract_distances(rows.columns, first, count, density[MEAN], density, strip, logs)
        exponentiate(shares, count)
        if len(out.labels):
            _write(shares, first, count, out)
            continue
        weights = rows.weights[first : first + count]
        for t in range(count):
            weight, excess = weights[t], logarithm(totals[t])
            log_likelihood += weight * (peaks[t] + excess)
            doubt += weight * excess
        for t in range(count):
            totals[t] = weights[t] / totals[t]
        for j in range(k):
            density, own = densities[j], shares[j]
            held[j] += _weight_at_peak(own, weights)
            picked = _pick(own, totals, first, count, picks)
            if not picked:
                continue
            centre(rows.columns, picks, picked, density, tile)
            if aligned:
                add_aligned_products(tile, picked, own, density, sums[j], gappy)
            else:
                if gappy:
                    fill(rows, picks, picked, precisions[j], tile, own, products[j])
                add_products(tile, picked, own, work, products[j])
    _unpad(products, sums)
    return Summary(log_likelihood, doubt, held, sums)


@kernel(fast=True)
def _weight_at_peak(shares: Floats, weights: Floats) -> float:
    total = 0.0
    for t in range(len(weights)):
        total += weights[t] * (shares[t] == 1.0)
    return total


@kernel(fast=True)
def _pick(shares: Floats, scales: Floats, first: int, count: int, picks: Ints) -> int:
    """Scale a component's shares; if few rows have one, keep only those. Return how many."""
    present = 0
    for t in range(count):
        present += shares[t] > 0
    if 3 * present > count:
        for t in range(count):
            picks[t], shares[t] = first + t, shares[t] * scales[t]
        return count
    kept = 0
    for t in range(count if present else 0):
        share = shares[t]
        picks[np.uint64(kept)], shares[np.uint64(kept)] = first + t, share * scales[t]
        kept += share > 0
    return kept


@kernel
def _write(shares: Floats, first: int, count: int, out: PerRow) -> None:
    k, labels = len(shares) - 2, out.labels[first : first + count]
    for t in range(count):
        labels[t] = 0
    for j in range(k - 1, -1, -1):
        for t in range(count):
            labels[t] = j if shares[j, t] == 1.0 else labels[t]
    for t in range(count):
        if len(out.log_densities):
            out.log_densities[first + t] = shares[k, t] + logarithm(shares[k + 1, t])
        for j in range(out.shares.shape[1]):
            out.shares[first + t, j] = shares[j, t] / shares[k + 1, t]


@kernel
def _unpad(products: Floats, sums: Floats) -> None:
    d = sums.shape[2]
    for j in range(len(products)):
        sums[j, SIZE, 0] = products[j, d, d]
        for a in range(d):
            sums[j, MEAN, a] = products[j, d, a]
            for b in range(a + 1):
                sums[j, MATRIX + a, b] = sums[j, MATRIX + b, a] = products[j, a, b]
