"""Leaving a local optimum by adding centres where they help most and removing the least useful.

Lloyd's iteration cannot carry a centre from a crowded place to a bare one. A *breath* does
(Fritzke 2020): it splits some clusters, lets the centres settle, merges as many pairs, and lets
them settle again. Breaths grow shallower when they stop paying. Splits are ranked by a trial
2-means inside every cluster, and merges by Ward's cost. A breath costs about ten passes.
"""

from functools import partial

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.kmeans.lloyd import Partition, lloyd, tally
from clusterctl.core.kmeans.nearest import (
    TABLE_CELLS,
    Centres,
    Labels,
    by_column,
    measure_own,
    squared_distances,
)
from clusterctl.core.progress import Progress

TOL = 1e-4  # for settling, and the least share of the inertia that a breath must gain
MOMENTUM = 0.85
SPLIT_STEPS = 3


def improve(
    blocks: Blocks, centres: Floats, rng: np.random.Generator, progress: Progress, *, persist: bool
) -> Partition:
    """The best partition that breathing finds from k × d centres, on a sample held in memory.

    Unless told to `persist`, it stops at the first breath that does not pay.
    """
    k, rows = len(centres), blocks.gather()
    settle = partial(lloyd, blocks, tol=TOL, momentum=MOMENTUM)
    best, depth = settle(centres), min(max(k // 8, 5), k)
    while depth and k > 1 and best.inertia > 0:
        progress("searching for centres", 0, None)
        grown = settle(_split(rows, best, depth, rng))
        trial = settle(_merge(grown, k))
        if trial.inertia > best.inertia * (1 - TOL):
            depth = depth * 3 // 4 if persist else 0
        if trial.inertia < best.inertia:
            best = trial
    return best


def _split(block: Block, whole: Partition, count: int, rng: np.random.Generator) -> Floats:
    """The centres, after up to `count` clusters that gain most are split in two."""
    k = len(whole.centres)
    labels, squares, _ = Centres(whole.centres).assign(block)
    # Each cluster is first cut across the line to one of its rows, likelier a far one.
    lots = squares * block.weights / rng.exponential(size=len(labels))
    step = (block.rows[_winners(labels, lots, k)] - whole.centres) / 100
    pairs = np.concatenate([whole.centres - step, whole.centres + step])
    for _ in range(SPLIT_STEPS):
        halves = _halves(block, labels, pairs)
        pairs = halves.means
    gains = whole.errors - (halves.errors - halves.slack).reshape(2, k).sum(axis=0)
    divisible = np.flatnonzero(halves.sizes.reshape(2, k).all(axis=0))
    chosen = divisible[np.argsort(-gains[divisible], kind="stable")[:count]]
    centres = whole.means.copy()
    centres[chosen] = pairs[chosen]
    return np.concatenate([centres, pairs[chosen + k]])


def _winners(labels: Labels, scores: Floats, k: int) -> Ints:
    """For each of k clusters, the position of its row with the highest score."""
    highest, winners = np.zeros(k), np.zeros(k, np.int64)
    np.maximum.at(highest, labels, scores)
    at_top = np.flatnonzero(scores == highest[labels])
    winners[labels[at_top]] = at_top
    return winners


def _halves(block: Block, labels: Labels, pairs: Floats) -> Partition:
    """The rows of each cluster j, shared between centres j and j + k of 2k × d."""
    columns, centres, everyone = by_column(block.rows), by_column(pairs), np.arange(len(labels))
    others, squares = labels + np.int32(len(pairs) // 2), np.empty((2, len(labels)))
    measure_own(columns, everyone, centres, labels, squares[0])
    measure_own(columns, everyone, centres, others, squares[1])
    nearer = np.where(squares[1] < squares[0], others, labels)
    return Partition.of(pairs, tally(columns, block.weights, centres, nearer, squares.min(axis=0)))


def _merge(grown: Partition, k: int) -> Floats:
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
