"""Fitted Leiden clusters, which label new rows without holding the old ones.

Each cluster is covered by prototypes, the means of its small communities, and a new row takes the
cluster of the nearest: O(p d) for p prototypes, of which there are a few thousand at most. A
training row is known by its fingerprint, and keeps the cluster that the graph gave it.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Columns, Floats, Ints, as_rows
from clusterctl.core.graph.rows import Table, as_table, fingerprints
from clusterctl.core.model import Model
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.threads import over_ranges
from clusterctl.errors import DataError
from clusterctl.text import counted

NEW = -1


@dataclass(frozen=True, kw_only=True, eq=False)
class Leiden(Model):
    """Prototypes of the clusters, and which of them each training row went into."""

    kind: ClassVar[str] = "leiden"
    score_name: ClassVar[str] = "_distance"

    metric: Metric
    prototypes: Floats  # p × d, scaled
    groups: Ints  # p: each one's cluster, as a position in `clusters`
    fingerprints: Ints  # m, ascending: of the distinct training rows
    homes: Ints  # m: each one's prototype

    def __post_init__(self) -> None:
        if self.prototypes.ndim != 2 or not self.prototypes.size:
            raise DataError("a leiden model needs its prototypes")
        super().__post_init__()
        as_rows(self.prototypes)
        known, count = self.fingerprints, len(self.prototypes)
        if known.ndim != 1 or not len(known) or (known[1:] <= known[:-1]).any():
            raise DataError("a leiden model's fingerprints must ascend")
        k = len(self.clusters)
        self._check_arrays(groups=(count, 0, k - 1), homes=(len(known), 0, count - 1))

    @property
    def width(self) -> int:
        return int(self.prototypes.shape[1])

    def in_words(self) -> str:
        return (
            f"Leiden with {counted(len(self.clusters), 'cluster')}, by {self.metric.name} distance"
            f" among {len(self.fingerprints):,} distinct rows."
        )

    def per_cluster(self) -> Columns:
        """How many prototypes stand for each cluster."""
        return {"prototypes": np.bincount(self.groups, minlength=len(self.clusters))}

    def predict(self, rows: ArrayLike) -> Ints:
        scaled, homes = self._recognise(rows)
        new = homes == NEW
        homes[new] = self._nearest(scaled[new], homes[new])[0]
        return self.labels_at(homes)

    def assess(self, rows: ArrayLike) -> tuple[Ints, Floats]:
        """The score is the distance to the nearest prototype."""
        scaled, homes = self._recognise(rows)
        nearest, distances = self._nearest(scaled, homes)
        return self.labels_at(np.where(homes == NEW, nearest, homes)), distances

    def renumbered(self, numbers: Ints) -> Self:
        order = np.argsort(numbers)
        return replace(self, clusters=numbers[order], groups=np.argsort(order)[self.groups])

    def labels_at(self, homes: Ints) -> Ints:
        """The cluster numbers of these prototypes."""
        return self.clusters.take(self.groups).take(homes)

    def _recognise(self, rows: ArrayLike) -> tuple[Table, Ints]:
        """The scaled rows, and the prototype of each that is a training row."""
        scaled = as_table(self.scaling.apply(as_rows(rows, width=self.width)), self.metric)
        codes = fingerprints(scaled)
        places = self.fingerprints.searchsorted(codes).clip(max=len(self.homes) - 1)
        return scaled, np.where(self.fingerprints[places] == codes, self.homes[places], NEW)

    def _nearest(self, rows: Table, homes: Ints) -> tuple[Ints, Floats]:
        """A training row is measured as if left out of its prototype, to compare with new ones."""
        nearest, distances = np.empty(len(rows), np.int64), np.empty(len(rows))
        sizes = np.bincount(self.homes, minlength=len(self.prototypes))
        stretch = (sizes / (sizes - 1).clip(1)) ** (2 if self.metric.name == "cosine" else 1)

        def measure(start: int, stop: int) -> None:
            table = self.metric.between(rows[start:stop].astype(np.float64), self.prototypes)
            known = np.flatnonzero(homes[start:stop] != NEW)
            own = homes[start:stop][known]
            alone = (sizes[own] == 1) & (len(sizes) > 1)
            table[known, own] = np.where(alone, np.inf, table[known, own] * stretch[own])
            nearest[start:stop], distances[start:stop] = table.argmin(axis=1), table.min(axis=1)

        over_ranges(measure, len(rows), 1024)
        return nearest, distances
