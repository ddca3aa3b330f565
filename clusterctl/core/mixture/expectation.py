"""The E-step: each row's share in each component, and the moments that those shares give.

One kernel goes from rows to moments a tile at a time, so the n × k shares never exist unless they
are asked for. Moments are taken about the current means, so an offset of 1e9 costs no accuracy.
A pass is O(n k d²), or O(n k d) when the axes are the columns.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.mixture.gaps import LOG_TAU, Rows, fill, fill_aligned, precisions_of
from clusterctl.core.mixture.layout import MATRIX, MEAN, SIZE
from clusterctl.core.mixture.matrices import cholesky, invert_lower
from clusterctl.core.mixture.tiles import (
    TILE,
    add_aligned_products,
    add_products,
    centre,
    exponentiate,
    subtract_aligned_distances,
    subtract_distances,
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


@kernel
def densities_of(components: Floats) -> Floats:
    """The components in the form that the E-step evaluates."""
    k, height, d = components.shape
    densities = components.copy()
    total = 0.0
    for j in range(k):
        total += components[j, SIZE, 0]
    for j in range(k):
        factor = densities[j, MATRIX:]
        if height > MATRIX + 1:
            cholesky(factor)
            invert_lower(factor)
        else:
            for i in range(d):
                factor[0, i] = 1 / math.sqrt(factor[0, i])
        constant = math.log(components[j, SIZE, 0] / total) - 0.5 * d * LOG_TAU
        for i in range(d):
            constant += math.log(factor[min(i, len(factor) - 1), i])
        densities[j, SIZE, 0] = constant
    return densities


@kernel(fast=True)
def expect(rows: Rows, densities: Floats, out: PerRow) -> Summary:
    """One pass over the rows. It fills `out` if that has room, and takes moments if not."""
    (k, height, d), n = densities.shape, len(rows.weights)
    aligned, gappy = height == MATRIX + 1, len(rows.patterns) > 0
    # A row of ones under the tile's columns makes its products hold the lower moments too.
    tile, work = np.zeros((d // 3 * 3 + 3, TILE)), np.zeros((3, TILE))
    for t in range(TILE):
        tile[d, t] = 1.0
    matrices = 0 if aligned else k
    factors = _padded_factors(densities[:matrices])
    precisions = precisions_of(densities[: matrices if gappy else 0])
    sums, products = np.zeros((k, height, d)), np.zeros((matrices, len(tile), len(tile)))
    shares, picks, no_sums = np.zeros((k + 2, TILE)), np.zeros(TILE, np.int64), work[:0]
    peaks, totals = shares[k], shares[k + 1]
    log_likelihood, doubt, held = 0.0, 0.0, np.zeros(k)

    for first in range(0, n, TILE):
        count = min(TILE, n - first)
        for t in range(count):
            picks[t] = first + t
        for j in range(k):
            density, logs = densities[j], shares[j]
            constant = density[SIZE, 0]
            for t in range(count):
                logs[t] = constant
            centre(rows.columns, picks, count, density, tile)
            if aligned:
                if gappy:
                    fill_aligned(count, density, tile, logs, no_sums)
                subtract_aligned_distances(tile, count, density, logs)
            else:
                if gappy:
                    fill(rows, picks, count, precisions[j], tile, logs, no_sums)
                subtract_distances(tile, count, factors[j], work, logs)
        exponentiate(shares, count)
        if len(out.labels):
            _write(shares, first, count, out)
            continue
        for t in range(count):
            weight, excess = rows.weights[first + t], math.log(totals[t])
            log_likelihood += weight * (peaks[t] + excess)
            doubt += weight * excess
            totals[t] = weight / totals[t]
        for j in range(k):
            density, own = densities[j], shares[j]
            held[j] += _weight_at_peak(own, rows.weights[first : first + count])
            picked = _pick(own, totals, first, count, picks)
            if not picked:
                continue
            centre(rows.columns, picks, picked, density, tile)
            if aligned:
                if gappy:
                    fill_aligned(picked, density, tile, own, sums[j])
                add_aligned_products(tile, picked, own, sums[j])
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
        shares[t] *= scales[t]
        present += shares[t] > 0
    if 3 * present > count:
        for t in range(count):
            picks[t] = first + t
        return count
    kept = 0
    for t in range(count if present else 0):
        share = shares[t]
        picks[kept], shares[kept] = first + t, share
        kept += share > 0
    return kept


@kernel
def _write(shares: Floats, first: int, count: int, out: PerRow) -> None:
    k = len(shares) - 2
    for t in range(count):
        label, total = 0, shares[k + 1, t]
        for j in range(k - 1, -1, -1):
            label = j if shares[j, t] == 1.0 else label
        out.labels[first + t] = label
        if len(out.log_densities):
            out.log_densities[first + t] = shares[k, t] + math.log(total)
        for j in range(out.shares.shape[1]):
            out.shares[first + t, j] = shares[j, t] / total


@kernel
def _padded_factors(densities: Floats) -> Floats:
    k, _, d = densities.shape
    width = (d + 2) // 3 * 3
    factors = np.zeros((k, width, width))
    for j in range(k):
        for a in range(d):
            for b in range(a + 1):
                factors[j, a, b] = densities[j, MATRIX + a, b]
    return factors


@kernel
def _unpad(products: Floats, sums: Floats) -> None:
    d = sums.shape[2]
    for j in range(len(products)):
        sums[j, SIZE, 0] = products[j, d, d]
        for a in range(d):
            sums[j, MEAN, a] = products[j, d, a]
            for b in range(a + 1):
                sums[j, MATRIX + a, b] = sums[j, MATRIX + b, a] = products[j, a, b]
