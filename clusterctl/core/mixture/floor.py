"""How narrow a component may be, and whether one has collapsed.

A likelihood grows without bound as a component closes in on a few rows, or on a repeated value.
Two floors stop it, both relative to the data. A column recorded in steps cannot show a variance
under step² / 4, and if they are coarse a component may rest there: that is how counts and flags are
clustered. Any other floor is far lower, and a component that only it holds up has collapsed.
"""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.columns import ColumnStats
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.matrices import cholesky, exceeds
from clusterctl.core.mixture.shapes import rows_needed

# Shares of a column's variance.
LEAST_REG = 1e-20  # keeps arithmetic finite when the floor is turned off
DELIBERATE_REG = 1e-6  # a higher floor is meant to be rested on
COARSE = 1e-3  # finer steps do not explain a repeated value
FLAT = 1e-9  # rows with no more spread than this lie in a plane
REDUNDANT = 1e-7
EXEMPT = -1e300  # a level that takes its column out of a comparison

# A value that this many rows share, such as the 0 of an amount, is a feature and not an accident.
HEAP_SHARE, HEAP_ROWS = 0.1, 20


@dataclass(frozen=True)
class Floor:
    """What the data says about its own scale. Arrays have one entry per column."""

    variances: Floats  # the floor itself
    centre: Floats
    scale: Floats  # a standard deviation that outliers do not inflate
    constant: Bools
    redundant: Ints  # the columns that earlier ones determine
    resting: Floats  # a variance under which a component is held up by a floor that is too low
    flat: Floats  # and one under which its rows have no spread
    row: float  # the weight that counts as one row

    @classmethod
    def of(cls, stats: ColumnStats, sample: Block, reg: float, *, related: bool) -> "Floor":
        """From all rows' statistics, and a sample's numbers. `related` finds redundant columns."""
        rows, weights, d = sample.rows, sample.weights, sample.rows.shape[1]
        mean, variance, spread = stats.mean[:d], stats.variance[:d], stats.spread[:d]
        if not weights.all():
            rows, weights = rows[weights > 0], weights[weights > 0]
        row = min(1.0, float(np.square(weights).sum() / weights.sum())) if len(weights) else 1.0
        centre, body, step, heap = (
            np.array([_robust_stats(x, weights) for x in rows.T]).reshape(d, 4).T
        )
        heaped = heap >= HEAP_ROWS * row
        constant = spread == 0
        scale = np.where(body > 0, np.minimum(body, spread), spread)
        scale[constant] = min(scale[~constant], default=1.0)
        centre = np.where(np.isnan(centre), mean, centre)
        stepped = np.maximum(step**2 / 4, heaped * COARSE * scale**2)
        stepped = np.minimum(stepped, variance / 4) * (reg > 0)
        variances = np.maximum(max(reg, LEAST_REG) * scale**2, stepped)
        redundant = _redundant((rows - centre) / scale) if related else np.zeros(0, int)
        fine = (reg * scale**2 < stepped) & (stepped < COARSE * scale**2)
        resting = 2 * np.where(fine, stepped, min(max(reg, FLAT), DELIBERATE_REG) * scale**2)
        flat = np.where(fine, resting, FLAT * scale**2)
        return cls(variances, centre, scale, constant, redundant, resting, flat, row)

    def standardised(self, rows: Floats) -> Floats:
        """The rows' numbers in the columns' scale, with gaps at the centre."""
        standard = rows[:, : len(self.centre)] - self.centre
        standard /= self.scale
        standard[np.isnan(standard)] = 0.0
        return standard

    def collapsed(self, components: Components, moments: Components, shape: str) -> Bools:
        """Which components have too few rows for their covariance, or are singular."""
        needed = rows_needed(shape, len(self.scale)) if components.k > 1 else 0
        collapsed: Bools = moments.sizes < (needed - 0.5) * self.row
        return collapsed if collapsed.all() else collapsed | self.singular(components, moments)

    def singular(self, components: Components, moments: Components) -> Bools:
        """Which components are empty, or flat in a direction in which the data is not."""
        resting = self._flat(components, self.resting)
        if resting.any():  # a tight cluster may rest there too, but its rows have some spread
            resting &= self._flat(moments, self.flat)
        empty: Bools = moments.sizes < 0.5 * self.row
        return resting | empty

    def _flat(self, components: Components, level: Floats) -> Bools:
        level = np.where(self.constant, EXEMPT, level)
        if components.diagonal:
            return np.asarray((components.variances <= level).any(axis=1))
        level[self.redundant] = EXEMPT
        return np.array([not exceeds(each, level) for each in components.matrices])


def _robust_stats(column: Floats, weights: Floats) -> tuple[float, float, float, float]:
    """The median, the deviation that the middle 90% suggests, any step, and any heap's weight."""
    values = np.sort(column)
    if not (count := values.searchsorted(np.nan)):
        return np.nan, 0.0, 0.0, 0.0
    in_order = weights if (weights == weights[0]).all() else weights[np.argsort(column)]
    values, below = values[:count], in_order[:count].cumsum()
    low, median, high = values[below.searchsorted(below[-1] * np.array([0.05, 0.5, 0.95]))]
    steps = values[1:] - values[:-1]
    edges = np.concatenate(([0.0], below[:-1][steps > 0], below[-1:]))
    heap = (edges[1:] - edges[:-1]).max()
    steps = steps[steps > 1e-12 * (high - low)]
    # The lower quartile, since a tail skips steps and a stray value falls between them.
    step = np.sort(steps)[len(steps) // 4] if 0 < len(steps) < max(below[-1], count) / 2 else 0.0
    return median, (high - low) / 3.29, step, heap if heap >= HEAP_SHARE * below[-1] else 0.0


def _redundant(standard: Floats) -> Ints:
    """The columns of standardised rows that are constant, or a linear function of earlier ones."""
    rows = standard[(np.abs(standard) < 1e3).all(axis=1)]  # one far row would correlate them all
    if len(rows) <= standard.shape[1]:
        return np.zeros(0, int)
    rows = rows - rows.mean(axis=0)
    factor = rows.T @ rows / len(rows) + REDUNDANT / 1e4 * np.eye(rows.shape[1])
    cholesky(factor)
    return np.flatnonzero(np.diagonal(factor) ** 2 < REDUNDANT)
