"""The sample on which automatic choices are made, and what its repeated values show."""

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks

ROWS = 4000
CELLS = 2**19


def representative(blocks: Blocks) -> Floats:
    """A fixed sample of the rows, each repeated in proportion to its weight."""
    size = min(ROWS, max(CELLS // blocks.width, 200))
    sample = blocks.sample(size, seed=0)
    if (sample.weights == 1).all() or not sample.weights.any():
        return sample.rows
    cumulative = sample.weights.cumsum()
    count = int(np.clip(round(cumulative[-1]), 1, size))
    marks: Floats = (np.arange(count) + 0.5) * (cumulative[-1] / count)
    return sample.rows[cumulative.searchsorted(marks)]


def present(column: Floats) -> Floats:
    """The values that are not gaps."""
    return column[~np.isnan(column)]


def step_of(values: Floats) -> float:
    """The unit that values were rounded to, or 0 if few of them repeat."""
    distinct = np.unique(values)
    if not 1 < len(distinct) < 0.9 * len(values):
        return 0.0
    # The lower quartile, since a tail skips steps and a stray value falls between them.
    return float(np.sort(np.diff(distinct))[(len(distinct) - 1) // 4])


def skewness(values: Floats) -> float:
    """The third standardised moment, or 0 if the values are all alike."""
    if not len(values) or not (width := np.ptp(values)):
        return 0.0
    centred = (values - values.mean()) / width
    squares = centred * centred
    return float((squares * centred).mean() / squares.mean() ** 1.5)
