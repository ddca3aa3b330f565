"""The rows of a table put in order of their labels, and a sample that has every group."""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.blocks import Block, Blocks

MOST_GROUPS = 1000  # more than anyone reads; the smaller ones only count among the other rows
SAMPLE_ROWS = 20_000
FEWEST_SAMPLED = 1000  # from each group, while there are few groups


@dataclass(frozen=True)
class Sample:
    """m rows drawn from the groups, each standing for `weights` rows of the table."""

    places: Ints  # in the arrangement
    weights: Floats
    bounds: Ints  # where each group starts among the m

    def span(self, group: int) -> slice:
        """Where a group's rows are in the sample."""
        return slice(*self.bounds[group : group + 2].tolist())


@dataclass(frozen=True)
class Groups:
    """n rows arranged by group: k clusters in ascending order, then noise, then any other rows."""

    labels: Ints  # k
    order: Ints  # n: the position in the table of the row at each place
    bounds: Ints  # k + 2: the place where each group starts, then the other rows, then n
    left_out: int  # the clusters among the other rows

    @classmethod
    def of(cls, labels: Ints) -> "Groups":
        """The groups of n labels."""
        found, sizes = np.unique(labels, return_counts=True)
        kept = np.sort(np.lexsort((-sizes, found != NOISE))[:MOST_GROUPS])
        kept = kept[np.argsort(found[kept] == NOISE, kind="stable")]
        group_of = np.full(len(found), len(kept), dtype=np.int16)  # short, for a radix sort
        group_of[kept] = np.arange(len(kept))
        order = np.argsort(group_of[np.searchsorted(found, labels)], kind="stable")
        bounds = np.array([0, *sizes[kept].cumsum(), len(labels)])
        return cls(found[kept], order, bounds, len(found) - len(kept))

    @property
    def sizes(self) -> Ints:
        """k + 1: the rows in each group, and the other rows."""
        return np.diff(self.bounds)

    def span(self, group: int) -> slice:
        """The places of a group's rows."""
        return slice(*self.bounds[group : group + 2].tolist())

    def arrange(self, blocks: Blocks) -> Floats:
        """The columns of blocks that are in memory, as d × n, in which each group is a run."""
        columns, places = np.empty((blocks.width, blocks.count)), np.empty_like(self.order)
        places[self.order] = np.arange(len(places))

        def scatter(block: Block) -> int:
            own = places[block.start : block.start + len(block.rows)]
            for column, cells in zip(columns, block.rows.T, strict=True):
                column[own] = cells
            return len(own)

        blocks.total(scatter)
        return columns

    def sample(self, seed: int) -> Sample:
        """All of a small table. Of a large one, each group's share, or more if that is few."""
        random, sizes = np.random.default_rng(seed), self.sizes
        fewest = min(FEWEST_SAMPLED, 2 * SAMPLE_ROWS // len(sizes))
        counts = np.minimum(sizes, np.maximum(sizes * SAMPLE_ROWS // sizes.sum(), fewest))
        drawn = [
            start + random.choice(size, count, replace=False)
            for start, size, count in zip(self.bounds[:-1], sizes, counts, strict=True)
        ]
        weights = (sizes / np.maximum(counts, 1)).repeat(counts)
        return Sample(np.sort(np.concatenate(drawn)), weights, np.append(0, counts.cumsum()))
