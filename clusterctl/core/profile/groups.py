"""The rows of each cluster, and a stratified sample of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints

MOST_GROUPS = 1000  # more than anyone reads; the smaller ones only count among the other rows
SAMPLE_ROWS = 20_000
FEWEST_SAMPLED = 1000  # from each group, while there are few groups


@dataclass(frozen=True)
class Groups:
    """Rows sorted by group: k clusters in ascending order with noise last, then the other rows."""

    labels: Ints  # k
    rows: Ints  # positions in the table
    sizes: Ints  # k + 1
    represented: Ints  # k + 1: their sizes in the table, of which `rows` may be a sample
    left_out: int = 0  # the clusters among the other rows

    @classmethod
    def of(cls, labels: Ints, labelled: Bools) -> "Groups":
        """The groups of those of n rows that are labelled."""
        rows = np.flatnonzero(labelled)
        found, sizes = np.unique(labels[rows], return_counts=True)
        kept = np.sort(np.lexsort((-sizes, found != NOISE))[:MOST_GROUPS])
        kept = kept[np.argsort(found[kept] == NOISE, kind="stable")]
        group_of = np.full(len(found), len(kept), dtype=np.int16)  # short, for a radix sort
        group_of[kept] = np.arange(len(kept))
        order = np.argsort(group_of[np.searchsorted(found, labels[rows])], kind="stable")
        sizes = np.append(sizes[kept], len(rows) - sizes[kept].sum())
        return cls(found[kept], rows[order], sizes, sizes, len(found) - len(kept))

    @cached_property
    def weights(self) -> Floats:
        """How many rows of the table each of `rows` stands for."""
        return (self.represented / np.maximum(self.sizes, 1)).repeat(self.sizes)

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """A value for each of `rows`, as k + 1 runs."""
        return np.split(values, self.sizes[:-1].cumsum())

    def span(self, group: int) -> slice:
        """Where a group lies in `rows`."""
        start = int(self.sizes[:group].sum())
        return slice(start, start + int(self.sizes[group]))

    def members(self, group: int) -> Ints:
        """The positions of a group's rows in the table."""
        return self.rows[self.span(group)]

    def sample(self, seed: int) -> "Groups":
        """All of a small table. Of a large one, each group's share, or more if that is few."""
        random, sizes = np.random.default_rng(seed), self.sizes
        fewest = min(FEWEST_SAMPLED, 2 * SAMPLE_ROWS // len(sizes))
        counts = np.minimum(sizes, np.maximum(sizes * SAMPLE_ROWS // sizes.sum(), fewest))
        drawn = [
            self.members(group)[np.sort(random.choice(sizes[group], count, replace=False))]
            for group, count in enumerate(counts)
        ]
        return replace(self, rows=np.concatenate(drawn), sizes=counts)
