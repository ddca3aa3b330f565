"""Putting columns on one scale, so that no column decides a distance by its units alone."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks
from clusterctl.core.columns import ColumnStats, describe
from clusterctl.errors import DataError
from clusterctl.settings.features import ScaleRule

LOPSIDED = 10  # the ratio of the widest column to the median one, above which `auto` standardises
QUARTILE_SAMPLE = 200_000


@dataclass(frozen=True)
class Scaling:
    """The map `(row - center) / spread`. The default changes nothing, at any width."""

    method: Literal["none", "standard", "robust", "minmax"] = "none"
    center: Floats = field(default_factory=lambda: np.zeros(1))  # d
    spread: Floats = field(default_factory=lambda: np.ones(1))  # d

    def __post_init__(self) -> None:
        if self.center.ndim != 1 or self.center.shape != self.spread.shape:
            raise DataError("a scaling needs one center and one spread for each column")
        if not (self.spread > 0).all():
            raise DataError("a scaling's spreads must be positive")

    def apply(self, rows: Floats) -> Floats:
        """Rows in the file's units, scaled."""
        return rows if self.method == "none" else (rows - self.center) / self.spread

    def undo(self, rows: Floats) -> Floats:
        """Scaled rows, in the file's units."""
        return rows if self.method == "none" else rows * self.spread + self.center

    def inverse(self) -> "Scaling":
        """The scaling whose `undo` is this one's `apply`."""
        return Scaling(self.method, -self.center / self.spread, 1 / self.spread)


def choose_scaling(blocks: Blocks, rule: ScaleRule) -> Scaling:
    """The scaling that the rule asks for. `auto` standardises only lopsided columns."""
    if rule == "none":
        return Scaling()
    stats = describe(blocks)
    if rule == "auto" and not _lopsided(stats):
        return Scaling()
    if rule == "minmax":
        return Scaling(rule, stats.low, _positive(stats.high - stats.low, 1.0))
    deviation = _positive(stats.spread, 1.0)
    if rule == "robust":
        lower, median, upper = _quartiles(blocks)
        return Scaling(rule, median, _positive(upper - lower, deviation))
    return Scaling("standard", stats.mean, deviation)


def _lopsided(stats: ColumnStats) -> bool:
    spreads = np.sort(stats.spread[stats.spread > 0])
    return len(spreads) > 1 and bool(spreads[-1] > LOPSIDED * spreads[(len(spreads) - 1) // 2])


def _quartiles(blocks: Blocks) -> Floats:
    """3 × d weighted quartiles: of all rows, or of a fixed sample of a large table."""
    sample = blocks.sample(QUARTILE_SAMPLE, seed=0)
    weights = np.broadcast_to(sample.weights[:, None], sample.rows.shape)
    shares = [0.25, 0.5, 0.75]
    return np.nanquantile(sample.rows, shares, axis=0, weights=weights, method="inverted_cdf")


def _positive(spread: Floats, otherwise: Floats | float) -> Floats:
    return np.where(spread > 0, spread, otherwise)
