"""The arithmetic of the E-step, on a tile of rows that stays in the processor's cache.

A tile is stored by column and every innermost loop runs over its rows, so it vectorises. The two
O(d²) products are triangular and keep their sums in registers, which matches BLAS on wide tables
without its overhead on narrow ones.
"""

import math

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES, Lanes, larger, load, spread, store
from clusterctl.core.mixture.em.rows import Positions

TILE = 256
PITCH = TILE + 8  # from column to column: a power of two would put them in the same cache sets
LOG_TAU = math.log(math.tau)
ROOT_HALF = np.float64(math.sqrt(0.5)).view(np.int64)  # its bits
LOWEST = -1e300  # the log density of a row so far out that its distance overflows
NEGLIGIBLE = 5e-17  # a share that adding to 1 would lose


@kernel(fast=True, inner=True)
def exponentiate(shares: Floats, count: int) -> None:
    """Turn k rows of logs into shares of their peak; put the peaks and totals in two rows more.

    exp(x) is a series in x / 256, squared eight times: libm's does not vectorise. That is a long
    chain of steps, so it takes many lanes at once to keep the processor busy.
    """
    end = (len(shares) - 2) * PITCH
    for t in range(0, count, LANES):
        peak, total = spread(LOWEST), spread(0.0)
        for at in range(t, end, PITCH):
            peak = larger(load(shares, at), peak)
        for at in range(t, end, PITCH):
            u = larger(larger(load(shares, at), LOWEST) - peak, -40.0) * (1 / 256)
            y = 1 / 6 + u * (1 / 24 + u * (1 / 120 + u * (1 / 720)))
            y = 1.0 + u * (1.0 + u * (0.5 + u * y))
            for _ in range(8):
                y = y * y
            y = larger(y - NEGLIGIBLE, 0.0)
            store(shares, at, y)
            total = total + y
        store(shares, end + t, peak)
        store(shares, end + PITCH + t, total)


@kernel(inline=True)
def logarithm(x: float) -> float:
    """The log of a positive float, which vectorises: its exponent, and a series for the rest."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - ROOT_HALF) >> 52
    rest = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (rest - 1) / (rest + 1)
    u = s * s
    tail = 1 / 11 + u * (1 / 13 + u * (1 / 15 + u * (1 / 17 + u * (1 / 19))))
    series = 1 + u * (1 / 3 + u * (1 / 5 + u * (1 / 7 + u * (1 / 9 + u * tail))))
    return float(np.int32(exponent) * math.log(2) + 2 * s * series)


@kernel(fast=True, inner=True)
def centre(columns: Floats, picks: Ints, count: int, means: Floats, tile: Floats) -> None:
    """Fill the tile with the rows at the first `count` ascending picks, less the mean."""
    first = max(picks[0], 0)  # known not to be negative, so indexing needs no check
    consecutive = picks[count - 1] - first == count - 1
    for i in range(len(columns)):
        mean = means[i]
        if consecutive:
            for t in range(count):
                tile[i, t] = columns[i, first + t] - mean
        else:
            for t in range(count):
                tile[i, t] = columns[i, picks[t]] - mean


@kernel(fast=True, inner=True)
def subtract_distances(
    columns: Floats,
    first: int,
    count: int,
    mean: Floats,
    factor: Floats,
    strip: Floats,
    logs: Floats,
) -> None:
    """Subtract |factor · (row − mean)|² / 2 from the logs of `count` rows, `LANES` at a time."""
    for t in range(0, count, LANES):
        _centre_strip(columns, max(first + t, 0), count - t, mean, strip)
        for a in range(len(columns)):
            z = _whitened(factor, a, strip)
            store(logs, t, load(logs, t) - 0.5 * z * z)


@kernel(fast=True, inner=True)
def whiten(
    columns: Floats,
    first: int,
    count: int,
    mean: Floats,
    factor: Floats,
    strip: Floats,
    tile: Floats,
) -> None:
    """Fill the tile with factor · (row − mean) of `count` rows."""
    for t in range(0, count, LANES):
        _centre_strip(columns, max(first + t, 0), count - t, mean, strip)
        for a in range(len(columns)):
            store(tile, a * PITCH + t, _whitened(factor, a, strip))


@kernel(inline=True)
def _centre_strip(columns: Floats, start: int, left: int, mean: Floats, strip: Floats) -> None:
    for a in range(len(columns)):
        if left >= LANES:
            store(strip, a * LANES, load(columns, a * columns.shape[1] + start) - mean[a])
        else:
            for lane in range(left):
                strip[a, lane] = columns[a, start + lane] - mean[a]


@kernel(inline=True)
def _whitened(factor: Floats, a: int, strip: Floats) -> Lanes:
    z = factor[a, 0] * load(strip, 0)
    for b in range(a):
        z = z + factor[a, b + 1] * load(strip, (b + 1) * LANES)
    return z


@kernel(fast=True, inner=True)
def subtract_diagonal_distances(
    columns: Floats,
    first: int,
    count: int,
    means: Floats,
    factors: Floats,
    logs: Floats,
    gappy: bool,
) -> None:
    """The same for a diagonal factor, uncentred. A gap takes its column out of the constant."""
    first = max(first, 0)
    for i in range(len(columns)):
        mean, factor = means[i], factors[i]
        absent = math.log(factor) - 0.5 * LOG_TAU if gappy else 0.0
        for t in range(count):
            z = factor * (columns[i, first + t] - mean)
            logs[t] -= absent if gappy and math.isnan(z) else 0.5 * z * z


@kernel(fast=True, inner=True)
def subtract_ranges(columns: Floats, first: int, count: int, ranges: Floats, logs: Floats) -> None:
    """Subtract the log range of each number that a row has: the density of uniform noise."""
    for i in range(len(columns)):
        for t in range(count):
            logs[t] -= 0.0 if math.isnan(columns[i, max(first, 0) + t]) else ranges[i]


@kernel(inner=True)
def start_logs(levels: Positions, constant: float, log_shares: Floats, logs: Floats) -> None:
    """Set each row's log to the constant, plus the log share of each of its levels."""
    for t in range(len(levels)):
        logs[t] = constant
    for t in range(len(levels) if levels.shape[1] else 0):
        total = constant
        for c in range(levels.shape[1]):
            total += log_shares[levels[t, c]]
        logs[t] = total


