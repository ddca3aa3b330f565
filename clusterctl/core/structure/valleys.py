"""Valleys of density: how far it must fall on the best path from a peak to the highest peak.

Density is a kernel count, at several bandwidths, taken at landmarks and at the middles of the edges
that join them. The fall is a peak's topological persistence. Paths may bend, so a curve or a ring
has no valley. The cost is rows × landmarks × bandwidths.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Floats

LANDMARKS = 80
BANDWIDTHS = 10
FEWEST_ROWS = 6  # under the narrowest kernel, where rows are dense
THIN = 0.2  # a direction with less than this share of the longest extent is not a dimension


@dataclass(frozen=True)
class Valleys:
    """Kernel counts at landmarks, and at the saddle on the way from each to the highest."""

    peaks: Floats
    saddles: Floats
    rows: int
    dimensions: int

    @property
    def z_scores(self) -> Floats:
        """Each fall in standard errors."""
        weight = 4 / (self.dimensions + 4)  # a kernel count's variance over its mean
        return fall(self.peaks / weight, self.saddles / weight)

    @property
    def extremes(self) -> Floats:
        """About the largest z-score among as many independent kernels as the rows would fill."""
        return np.asarray(np.sqrt(2 * np.log(self.rows / np.maximum(self.peaks, 1))))

    @property
    def depths(self) -> Floats:
        """Each saddle as a share of its peak. Beside a low peak, an empty one says little."""
        return (self.saddles + 0.25) / self.peaks


def fall(high: Floats, low: Floats) -> Floats:
    """The difference of two Poisson counts in standard errors, by Anscombe's transform."""
    return np.asarray(np.sqrt(2 * high + 3 / 4) - np.sqrt(2 * low + 3 / 4))


def find_valleys(rows: Floats, rng: np.random.Generator) -> Valleys:
    """The valleys among n × d rows, for a small d."""
    landmarks = _landmarks(rows, rng)
    count, apart = len(landmarks), _squared_distances(landmarks, landmarks)
    first, second = np.nonzero(np.triu(_neighbours(apart, rows.shape[1] + 2), 1))
    places = np.vstack([landmarks, (landmarks[first] + landmarks[second]) / 2])
    squares = _squared_distances(places, rows).astype(np.float32)
    widths = _squared_bandwidths(squares[:count])
    density = np.array([np.maximum(each - squares, 0).sum(axis=1) / each for each in widths])
    peaks = density[:, :count]

    middles = np.zeros((len(widths), count, count), np.float32)
    middles[:, first, second] = middles[:, second, first] = density[:, count:]
    middles[apart < widths[:, None, None]] = np.inf  # a kernel sees no valley within its own width
    saddles = _saddles(peaks, np.minimum(middles, peaks[:, :, None]))
    extents = np.linalg.svdvals(rows - rows.mean(axis=0))
    dimensions = np.count_nonzero(extents >= THIN * extents[0])
    return Valleys(peaks[peaks > saddles], saddles[peaks > saddles], len(rows), int(dimensions))


def _squared_distances(points: Floats, others: Floats) -> Floats:
    squares = points @ (-2 * others.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return squares


def _landmarks(rows: Floats, rng: np.random.Generator) -> Floats:
    """Random rows, evened out by two of Lloyd's steps."""
    points = rows[rng.choice(len(rows), min(LANDMARKS, len(rows) // 3), replace=False)]
    for _ in range(2):
        owners = _squared_distances(rows, points).argmin(axis=1)
        sizes = np.bincount(owners)
        sums = np.column_stack([np.bincount(owners, column) for column in rows.T])
        points = sums[sizes > 0] / sizes[sizes > 0, None]
    return points


def _neighbours(apart: Floats, nearest: int) -> Bools:
    """Each landmark's nearest, and the relative neighbourhood graph, which connects them all."""
    apart = np.maximum(apart, apart.T).astype(np.float32)
    near = apart <= np.sort(apart, axis=1)[:, min(nearest, len(apart) - 1), None]
    no_detour = apart <= np.maximum(apart[:, None], apart).min(axis=2)
    return np.asarray(near | near.T | no_detour)


def _squared_bandwidths(squares: NDArray[np.float32]) -> NDArray[np.float32]:
    """From a kernel that holds a few rows to one that holds half of them."""
    ordered = np.sort(squares, axis=1)
    narrowest = float(np.quantile(ordered[:, FEWEST_ROWS], 0.1))
    widest = float(np.median(ordered[:, ordered.shape[1] // 2]))
    return np.geomspace(max(narrowest, 1e-9), max(widest, 1e-9), BANDWIDTHS, dtype=np.float32)


def _saddles(peaks: Floats, edges: Floats) -> Floats:
    """The widest path from the highest landmark to each, at every bandwidth at once."""
    levels = np.where(peaks == peaks.max(axis=1, keepdims=True), peaks, 0)
    while ((onward := np.minimum(edges, levels[:, None]).max(axis=2)) > levels).any():
        levels = np.maximum(levels, onward)
    return levels
