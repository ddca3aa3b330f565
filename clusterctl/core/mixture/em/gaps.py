"""Missing cells, handled exactly (Ghahramani and Jordan 1994).

With precision P and missing columns m, a centred row's gaps have the conditional covariance
C = inv(P[m, m]) and the conditional mean −C · P[m, :] · row. A row filled with that mean has the
Mahalanobis distance of its observed part, so the rest of the E-step does not change.

C = Wᵀ · W for a triangular W, whose first rows depend only on the first gaps. Rows are sorted by
pattern, so a pattern of q gaps costs O(q²) for each gap that the last pattern did not begin with.
"""

import math

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES, larger, load, smaller, spread, store, tally
from clusterctl.core.mixture.em.matrices import ROUNDING, ZERO
from clusterctl.core.mixture.em.rows import Gaps, Positions
from clusterctl.core.mixture.em.tiles import LOG_TAU


@kernel(inner=True)
def lacks_any(missing: Gaps | None, row: int) -> bool:
    """Whether a row has a gap."""
    if missing is None:
        return False
    return bool(missing.columns[missing.patterns[row], 0] > 0)


@kernel(fast=True)
def precisions_of(factors: Floats) -> Floats:
    """The k × d × d inverse covariances, from their inverse Cholesky factors."""
    k, _, d = factors.shape
    precisions = np.zeros((k, d, d))
    for j in range(k):
        for i in range(d):
            for a in range(i + 1):
                factor = factors[j, i, a]
                for b in range(i + 1):
                    precisions[j, a, b] += factor * factors[j, i, b]
    return precisions


@kernel(fast=True)
def fill(
    missing: Gaps | None,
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
    if missing is None:
        return
    patterns, gaps, most = missing.patterns, missing.columns, missing.columns.shape[1]
    factor, means = np.zeros((most, most)), np.zeros((most, LANES))
    pulls = np.zeros((len(precision), LANES))
    corrections, owed = np.zeros(most), np.zeros(most)  # for the first so many gaps
    start = last = depth = ZERO
    while start < count:
        pattern, lane, stop = patterns[picks[start]], start % LANES, start + 1
        while stop < count and stop % LANES and patterns[picks[stop]] == pattern:
            stop += 1
        if lane == 0:
            _pull(tile, start, precision, pulls)
        q, common = int(gaps[pattern, 0]), ZERO
        while common < min(q, depth) and gaps[pattern, common + 1] == gaps[last, common + 1]:
            common += 1
        _add_covariance(factor, gaps, last, common, depth, owed, sums)
        for a in range(common, q):
            _extend(factor, precision, gaps, pattern, a)
            corrections[a + 1] = corrections[a] + 0.5 * LOG_TAU + math.log(factor[a, a])
        _solve(factor, gaps, pattern, pulls, means)
        for a in range(q):
            for t in range(np.uint64(stop - start)):
                tile[gaps[pattern, a + 1], np.uint64(start) + t] = means[a, np.uint64(lane) + t]
        share, correction = 0.0, 0.0 if len(sums) else corrections[q]
        for t in range(max(start, 0), stop):
            share += values[t]
            values[t] += correction
        owed[q] += share
        start, last, depth = stop, pattern, q
    _add_covariance(factor, gaps, last, ZERO, depth, owed, sums)


@kernel(fast=True, inner=True)
def _pull(tile: Floats, start: int, precision: Floats, pulls: Floats) -> None:
    """Zero the gaps of `LANES` rows, and find P · row in the columns that had any."""
    d, pitch = len(precision), tile.shape[1]
    for i in range(d):
        x = load(tile, i * pitch + start)
        pulls[i, 0] = tally(x <= x)
        if pulls[i, 0] < LANES:
            store(tile, i * pitch + start, larger(x, 0.0) + smaller(x, 0.0))  # both pass over NaN
    for i in range(d):
        if pulls[i, 0] < LANES:
            total = spread(0.0)
            for b in range(d):
                total = total + precision[i, b] * load(tile, b * pitch + start)
            store(pulls, i * LANES, total)


@kernel(fast=True, inner=True)
def _solve(factor: Floats, gaps: Positions, pattern: int, pulls: Floats, means: Floats) -> None:
    """Set each lane of `means` to −Wᵀ · W times its pulls in the pattern's columns."""
    q = int(gaps[pattern, 0])
    for a in range(q):
        total = spread(0.0)
        for b in range(a + 1):
            total = total + factor[a, b] * load(pulls, gaps[pattern, b + 1] * LANES)
        store(means, a * LANES, total)
    for b in range(q):
        total = spread(0.0)
        for a in range(b, q):
            total = total - factor[a, b] * load(means, a * LANES)
        store(means, b * LANES, total)


@kernel(fast=True, inner=True)
def _extend(factor: Floats, precision: Floats, gaps: Positions, pattern: int, r: int) -> None:
    """Make row r of W from the rows above it, by Gram-Schmidt in the metric of the precision."""
    column = gaps[pattern, r + 1]
    rest = own = precision[column, column]
    for b in range(r):
        factor[r, b] = 0.0
    factor[r, r] = 1.0
    for a in range(r):
        overlap = 0.0
        for b in range(a + 1):
            overlap += factor[a, b] * precision[column, gaps[pattern, b + 1]]
        rest -= overlap * overlap
        for b in range(a + 1):
            factor[r, b] -= overlap * factor[a, b]
    scale = 1 / math.sqrt(max(rest, ROUNDING * own))
    for b in range(r + 1):
        factor[r, b] *= scale


@kernel(fast=True, inner=True)
def _add_covariance(
    factor: Floats, gaps: Positions, pattern: int, kept: int, depth: int, owed: Floats, sums: Floats
) -> None:
    """Add the terms of Wᵀ · W from W's rows after the first `kept`, by the shares they are owed."""
    for r in range(depth - 1, kept - 1 if len(sums) else depth, -1):
        share, owed[r + 1] = owed[r + 1], 0.0
        owed[r] += share
        for a in range(r + 1):
            column, scale = gaps[pattern, a + 1], share * factor[r, a]
            for b in range(a + 1):
                sums[column, gaps[pattern, b + 1]] += scale * factor[r, b]
