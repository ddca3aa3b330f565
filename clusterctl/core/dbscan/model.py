"""A fitted DBSCAN: its core rows, which label any other row."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Floats, Ints, as_rows
from clusterctl.core.model import Model, renumber
from clusterctl.core.preparation.discrete import check_divisors
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.nearest import nearest
from clusterctl.errors import DataError
from clusterctl.text import counted


@dataclass(frozen=True, kw_only=True, eq=False)
class Dbscan(Model):
    """The distinct core rows of a fit, and their clusters."""

    kind = "dbscan"

    metric: Metric
    eps: float  # between scaled rows; in kilometres for haversine
    assign_noise: bool
    dimensions: int
    core_rows: Floats  # m × d, scaled: undoing that would round them, and break ties
    core_labels: Ints  # m
    divisors: Floats = field(default_factory=lambda: np.ones(1))  # see `close_steps`

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.eps < math.inf:
            raise DataError("eps must be a finite number, 0 or more")
        if self.core_labels.ndim != 1 or len(self.core_labels) != len(self.core_rows):
            raise DataError("each core row needs one label")
        if len(self.core_rows):
            as_rows(self.core_rows, width=self.dimensions)
        if self.metric.window and self.dimensions < 2:
            raise DataError("a time window needs a column of places and one of time")
        check_divisors(self.divisors, self.width)
        if not np.isin(self.core_labels, self.clusters).all():
            raise DataError("every core row's label must be one of the clusters")

    @property
    def width(self) -> int:
        return self.dimensions

    def predict(self, rows: ArrayLike) -> Ints:
        scaled = self.scaling.apply(as_rows(rows, width=self.width)) / self.divisors
        if not len(self.core_rows):
            return np.full(len(scaled), NOISE)
        index, labels = self._cores
        return labels[nearest(index, scaled, math.inf if self.assign_noise else self.eps)[0]]

    def renumbered(self, numbers: Ints) -> Self:
        labels = renumber(self.core_labels, self.clusters, numbers)
        return replace(self, clusters=np.sort(numbers), core_labels=labels)

    def in_words(self) -> str:
        count, unit = len(self.clusters), " km" if self.metric.name == "haversine" else ""
        timed = ", within a time window" if self.metric.window else ""
        return (
            f"DBSCAN with {counted(count, 'cluster')}, at eps"
            f" {self.eps:.10g}{unit} by {self.metric.name} distance{timed}."
        )

    @cached_property
    def _cores(self) -> tuple[Index, Ints]:
        """The index, and its points' labels followed by that of no point."""
        index = Index.of(as_rows(self.core_rows) / self.divisors, self.metric)
        return index, np.append(self.core_labels[index.first], NOISE)
