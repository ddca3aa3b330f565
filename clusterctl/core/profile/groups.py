"""The rows of a table gathered by label, and a sample in which every group is well represented."""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import NOISE, Floats, Ints

MOST_GROUPS = 1000  # more than anyone reads; the smaller ones only count among the other rows
SAMPLE_ROWS = 40_000
FEWEST_SAMPLED = 2000  # from each group, while there are few groups


@dataclass(frozen=True)
class Sample:
    """Rows drawn from each group, each standing for `weights` rows of the table."""

    positions: Ints
    groups: Ints
    weights: Floats


@dataclass(frozen=True)
class Groups:
    """The k groups to describe: clusters in ascending order, then noise."""

    labels: Ints  # k
    index: Ints  # n: each row's group, or k if its cluster is not described
    members: list[Ints]  # k + 1 arrays of positions; the last holds the rows not described
    left_out: int  # clusters not described

    @classmethod
    def of(cls, labels: Ints) -> "Groups":
        """The groups of n labels."""
        found, sizes = np.unique(labels, return_counts=True)
        by_size = np.lexsort((-sizes, found != NOISE))
        kept = np.sort(by_size[:MOST_GROUPS])
        kept = kept[np.argsort(found[kept] == NOISE, kind="stable")]
        places = np.full(len(found), len(kept))
        places[kept] = np.arange(len(kept))
        index = places[np.searchsorted(found, labels)]
        order = np.argsort(index.astype(np.int16), kind="stable")  # a radix sort
        members = np.split(order, sizes[kept].cumsum())
        return cls(found[kept], index, members, len(found) - len(kept))

    @property
    def sizes(self) -> Ints:
        """The rows in each of the k groups."""
        return np.array([len(rows) for rows in self.members[:-1]])

    def sample(self, seed: int) -> Sample:
        """All of a small table. Of a large one, each group's share, or more if that is few."""
        random = np.random.default_rng(seed)
        fewest = min(FEWEST_SAMPLED, SAMPLE_ROWS // len(self.members))
        drawn, weights = [], []
        for rows in filter(len, self.members):
            size = min(len(rows), max(len(rows) * SAMPLE_ROWS // len(self.index), fewest))
            drawn.append(np.sort(random.choice(rows, size, replace=False)))
            weights.append(np.full(size, len(rows) / size))
        positions = np.concatenate(drawn)
        return Sample(positions, self.index[positions], np.concatenate(weights))
