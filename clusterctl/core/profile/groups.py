"""The rows of each cluster, and a stratified sample of them."""

from dataclasses import dataclass

import numpy as np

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
        return cls(found[kept], rows[order], sizes, len(found) - len(kept))

    def span(self, group: int) -> slice:
        """Where a group lies in `rows`."""
        start = int(self.sizes[:group].sum())
        return slice(start, start + int(self.sizes[group]))

    def members(self, group: int) -> Ints:
        """The positions of a group's rows in the table."""
        return self.rows[self.span(group)]

    def sample(self, seed: int) -> "Sample":
        """All of a small table. Of a large one, each group's share, or more if that is few."""
        random, sizes = np.random.default_rng(seed), self.sizes
        fewest = min(FEWEST_SAMPLED, 2 * SAMPLE_ROWS // len(sizes))
        counts = np.minimum(sizes, np.maximum(sizes * SAMPLE_ROWS // sizes.sum(), fewest))
        drawn = [
            self.members(group)[np.sort(random.choice(sizes[group], count, replace=False))]
            for group, count in enumerate(counts)
        ]
        weights = (sizes / np.maximum(counts, 1)).repeat(counts)
        return Sample(self.labels, np.concatenate(drawn), counts, weights=weights)


@dataclass(frozen=True, kw_only=True)
class Sample(Groups):
    """Some rows of every group."""

    weights: Floats  # the rows of the table that each stands for
