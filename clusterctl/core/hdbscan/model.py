"""A fitted HDBSCAN, which places new rows in the condensed tree without changing it.

A row hangs from its nearest training row, at that row's level or at its own core distance,
whichever is higher. A training row therefore lands exactly where the fit put it. The model holds
the distinct training rows, and a prediction costs two searches among them.
"""

import math
import sys
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Bools, Columns, Floats, Ints, as_rows
from clusterctl.core.hdbscan.levels import CondensedTree
from clusterctl.core.hierarchy.groups import smallest_rows
from clusterctl.core.jit.lanes import bare
from clusterctl.core.model import Model
from clusterctl.core.preparation.discrete import check_divisors
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.links import gathered
from clusterctl.core.spatial.nearest import nearest
from clusterctl.core.spatial.neighbours import core_distances
from clusterctl.errors import DataError
from clusterctl.text import counted

SHARPNESS = 4  # the power of distance at which the odds of membership fall


class Places(NamedTuple):
    """Where n rows hang in the condensed tree."""

    nodes: Ints  # the last cluster of the tree that holds each
    levels: Floats  # the distance at which it leaves that one
    groups: Ints  # its selected cluster, as a position in `clusters`, or -1
    inside: Bools  # false for noise, even if it has been assigned a cluster


@dataclass(frozen=True, kw_only=True, eq=False)
class Hdbscan(Model):
    """The condensed tree, its selected clusters, and the training rows that hang in it."""

    kind: ClassVar[str] = "hdbscan"
    score_name: ClassVar[str] = "_outlier_score"

    metric: Metric
    min_samples: int
    assign_noise: bool
    tree: CondensedTree
    selected: Ints  # k: each cluster's node in the tree
    reach: Floats  # k: the core distance beyond which a new row is not in it
    rows: Floats  # m × d, scaled: undoing that would round them, and lose the exact matches
    weights: Floats  # m
    nodes: Ints  # m, with the next three: the training rows' `Places`
    levels: Floats
    groups: Ints
    inside: Bools
    divisors: Floats = field(default_factory=lambda: np.ones(1))  # see `close_steps`

    def __post_init__(self) -> None:
        if self.rows.ndim != 2 or not self.rows.size:
            raise DataError("an hdbscan model needs its training rows")
        super().__post_init__()
        count, k, nodes = len(self.rows), len(self.clusters), len(self.tree.parent)
        self._check_arrays(
            selected=(k, 0, nodes - 1),
            reach=(k, sys.float_info.min, np.inf),
            weights=(count, math.ulp(0), np.inf),
            nodes=(count, 0, nodes - 1),
            levels=(count, sys.float_info.min, np.inf),
            groups=(count, NOISE, k - 1),
            inside=(count, False, k > 0),
        )
        check_divisors(self.divisors, self.width)
        if self.min_samples < 1:
            raise DataError("an hdbscan model's min_samples must be at least 1")

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    def in_words(self) -> str:
        k = len(self.clusters)
        return (
            f"HDBSCAN with {counted(k, 'cluster')}, by {self.metric.name} distance"
            f" among {len(self.rows):,} distinct rows."
        )

    def per_cluster(self) -> Columns:
        """The distance at which each cluster parts from the rest, and a row at its densest."""
        densest = np.append(self.tree.densest[self.selected], 0).take(self.groups)
        peaks = np.flatnonzero(self.levels <= densest)
        rows = smallest_rows(self.rows[peaks], self.groups[peaks], len(self.clusters))
        apart = {} if 0 in self.selected else {"apart at": self.tree.top[self.selected]}
        peak = {} if self.metric.name == "precomputed" else {"peak": self.scaling.undo(rows)}
        return apart | peak

    def label_sizes(self) -> tuple[Ints, Floats]:
        """The labels of the training rows, and the weight that has each."""
        sizes = np.bincount(self.groups + 1, self.weights, len(self.clusters) + 1)
        return np.append(NOISE, self.clusters)[sizes > 0], sizes[sizes > 0].astype(np.float64)

    def predict(self, rows: ArrayLike) -> Ints:
        return self.labels_at(self.place(rows))

    def assess(self, rows: ArrayLike) -> tuple[Ints, Floats]:
        """The score is GLOSH: from 0 at a peak of density, towards 1 far from any."""
        places = self.place(rows)
        return self.labels_at(places), self.outlier_scores_at(places)

    def proba(self, rows: ArrayLike) -> Floats:
        """Shares that peak at the label: only a row's own cluster has better odds than noise."""
        places, k = self.place(rows), len(self.clusters)
        tree, odds = self.tree, np.ones((len(places.nodes), k + 1))
        edges, meets = np.minimum(tree.top[self.selected], self.reach), np.empty(len(tree.size))
        _odds_of_others(tree.parent, tree.bottom, self.selected, edges, places, meets, odds)
        labelled = np.flatnonzero(places.groups != NOISE)
        own = places.groups[labelled]
        depth = np.minimum(self.reach[own] / places.levels[labelled], 1e9)
        odds[labelled, own] = 1 + depth**SHARPNESS
        odds[labelled, k] = not self.assign_noise
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def renumbered(self, numbers: Ints) -> Self:
        order = np.argsort(numbers)
        groups = np.append(np.argsort(order), NOISE)[self.groups]
        selected, reach = self.selected[order], self.reach[order]
        return replace(self, clusters=numbers[order], selected=selected, reach=reach, groups=groups)

    def place(self, rows: ArrayLike) -> Places:
        """Hang n × d rows in the tree."""
        rows = self.scaling.apply(as_rows(rows, width=self.width)) / self.divisors
        points, distances = nearest(self._index, rows)
        known = self.places_of(self._index.first[points])
        core, new = np.zeros(len(rows)), distances > 0
        core[new] = core_distances(self._index, self.min_samples, rows[new])
        inside = known.inside & (core <= np.append(self.reach, 0)[known.groups])
        groups = np.where(inside | self.assign_noise, known.groups, NOISE)
        return Places(known.nodes, np.maximum(known.levels, core), groups, inside)

    def places_of(self, positions: Ints) -> Places:
        """Where the training rows at these positions hang."""
        fields = self.nodes, self.levels, self.groups, self.inside
        return Places._make(gathered(fields, positions))

    def labels_at(self, places: Places) -> Ints:
        """Each row's cluster number, or -1."""
        return np.append(self.clusters, NOISE).take(places.groups)

    def strengths_at(self, places: Places) -> Floats:
        """From 1, for a row that lasts as long as its cluster, down to 0 for noise."""
        bottoms = np.append(self.tree.bottom[self.selected], 0).take(places.groups)
        return np.minimum(bottoms / places.levels, places.inside)  # type: ignore[no-any-return]

    def outlier_scores_at(self, places: Places) -> Floats:
        """1 less each row's density as a share of the highest in its cluster (Campello 2015)."""
        return 1 - self.tree.densest.take(places.nodes) / places.levels

    @cached_property
    def _index(self) -> Index:
        return Index.of(self.rows / self.divisors, self.metric, self.weights)


@bare
def _odds_of_others(
    parent: Ints, bottom: Floats, selected: Ints, edges: Floats, places: Places,
    meets: Floats, odds: Floats,
) -> None:  # fmt: skip
    """The way from a row to a cluster leads up to the row's level, and over where they meet."""
    for row, level in enumerate(places.levels):
        for node in range(len(meets)):
            meets[node] = 0.0
        meets[0], ancestor = bottom[0], places.nodes[row]
        while ancestor:
            meets[ancestor], ancestor = bottom[ancestor], parent[ancestor]
        for node in range(len(meets)):
            meets[node] = meets[node] or meets[parent[node]]
        for column, node in enumerate(selected):
            odds[row, column] = (edges[column] / (level + max(level, meets[node]))) ** SHARPNESS
