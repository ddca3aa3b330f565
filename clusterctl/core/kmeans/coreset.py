"""A few weighted rows on which any centres have about the inertia that they have on all.

An even sample would miss a small, far cluster. So a row's chance grows with its distance from some
rough centres and with the smallness of its rough cluster, and its weight is divided by that chance
(sensitivity sampling: Feldman and Langberg 2011). It takes three passes, only one of which has
to compare rows with every centre.
"""

from functools import partial

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Block, Blocks, as_blocks
from clusterctl.core.kmeans.lloyd import Partition, survey
from clusterctl.core.kmeans.nearest import Centres
from clusterctl.core.seeding import kmeans_plus_plus

PILOT_SHARE = 4  # the rough centres come from an even sample, this much smaller than the last


def coresets(blocks: Blocks, sizes: list[int], k: int, rng: np.random.Generator) -> list[Blocks]:
    """Samples in memory of about these falling sizes, each drawn from the one before.

    They suit up to k centres. One that is as large as the table is the table.
    """
    if sizes[0] >= blocks.count:
        whole = blocks.gather()
        blocks = as_blocks(whole.rows, whole.weights)
    if sizes[-1] >= blocks.count:
        return [blocks] * len(sizes)
    pilot = blocks.sample(sizes[-1] // PILOT_SHARE, _seed(rng))
    rough = Centres(kmeans_plus_plus(pilot, k, rng) if pilot.weights.any() else pilot.rows[:1])
    samples = []
    for size in sizes:
        if size < blocks.count:
            draw = partial(_draw, rough, survey(blocks, rough), size, _seed(rng))
            blocks = as_blocks(*map(np.concatenate, zip(*blocks.each(draw), strict=True)))
        samples.append(blocks)
    return samples


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _draw(
    search: Centres, rough: Partition, size: int, seed: int, block: Block
) -> tuple[Floats, Floats]:
    labels, squares, _ = search.assign(block)
    by_cluster = 1 / (len(rough.sizes) * np.where(rough.sizes > 0, rough.sizes, np.inf))
    by_distance = squares / (rough.inertia or 1.0)
    chances = np.minimum(size / 2 * block.weights * (by_cluster[labels] + by_distance), 1.0)
    stream = np.random.PCG64(seed).advance(block.start)  # the same however rows are split
    drawn = np.flatnonzero(np.random.Generator(stream).random(len(chances)) < chances)
    return block.rows[drawn], block.weights[drawn] / chances[drawn]
