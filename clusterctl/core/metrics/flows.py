"""Who moved between two labellings of rows that come and go. The cost is that of sorting them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterctl.core.arrays import Ints
from clusterctl.core.metrics.external import MOST_CELLS, Agreement

UNLABELLED = -1  # in the table, with no cluster
ABSENT = -2  # not in the table


@dataclass(frozen=True)
class Flows:
    """How many keys had each pair of an old and a new cluster. Pairs are in ascending order."""

    old: Ints
    new: Ints
    rows: Ints

    @classmethod
    def of(cls, old: Ints, new: Ints) -> "Flows":
        """The flows of each key's two clusters, which are positions in one list of names."""
        width = int(new.max(initial=0)) - ABSENT + 1
        pairs, rows = np.unique((old - ABSENT) * width + new - ABSENT, return_counts=True)
        return cls(pairs // width + ABSENT, pairs % width + ABSENT, rows)

    @property
    def counts(self) -> dict[str, int]:
        """The keys with each kind of change."""
        kinds = changes(self.old, self.new)
        return {name: int(self.rows[kinds == at].sum()) for at, name in enumerate(CHANGES)}

    @cached_property
    def agreement(self) -> Agreement | None:
        """That of the keys that have a cluster in both tables, if any do."""
        if not (both := (self.old >= 0) & (self.new >= 0)).any():
            return None
        olds, old = np.unique(self.old[both], return_inverse=True)
        news, new = np.unique(self.new[both], return_inverse=True)
        return Agreement(olds, news, (old, new), self.rows[both])

    @property
    def moved_share(self) -> float | None:
        """The share of those keys whose cluster changed."""
        counts = self.counts
        return counts["moved"] / (counts["moved"] + counts["stayed"]) if self.agreement else None

    @property
    def least_moved_share(self) -> float | None:
        """The same under the best renumbering of the new clusters, unless there are too many."""
        found = self.agreement
        small = found and len(found.classes) * len(found.clusters) <= MOST_CELLS
        return 1 - found.accuracy if found and small else None


CHANGES = ("stayed", "moved", "joined", "left", "unlabelled")


def changes(old: Ints, new: Ints) -> Ints:
    """What happened to each key, as a position in CHANGES."""
    cases = [old == ABSENT, new == ABSENT, (old == UNLABELLED) | (new == UNLABELLED), old != new]
    return np.select(cases, list(map(CHANGES.index, ["joined", "left", "unlabelled", "moved"])))
