"""A map of a wide table, on which near rows lie together and each cluster has a place of its own.

No flat projection can keep a hundred clusters apart, so the map is a layout of the neighbour graph
of a sample. Its directions mean nothing, and it has no axes.
"""

import numpy as np
from matplotlib.figure import Figure

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.graph.layout import lay_out
from clusterctl.core.graph.neighbours import nearest_neighbours
from clusterctl.core.graph.prototypes import group_means
from clusterctl.core.graph.rows import Table
from clusterctl.core.progress import silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.plots.canvas import PALETTE, colors, new_axes
from clusterctl.plots.legend import MOST_IN_LEGEND, cluster_legend
from clusterctl.plots.scatter import FEWEST_OF_A_CLUSTER, write_number
from clusterctl.settings.methods.leiden import LeidenSettings

SIZE = (10.0, 8.0)
MOST_DOTS = 10_000
MOST_NUMBERED = 250


def cluster_map(table: Table, labels: Ints, settings: LeidenSettings, *, title: str = "") -> Figure:
    """n × d rows coloured by n labels, placed by their neighbours under these settings."""
    numbers, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    rows = _sample(groups, sizes)
    groups = groups[rows]
    places = _places(table, rows, groups, settings)

    figure, axes = new_axes(title, SIZE)
    area = float(np.clip(500 / len(rows) ** 0.5, 4, 36))
    x, y = places.T
    axes.scatter(x, y, s=area, c=colors(labels[rows]), linewidths=0, rasterized=True)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    sample = f"A sample of {len(rows):,} of the " if len(rows) < len(labels) else ""
    axes.set_title(f"{sample}{len(labels):,} rows. Clusters are drawn apart: gaps are not to scale")
    largest = np.argsort(-sizes, kind="stable")
    for group in largest[numbers[largest] != NOISE][:MOST_NUMBERED]:
        own = places[groups == group]
        middle = own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        write_number(axes, numbers[group], middle, size=9 if len(numbers) <= len(PALETTE) else 6)
    if len(numbers) <= 2 * MOST_IN_LEGEND:
        cluster_legend(axes, numbers, sizes)
    return figure


def _sample(groups: Ints, sizes: Ints) -> Ints:
    """Shuffled rows, among which every group appears."""
    order = np.random.default_rng(0).permutation(len(groups))
    by_group = np.argsort(groups[order], kind="stable")
    ranks = np.empty(len(order), np.int64)
    ranks[by_group] = np.arange(len(order)) - (sizes.cumsum() - sizes).repeat(sizes)
    fewest = np.clip(MOST_DOTS // len(sizes), 1, FEWEST_OF_A_CLUSTER)
    quotas = np.maximum(sizes * MOST_DOTS / len(order), fewest)
    return order.compress(ranks < quotas[groups[order]])


def _places(table: Table, rows: Ints, groups: Ints, settings: LeidenSettings) -> Floats:
    found = nearest_neighbours(table, rows, settings, silent)
    clusters = np.empty(len(found.points), np.int64)
    clusters[found.nodes] = groups
    centres = group_means(table, rows, groups, Metric.of(settings))
    return lay_out(found.graph(np.ones(len(clusters))), clusters, centres)[found.nodes]
