"""Leiden clustering, from rows to a model. All but the neighbours takes linear time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats, Ints, as_weights
from clusterctl.core.graph.communities import LARGE, Communities
from clusterctl.core.graph.graph import Graph
from clusterctl.core.graph.merging import exactly
from clusterctl.core.graph.model import Leiden
from clusterctl.core.graph.neighbours import nearest_neighbours
from clusterctl.core.graph.prototypes import group_means, prototypes
from clusterctl.core.graph.resolution import Sweep, finest_resolution
from clusterctl.core.graph.rows import Table, as_table, fingerprints
from clusterctl.core.model import numbers_by_size
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import DataError, FitError
from clusterctl.settings.methods.leiden import LeidenSettings

MOST_PROTOTYPES = 2000


class Alternative(NamedTuple):
    """Another resolution that the evidence supports."""

    resolution: float
    k: int  # on a large table, about
    stability: float


class Choice(NamedTuple):
    """The evidence for a resolution that chose itself, and the next best on either side."""

    stability: float
    like_noise: bool  # rows without any groups have as much evidence
    coarser: Alternative | None
    finer: Alternative | None


@dataclass(frozen=True, eq=False)
class LeidenFit:
    """The model, the n rows' clusters, and the graph in which they were found."""

    model: Leiden
    labels: Ints
    strengths: Floats  # the share of each row's edges that stay in its cluster
    graph: Graph
    nodes: Ints  # each row's node in the graph; -1 if it has no weight
    recall: float  # of the neighbours: 1 if they are exact
    modularity: float  # at resolution 1
    settings: LeidenSettings  # with what was chosen filled in, so that they repeat the fit
    choice: Choice | None  # unless a resolution or k was given


class _Points(NamedTuple):
    """The m distinct rows of positive weight, in the order of their fingerprints."""

    table: Table
    metric: Metric
    rows: Ints
    fingerprints: Ints
    nodes: Ints

    def centres(self, groups: Ints) -> Floats:
        return group_means(self.table, self.rows, groups.take(self.nodes), self.metric)


def fit_leiden(
    data: ArrayLike,
    settings: LeidenSettings = LeidenSettings(),
    *,
    weights: ArrayLike | None = None,
    progress: Progress = silent,
) -> LeidenFit:
    """Cluster n × d rows, of single or double precision. A row of weight w counts as w copies."""
    settings = replace(settings.settled(), metric=settings.metric or "euclidean")
    metric = Metric.of(settings)
    table = as_table(data, metric)
    if not len(table):
        raise DataError("there are no rows to cluster")
    counts = as_weights(weights, len(table))
    used = np.flatnonzero(counts)
    known, first, copies = np.unique(
        fingerprints(table).take(used), return_index=True, return_inverse=True
    )
    found = nearest_neighbours(table, used.take(first), settings, progress)
    points = _Points(table, metric, used.take(first), known, found.nodes)
    nodes = np.full(len(table), -1)
    nodes[used] = found.nodes.take(copies)
    masses = np.bincount(nodes[used], counts[used]).astype(np.float64)
    graph = found.graph(masses)

    progress("finding communities", 0, None)
    communities = Communities.of(graph, settings.seed)
    clusters, resolution, choice = _cluster(communities, points, settings)
    model, numbers = _model(communities, points, clusters, masses)
    labels = numbers.take(clusters).take(nodes)
    strengths = (1 - graph.cuts(clusters) / graph.degrees).clip(0).take(nodes)
    labels[nodes < 0], strengths[nodes < 0] = model.predict(table[nodes < 0]), 0.0
    return LeidenFit(
        model=model,
        labels=labels,
        strengths=strengths,
        graph=graph,
        nodes=nodes,
        recall=found.recall,
        modularity=graph.modularity(clusters),
        settings=replace(settings, resolution=resolution),
        choice=choice,
    )


def _cluster(
    communities: Communities, points: _Points, settings: LeidenSettings
) -> tuple[Ints, float | None, Choice | None]:
    """Each node's cluster, the resolution unless k was given, and any evidence for it."""
    size = communities.graph.size
    if settings.resolution:
        return communities.at(settings.resolution), settings.resolution, None
    if size < (settings.k or 1):
        raise FitError(f"-k {settings.k} is more than the distinct rows ({size:,}): lower it")
    sweep = Sweep.of(communities.smaller, size, settings.seed)
    if settings.k:
        return exactly(settings.k, communities, sweep, points.centres), None, None
    resolution = float(sweep.resolutions[sweep.chosen])
    clusters = communities.at(resolution)

    def alternative(level: int | None) -> Alternative | None:
        if level is None:
            return None
        other = float(sweep.resolutions[level])
        k = round(sweep.counts[level]) if size > LARGE else int(communities.at(other).max() + 1)
        differs = k not in (1, clusters.max() + 1)
        return Alternative(other, k, float(sweep.stabilities[level])) if differs else None

    stability = float(sweep.stabilities[sweep.chosen])
    coarser, finer = map(alternative, sweep.alternatives)
    return clusters, resolution, Choice(stability, sweep.like_noise, coarser, finer)


def _model(
    communities: Communities, points: _Points, clusters: Ints, masses: Floats
) -> tuple[Leiden, Ints]:
    """The model, and each cluster's number: the heaviest first, and ties by their prototypes."""
    finest = finest_resolution(len(clusters))
    homes = communities.within(clusters, finest, MOST_PROTOTYPES).take(points.nodes)
    middles = prototypes(points.table, points.rows, homes, points.metric)
    owners = np.empty(len(middles), np.int64)
    owners[homes] = clusters.take(points.nodes)
    least = np.full((owners.max() + 1, 1), np.inf)
    np.minimum.at(least, owners, middles[:, :1])
    numbers = numbers_by_size(np.bincount(clusters, masses), least)
    model = Leiden(
        clusters=np.arange(len(numbers)),
        metric=points.metric,
        prototypes=middles,
        groups=numbers.take(owners),
        fingerprints=points.fingerprints,
        homes=homes,
    )
    return model, numbers
