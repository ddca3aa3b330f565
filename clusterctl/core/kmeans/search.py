"""Leaving a local optimum by adding centres where they help most and removing the least useful.

Lloyd's iteration cannot move a centre from a region with too many to one with too few. A round of
split and merge can ("Breathing k-means", Fritzke 2020): split some clusters, iterate, merge as many
pairs, and iterate again. After a round that fails, the next splits fewer. Splits are ranked by a
trial 2-means inside every cluster, and merges by Ward's cost. A round costs about ten passes.
"""

from functools import partial

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.kmeans.lloyd import Partition, lloyd, tally
from clusterctl.core.kmeans.nearest import (
    TABLE_CELLS,
    Centres,
    by_column,
    measure_own,
    squared_distances,
)

SPLIT_STEPS = 3


def improve(
    blocks: Blocks, centres: Floats, rng: np.random.Generator, *, tol: float, persist: bool
) -> Partition:
    """The best partition that split and merge finds from k × d centres.

    A round fails if it gains under `tol` of the inertia. Without `persist`, one failure ends it.
    """
    k, iterate = len(centres), partial(lloyd, blocks, tol=tol, accelerate=True)
    best, splits = iterate(centres), min(max(k // 8, 5), k)
    while splits and k > 1 and best.inertia > 0:
        grown = iterate(_split(blocks, best, splits, int(rng.integers(2**63))))
        trial = iterate(merge(grown, k))
        if trial.inertia > best.inertia * (1 - tol):
            splits = (splits // 2 if splits > 5 else splits - 1) if persist else 0
        if trial.inertia < best.inertia:
            best = trial
    return best


def _split(blocks: Blocks, whole: Partition, count: int, seed: int) -> Floats:
    """The centres, after up to `count` clusters that gain most are split in two."""
    k, search = len(whole.centres), Centres(whole.centres)
    perturbed = Partition.of(whole.centres, blocks.total(partial(_random_tally, search, seed)))
    step = (perturbed.means - whole.centres) / 16
    pairs = np.concatenate([whole.centres - step, whole.centres + step])
    for _ in range(SPLIT_STEPS):
        halves = Partition.of(pairs, blocks.total(partial(_halve, search, by_column(pairs))))
        pairs = halves.means
    gains = whole.errors - (halves.errors - halves.gains).reshape(2, k).sum(axis=0)
    divisible = np.flatnonzero(halves.sizes.reshape(2, k).all(axis=0))
    chosen = divisible[np.argsort(-gains[divisible], kind="stable")[:count]]
    centres = whole.means.copy()
    centres[chosen] = pairs[chosen]
    return np.concatenate([centres, pairs[chosen + k]])


def _random_tally(search: Centres, seed: int, block: Block) -> Floats:
    """A tally under heavy-tailed random weights, whose means give directions to split along."""
    labels, squares, _ = search.assign(block)
    factors = np.random.default_rng([seed, block.start]).pareto(1.0, len(labels))
    weights = block.weights * np.sqrt(squares) * factors
    return tally(by_column(block.rows), weights, search.columns, labels, np.zeros(len(labels)))


def _halve(search: Centres, pairs: Floats, block: Block) -> Floats:
    """A tally in which each cluster j's rows are shared between j and j + k of d × 2k centres."""
    columns, labels = by_column(block.rows), search.assign(block).labels
    others, squares = labels + np.int32(len(search.points)), np.empty((2, len(labels)))
    for halves, out in zip((labels, others), squares, strict=True):
        measure_own(columns, np.arange(len(labels)), pairs, halves, out)
    nearer = np.where(squares[1] < squares[0], others, labels)
    return tally(columns, block.weights, pairs, nearer, squares.min(axis=0))


def merge(grown: Partition, k: int) -> Floats:
    """k centres, after the pairs that cost least to merge have become one."""
    centres, sizes = np.array(grown.means, order="C"), grown.sizes.copy()
    while len(centres) > k:
        partners, costs = _cheapest_partners(centres, sizes)
        touched, kept = np.zeros(len(centres), bool), np.ones(len(centres), bool)
        for gone in np.argsort(costs, kind="stable")[: len(centres) - k]:
            stays = partners[gone]
            if not touched[gone] and not touched[stays]:
                sizes[stays] += sizes[gone]
                centres[stays] += (centres[gone] - centres[stays]) * (sizes[gone] / sizes[stays])
                touched[[gone, stays]], kept[gone] = True, False
        centres, sizes = centres[kept], sizes[kept]
    return centres


def _cheapest_partners(centres: Floats, sizes: Floats) -> tuple[Ints, Floats]:
    """For each cluster, the one whose merging with it adds least inertia, and that amount."""
    partners, costs = np.empty(len(centres), np.int64), np.empty(len(centres))
    step = TABLE_CELLS // len(centres)
    for start in range(0, len(centres), step):
        span = slice(start, start + step)
        table = squared_distances(by_column(centres), centres[span])
        table /= 1 / sizes[span, None] + 1 / sizes
        np.fill_diagonal(table[:, span], np.inf)
        partners[span], costs[span] = table.argmin(axis=1), table.min(axis=1)
    return partners, costs
