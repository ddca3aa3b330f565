"""The E-step: each row's share in each component, and the moments that those shares give.

One kernel goes from rows to moments a tile at a time, so the n × k shares never exist unless they
are asked for. Moments are taken about the current means, so an offset of 1e9 costs no accuracy.
A pass is O(n k d²), or O(n k d) when the axes are the columns, and O(n k) for each category.
Components that share a covariance whiten each row once between them.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.densities import Densities, whitened_means
from clusterctl.core.mixture.em.gaps import fill, lacks_any, precisions_of
from clusterctl.core.mixture.em.matrices import ZERO
from clusterctl.core.mixture.em.rows import Rows
from clusterctl.core.mixture.em.tiles import (
    PITCH,
    TILE,
    add_diagonal_products,
    add_levels,
    add_products,
    centre,
    exponentiate,
    logarithm,
    start_logs,
    subtract_diagonal_distances,
    subtract_distances,
    subtract_ranges,
    whiten,
)


class Summary(NamedTuple):
    """What one pass learns. Summaries of blocks add."""

    log_likelihood: float
    entropy_penalty: float  # −Σ log of each row's largest share: what ICL adds to BIC
    counts: Floats  # k: the weight of the rows whose largest share is each component's
    sums: Components


class PerRow(NamedTuple):
    """Where a pass writes what it learns of each row. Empty arrays are not wanted."""

    labels: Ints  # n
    log_densities: Floats  # n
    shares: Floats  # n × k


NO_ROWS = PerRow(np.zeros(0, int), np.zeros(0), np.zeros((0, 0)))


@kernel(fast=True)
def expect(rows: Rows, densities: Densities, out: PerRow) -> Summary:
    """One pass over the rows. It fills `out` if that has room, and takes moments if not."""
    columns, means, factors = rows.columns, densities.means, densities.factors
    (k, height, d), n = factors.shape, len(rows.weights)
    diagonal, classes = height == 1, len(densities.constants)  # the components and any noise
    patterned = lacks_any(rows.gaps, n - 1)
    # A row of ones under the tile's columns makes its products hold the lower moments too.
    tile, work = np.zeros((d // 3 * 3 + 3, PITCH)), np.zeros((3, PITCH))
    for t in range(TILE):
        tile[d, t] = 1.0
    strip, origin, ones = np.zeros((d, LANES)), np.zeros(d), np.zeros(d)
    for i in range(d):
        ones[i] = 1.0
    whitened = whitened_means(means, factors)
    precisions = precisions_of(factors[: k if patterned and not diagonal else 0])
    products = np.zeros((k, 3 if diagonal else len(tile), len(tile)))
    shares, picks, no_sums = np.zeros((classes + 2, PITCH)), np.zeros(TILE, np.int64), work[:0]
    peaks, totals = shares[classes], shares[classes + 1]
    level_sums = np.zeros((k, densities.log_shares.shape[1]))
    log_likelihood, entropy_penalty, counts = 0.0, 0.0, np.zeros(k)

    for first in range(0, n, TILE):
        count = min(TILE, n - first)
        gappy = lacks_any(rows.gaps, first + count - 1)
        for t in range(count):
            picks[t] = first + t
        if len(whitened) and not gappy:
            whiten(columns, first, count, means[0], factors[0], strip, tile)
        levels = rows.levels[first : first + count]
        for j in range(classes):
            start_logs(levels, densities.constants[j], densities.log_shares[j], shares[j])
        if classes > k:
            subtract_ranges(columns, first, count, densities.log_ranges, shares[k])
        for j in range(k):
            mean, factor, logs = means[j], factors[j], shares[j]
            if diagonal:
                subtract_diagonal_distances(columns, first, count, mean, factor[0], logs, gappy)
            elif gappy:
                centre(columns, picks, count, mean, tile)
                fill(rows.gaps, picks, count, precisions[j], tile, logs, no_sums)
                subtract_distances(tile[:d], ZERO, count, origin, factor, strip, logs)
            elif len(whitened):
                subtract_diagonal_distances(tile[:d], ZERO, count, whitened[j], ones, logs, gappy)
            else:
                subtract_distances(columns, first, count, mean, factor, strip, logs)
        exponentiate(shares, count)
        if len(out.labels):
            _write(shares, first, count, out)
            continue
        weights = rows.weights[first : first + count]
        for t in range(count):
            weight, excess = weights[t], logarithm(totals[t])
            log_likelihood += weight * (peaks[t] + excess)
            entropy_penalty += weight * excess
        for t in range(count):
            totals[t] = weights[t] / totals[t]
        for j in range(k):
            own = shares[j]
            counts[j] += _weight_at_peak(own, weights)
            picked = _pick(own, totals, first, count, picks)
            if not picked:
                continue
            add_levels(rows.levels, picks, picked, own, level_sums[j])
            centre(columns, picks, picked, means[j], tile)
            if diagonal:
                add_diagonal_products(tile, picked, own, factors[j, 0], products[j], gappy)
            else:
                if gappy:
                    fill(rows.gaps, picks, picked, precisions[j], tile, own, products[j])
                add_products(tile, picked, own, work, products[j])
    return Summary(
        log_likelihood, entropy_penalty, counts, _sums_in(products, level_sums, height, d)
    )


@kernel(fast=True, inner=True)
def _weight_at_peak(shares: Floats, weights: Floats) -> float:
    total = 0.0
    for t in range(len(weights)):
        total += weights[t] * (shares[t] == 1.0)
    return total


@kernel(fast=True, inner=True)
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


@kernel(inner=True)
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


@kernel(inner=True)
def _sums_in(products: Floats, level_sums: Floats, height: int, d: int) -> Components:
    k, diagonal = len(products), height == 1
    sizes, firsts, seconds = np.zeros(k), np.zeros((k, d)), np.zeros((k, height, d))
    for j in range(k):
        sizes[j] = products[j, 0, 0] if diagonal else products[j, d, d]
        for b in range(d):
            firsts[j, b] = products[j, 1 if diagonal else d, b]
            for a in range(height):
                seconds[j, a, b] = (
                    products[j, 2, b] if diagonal else products[j, max(a, b), min(a, b)]
                )
    return Components(sizes, firsts, seconds, level_sums)
