"""A few weighted rows on which any centres have about the inertia that they have on all.

An even sample would miss a small, far cluster. So a row's chance grows with its distance from some
rough centres and with the smallness of its rough cluster, and its weight is divided by that chance
(sensitivity sampling: Feldman and Langberg 2011). Mixtures draw their samples in the same way
(Lucic, Faulkner, Krause and Feldman 2018). One pass draws samples of several sizes.
"""

from collections.abc import Callable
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
            (drawn,) = importance_samples(blocks, survey(blocks, rough), [size], rng)
            blocks = as_blocks(drawn.rows, drawn.weights)
        samples.append(blocks)
    return samples


def importance_samples(
    blocks: Blocks,
    rough: Partition,
    sizes: list[int],
    rng: np.random.Generator,
    even_share: float = 0.0,
    points: Callable[[Floats], Floats] | None = None,
) -> list[Block]:
    """Nested samples of about these sizes. `points` puts rows in the rough partition's space."""
    parts = blocks.each(partial(_draw, rough, max(sizes), _seed(rng), even_share, points))
    rows, weights, chances, draws = map(np.concatenate, zip(*parts, strict=True))
    samples = []
    for size in sizes:
        kept = draws < size * chances
        raised = weights[kept] / np.minimum(size * chances[kept], 1.0)
        samples.append(Block(np.asfortranarray(rows[kept]), raised))
    return samples


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _draw(
    rough: Partition,
    size: int,
    seed: int,
    even_share: float,
    points: Callable[[Floats], Floats] | None,
    block: Block,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The block's rows in the largest sample: their values, weights, chances and random draws."""
    labels, squares, _ = Centres(rough.centres).assign(block.mapped(points) if points else block)
    by_cluster = 1 / (len(rough.sizes) * np.where(rough.sizes > 0, rough.sizes, np.inf))
    importance = (by_cluster[labels] + squares / (rough.inertia or 1.0)) / 2
    chances = block.weights * (even_share / rough.sizes.sum() + (1 - even_share) * importance)
    stream = np.random.PCG64(seed).advance(block.start)  # the same however rows are split
    draws = np.random.Generator(stream).random(len(chances))
    kept = np.flatnonzero(draws < size * chances)
    return block.rows[kept], block.weights[kept], chances[kept], draws[kept]
