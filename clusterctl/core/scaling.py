"""Putting columns on one scale, so that no column decides a distance by its units alone."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks
from clusterctl.core.columns import ColumnStats, describe
from clusterctl.core.preparation.sample import present, representative
from clusterctl.core.preparation.spread import unit_share, within_share
from clusterctl.errors import DataError
from clusterctl.settings.features import ScaleRule

ALIKE = 3  # times the narrowest column's spread, up to which another may have the same unit
WIDE = 50  # columns, beyond which some are always narrow, as the corners of pictures are
WIDE_ALIKE = 10  # times the median column's spread, in such a table
RANGE = 6  # the most units that a column without groups may span
MISMATCH = 1.7  # the distance between two values of a category
QUARTILE_SAMPLE = 200_000


@dataclass(frozen=True)
class Scaling:
    """The map `(row - center) / spread`. The default changes nothing, at any width."""

    method: Literal["none", "balanced", "standard", "robust", "minmax"] = "none"
    center: Floats = field(default_factory=lambda: np.zeros(1))  # d
    spread: Floats = field(default_factory=lambda: np.ones(1))  # d

    def __post_init__(self) -> None:
        if self.center.ndim != 1 or self.center.shape != self.spread.shape:
            raise DataError("a scaling needs one center and one spread for each column")
        if not (self.spread > 0).all():
            raise DataError("a scaling's spreads must be positive")

    def apply(self, rows: Floats) -> Floats:
        """Rows in the file's units, scaled."""
        if self.method == "none":
            return rows
        scaled = rows - self.center
        scaled /= self.spread
        return scaled

    def undo(self, rows: Floats) -> Floats:
        """Scaled rows, in the file's units."""
        return rows if self.method == "none" else rows * self.spread + self.center

    def inverse(self) -> "Scaling":
        """The scaling whose `undo` is this one's `apply`."""
        return Scaling(self.method, -self.center / self.spread, 1 / self.spread)


@dataclass(frozen=True)
class Layout:
    """Which features are not plain numbers."""

    categories: tuple[slice, ...] = ()  # of 0/1 indicators
    embeddings: tuple[slice, ...] = ()
    fixed: int = 0  # how many, at the end, must stay as they are
    mixed: bool = False  # whether the columns are known not to share a unit


def choose_scaling(blocks: Blocks, rule: ScaleRule, layout: Layout = Layout()) -> Scaling:
    """The scaling that the rule asks for. `auto` leaves columns alone if they may share a unit."""
    if rule == "none" or (rule == "auto" and layout.embeddings and not layout.mixed):
        return Scaling()
    stats = describe(blocks)
    if rule == "auto" and not layout.mixed and _share_a_unit(blocks, stats, layout):
        return Scaling()
    center, deviation = stats.mean, _positive(stats.spread, 1.0)
    if rule == "minmax":
        center, spread = stats.low, _positive(stats.high - stats.low, 1.0)
    elif rule == "robust":
        lower, center, upper = _quartiles(blocks)
        spread = _positive(upper - lower, deviation)
    elif rule == "standard":
        spread = deviation
    else:
        spread = balanced_spread(stats, representative(blocks), layout)
        rule = "standard" if (spread == deviation).all() else "balanced"
    for span in layout.categories:  # or a rare value would be the farthest thing in the table
        center[span], spread[span] = 0.0, math.sqrt(2) / MISMATCH
    for span in layout.embeddings if rule == "balanced" else ():
        center[span] = 0.0  # which keeps its angles too
    if layout.fixed:
        center[-layout.fixed :], spread[-layout.fixed :] = 0.0, 1.0
    return Scaling(rule, center, spread)


def balanced_spread(stats: ColumnStats, sample: Floats, layout: Layout) -> Floats:
    """The unit of each feature under which no column decides alone, and none hides its groups.

    A number's is its standard deviation within its groups, widened if a few rows lie far out. A
    number with two values is a category. An embedding keeps its shape.
    """
    spread, numbers = stats.spread, stats.spread > 0
    for span in layout.categories:
        spread[span], numbers[span] = math.sqrt(2) / MISMATCH, False
    for span in layout.embeddings:
        spread[span], numbers[span] = np.sqrt(stats.variance[span].mean()), False
    for at in np.flatnonzero(numbers):
        values, low, high = present(sample[:, at]), stats.low[at], stats.high[at]
        if ((values == low) | (values == high)).all():
            spread[at] = (high - low) / MISMATCH
        else:
            spread[at] = max(spread[at], np.ptp(values) / RANGE) * unit_share(values)
    return _positive(spread, 1.0)


def _share_a_unit(blocks: Blocks, stats: ColumnStats, layout: Layout) -> bool:
    """Whether no column's spread within its groups would drown another's whole spread."""
    spread = stats.spread[: blocks.width - layout.fixed]
    if layout.categories or len(varied := spread[spread > 0]) < 2:
        return True
    most = ALIKE * varied.min() if len(varied) <= WIDE else WIDE_ALIKE * np.median(varied)
    if not len(wide := np.flatnonzero(spread > most)):
        return True
    sample = representative(blocks)
    return all(spread[at] * within_share(sample[:, at]) <= most for at in wide)


def _quartiles(blocks: Blocks) -> Floats:
    """3 × d weighted quartiles: of all rows, or of a fixed sample of a large table."""
    sample = blocks.sample(QUARTILE_SAMPLE, seed=0)
    weights = np.broadcast_to(sample.weights[:, None], sample.rows.shape)
    shares = [0.25, 0.5, 0.75]
    return np.nanquantile(sample.rows, shares, axis=0, weights=weights, method="inverted_cdf")


def _positive(spread: Floats, otherwise: Floats | float) -> Floats:
    return np.where(spread > 0, spread, otherwise)
