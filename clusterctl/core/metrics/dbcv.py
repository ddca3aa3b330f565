"""Density-based clustering validation (Moulavi, Jaskowiak, Campello, Zimek and Sander 2014).

A cluster is good if the widest gap inside it is narrower than the narrowest gap to another. Gaps
are mutual reachabilities, measured between the inner points of each cluster's spanning tree, so the
index suits any shape. A point's core distance takes in its whole cluster, which costs O(d m²) for m
points; memory is linear. Large tables are sampled as they are for the silhouette.
"""

import math
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats, as_weights
from clusterctl.core.metrics.groups import Groups
from clusterctl.core.metrics.interior import Interior, interior_of
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.boruvka import Forest, boruvka_round
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import build_tree, by_lane
from clusterctl.core.threads import in_parallel, thread_count
from clusterctl.errors import FitError


def dbcv(
    rows: ArrayLike,
    labels: ArrayLike,
    metric: Metric = Metric(),
    *,
    weights: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> float:
    """From -1 to 1, and higher is better. Noise, and a row alone in its cluster, count as 0."""
    whole = Groups.of(rows, labels, weights)
    groups = whole.measured(seed)
    spans, counts = groups.spans, np.diff(groups.edges)
    clusters = np.flatnonzero((counts > 1) | (groups.sizes > 1))
    if len(clusters) < 2:
        raise FitError("it needs at least 2 clusters of more than one row")

    def interior(cluster: int) -> Interior:
        index = Index.of(groups.rows[spans[cluster]], metric, groups.weights[spans[cluster]])
        return interior_of(index, groups.rows.shape[1])

    # A thread takes a cluster whole, unless that is much over its share of the work.
    order, work = clusters[np.argsort(-counts[clusters])].tolist(), np.square(counts)
    shared = int((work[clusters] * thread_count() > 1.5 * work.sum()).sum())
    results = chain(map(interior, order[:shared]), in_parallel(interior, order[shared:]))
    found = {}
    for cluster, result in zip(order, results, strict=True):
        found[cluster] = result
        progress("DBCV", len(found), len(order))
    interiors = [found[cluster] for cluster in clusters.tolist()]
    inside = np.array([each.sparseness for each in interiors])
    apart = _separations(interiors, metric)
    widest = np.maximum(inside, apart)
    validity = (apart - inside) / np.where(widest > 0, widest, 1.0)
    return float(validity @ whole.sizes[clusters] / as_weights(weights, np.size(labels)).sum())


def _separations(interiors: list[Interior], metric: Metric) -> Floats:
    """The least reach from each interior to any other: one round of Borůvka's algorithm."""
    tree, order = build_tree(np.concatenate([each.points for each in interiors]))
    owners = np.repeat(np.arange(len(interiors)), [len(each.core) for each in interiors])[order]
    core = np.concatenate([each.core for each in interiors])[order]
    forest = Forest.of(tree, by_lane(core, np.inf))
    forest.roots[: len(order)] = owners
    boruvka_round(tree, forest, metric.form.power, lambda _: None)
    found, least = np.flatnonzero(forest.partners >= 0), np.full(len(interiors), math.inf)
    np.minimum.at(least, owners[found], forest.floors[found])
    return metric.restore(least)
