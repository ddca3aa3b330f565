"""The rows on which a verdict rests. Its standard errors hold only if they are independent."""

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks

FEW_DISTINCT = 30  # so few different rows may all be steps, however their values look


def independent_rows(blocks: Blocks, size: int, rng: np.random.Generator) -> Floats:
    """Up to `size` rows with no gaps. A weight counts copies, and a repeated record counts once."""
    block = blocks.sample(2 * size, int(rng.integers(2**32)))
    keys = np.nansum(block.rows * rng.standard_normal(blocks.width), axis=1)
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(inverse, block.weights)
    first, weights = first[weights > 0], weights[weights > 0]
    if not _are_finely_measured(block.rows[first]):
        total = np.clip(weights.sum(), len(first), 100 * size)
        copies = weights * (total / weights.sum()) + rng.random(len(first))
        first = np.repeat(first, copies.astype(np.int64))
    return _filled(block.rows[rng.permutation(first)[:size]], rng)


def _are_finely_measured(distinct: Floats) -> bool:
    """Whether two rows could be equal only by being the same record."""
    count, width = distinct.shape
    if width == 1 or count < FEW_DISTINCT:
        return False
    return any(2 * len(np.unique(column)) > count for column in distinct.T)


def _filled(rows: Floats, rng: np.random.Generator) -> Floats:
    """Gaps take values of their column at random, which can blur a group but not make one."""
    gaps = np.isnan(rows)
    for at in np.flatnonzero(gaps.any(axis=0)):
        lacking = gaps[:, at]
        known = np.zeros(1) if lacking.all() else rows[~lacking, at]
        rows[lacking, at] = rng.choice(known, lacking.sum())
    return rows