@kernel(inner=True)
def add_levels(levels: Positions, picks: Ints, count: int, shares: Floats, sums: Floats) -> None:
    """Add each picked row's share to the sums of its levels."""
    for t in range(count if levels.shape[1] else 0):
        row, share = np.uint64(picks[t]), shares[t]
        for c in range(levels.shape[1]):
            sums[levels[row, c]] += share


@kernel(fast=True, inner=True)
def add_products(tile: Floats, count: int, shares: Floats, work: Floats, sums: Floats) -> None:
    """Add share · row · rowᵀ of every row to the lower triangle of the padded sums."""
    for i in range(0, len(sums), 3):
        for row in range(3):
            for t in range(count):
                work[row, t] = shares[t] * tile[i + row, t]
        for j in range(0, i + 1, 3):
            a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = 0.0
            for t in range(count):
                a, b, c = work[0, t], work[1, t], work[2, t]
                x, y, z = tile[j, t], tile[j + 1, t], tile[j + 2, t]
                a0, a1, a2 = a0 + a * x, a1 + a * y, a2 + a * z
                b0, b1, b2 = b0 + b * x, b1 + b * y, b2 + b * z
                c0, c1, c2 = c0 + c * x, c1 + c * y, c2 + c * z
            _add_three(sums, i, j, a0, a1, a2)
            _add_three(sums, i + 1, j, b0, b1, b2)
            _add_three(sums, i + 2, j, c0, c1, c2)


@kernel(inner=True)
def _add_three(sums: Floats, i: int, j: int, x: float, y: float, z: float) -> None:
    sums[i, j] += x
    sums[i, j + 1] += y
    sums[i, j + 2] += z


@kernel(fast=True, inner=True)
def add_diagonal_products(
    tile: Floats, count: int, shares: Floats, factors: Floats, sums: Floats, gappy: bool
) -> None:
    """Add the shares and each column's moments to 3 × d sums. A gap has the component's own."""
    size = 0.0
    for t in range(count):
        size += shares[t]
    sums[0, 0] += size
    for i in range(len(factors)):
        first = second = 0.0
        variance = 1 / factors[i] ** 2
        for t in range(count):
            x, gap = tile[i, t], gappy and math.isnan(tile[i, t])
            first += shares[t] * (0.0 if gap else x)
            second += shares[t] * (variance if gap else x * x)
        sums[1, i] += first
        sums[2, i] += second
