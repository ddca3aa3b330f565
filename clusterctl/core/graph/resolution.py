"""Choosing the resolution: the clusters that explain most, and that come back.

The graph's edges are reweighted at random a few times, and each copy is clustered over a grid of
resolutions. A resolution's *stability* is the adjusted Rand index between its clusters in one copy
and those in another, from half to twice that resolution. So clusters must both repeat and persist.
Two halves of a table are often stable but say little, so the *score* is the modularity times the
square of the stability. A score speaks for its whole range of resolutions, and the finest in the
best range that scores about as well is taken: groups are easier to join afterwards than to part.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.graph import Graph
from clusterctl.core.graph.leiden import leiden
from clusterctl.core.threads import in_parallel

GRID = np.array([float(f"{2 ** (level / 2):.2g}") for level in range(-14, 17)])
NODES_PER_RESOLUTION = 40  # bounds the grid: a finer one has clusters of a few nodes
COPIES = 6
COPIES_IF_LARGE = 4  # whose evidence varies less
EDGES_PER_NODE = 15  # in a copy
NESTING = 8  # grid levels: clusters are made of whole ones at 16 times their resolution
REACH = 2  # grid levels on either side: a factor of 2
TOLERANCE = 0.25
ALIKE = 0.8  # the adjusted Rand index above which clusters are no alternative
NOISE_STABILITY, NOISE_SCORE = 0.6, 0.13  # Gaussian noise in five columns or more is below both


class _Copy(NamedTuple):
    """The clusters of one reweighted copy of the graph."""

    parts: Ints  # each node's small community, which no level splits
    levels: list[Ints]  # each part's cluster at each resolution
    modularities: Floats  # of those clusters in the true graph, at resolution 1


@dataclass(frozen=True, eq=False)
class Sweep:
    """The evidence for each of r ascending resolutions."""

    resolutions: Floats
    counts: Floats  # of clusters, on average
    stabilities: Floats
    scores: Floats
    chosen: int
    alternatives: tuple[int | None, int | None]  # the best coarser level, and the best finer one

    @classmethod
    def of(cls, graph: Graph, nodes: int, seed: int) -> Self:
        """Try every resolution on a graph that stands for so many nodes."""
        grid = GRID[: GRID.searchsorted(finest_resolution(nodes), "right")]
        count = COPIES if graph.size == nodes else COPIES_IF_LARGE
        seeds = np.random.SeedSequence(seed).spawn(count)
        copies = list(in_parallel(partial(_cluster_a_copy, graph, grid), seeds))
        pairs = [_Overlap.of(copies[i - 1], copies[i], graph.degrees) for i in range(count)]
        levels = range(len(grid))

        def agreement(level: int, others: range) -> float:
            return float(np.mean([p.agreement(level, other) for p in pairs for other in others]))

        ranges = [levels[max(level - REACH, 0) : level + REACH + 1] for level in levels]
        stabilities = np.array(list(map(agreement, levels, ranges)))
        modularities = np.mean([copy.modularities for copy in copies], axis=0)
        scores = (modularities.clip(0) * stabilities.clip(0) ** 2).round(9)
        tied = np.flatnonzero(scores == scores.max())  # their middle is safest for later rows
        near = levels[tied[(len(tied) - 1) // 2] :][: REACH + 1]
        chosen = max(r for r in near if scores[r] >= (1 - TOLERANCE) * scores.max())
        counts = np.mean([[level.max() + 1 for level in copy.levels] for copy in copies], axis=0)

        def best(side: range) -> int | None:
            ranked = sorted((r for r in side if scores[r]), key=lambda r: -scores[r])
            return next((r for r in ranked if agreement(chosen, levels[r : r + 1]) < ALIKE), None)

        alternatives = best(levels[: max(chosen - REACH + 1, 0)]), best(levels[chosen + REACH :])
        return cls(grid, counts, stabilities, scores, chosen, alternatives)

    @property
    def like_noise(self) -> bool:
        """Whether even the best clusters are neither stable nor explain much."""
        best = self.scores.argmax()
        return bool(self.stabilities[best] < NOISE_STABILITY and self.scores[best] < NOISE_SCORE)


def finest_resolution(nodes: int) -> float:
    """The highest resolution worth trying on a graph of this size."""
    return float(np.clip(nodes / NODES_PER_RESOLUTION, 1, GRID[-1]))


def _cluster_a_copy(graph: Graph, grid: Floats, seed: np.random.SeedSequence) -> _Copy:
    random = np.random.default_rng(seed)
    copy = graph.thinned(EDGES_PER_NODE * graph.size, random)
    # The Bayesian bootstrap.
    weights = copy.weights * copy.at_both_ends(random.exponential(size=2**16), random)
    gained = np.bincount(copy.sources, weights - copy.weights, copy.size)
    copy = copy._replace(weights=weights, degrees=copy.degrees + gained)
    parts = leiden(copy, 2 * grid[-1], random, iterations=1)
    copy, true = copy.aggregated(parts), graph.aggregated(parts)
    levels: list[Ints] = []
    bases = deque([(copy, np.arange(copy.size))] * NESTING)  # with each part's node in them
    for resolution in grid[::-1]:
        base, pieces = bases.popleft()
        found = leiden(base, resolution, random, iterations=1)
        levels.insert(0, found.take(pieces))
        bases.append((base.aggregated(found), levels[0]))
    return _Copy(parts, levels, np.array([true.modularity(level) for level in levels]))


class _Overlap(NamedTuple):
    """Two copies' clusters at each level, for the cells in which their parts cross."""

    shares: Floats
    left: list[Ints]
    right: list[Ints]

    @classmethod
    def of(cls, one: _Copy, other: _Copy, degrees: Floats) -> Self:
        crossed = one.parts * len(degrees) + other.parts
        _, first, cells = np.unique(crossed, return_index=True, return_inverse=True)
        left, right = ([level[c.parts[first]] for level in c.levels] for c in (one, other))
        return cls(np.bincount(cells, degrees) / degrees.sum(), left, right)

    def agreement(self, level: int, other: int) -> float:
        """The adjusted Rand index, on shares of the graph and not counts of rows."""
        left, right = self.left[level], self.right[other]
        both = left * (right.max() + 1) + right
        if both.max() > 16 * len(both):
            _, both = np.unique(both, return_inverse=True)
        a, b, ab = (np.square(np.bincount(g, self.shares)).sum() for g in (left, right, both))
        return float((ab - a * b) / max((a + b) / 2 - a * b, 1e-12))
