"""The spanning tree over the rows: edges within a cluster in its colour, and the others in grey."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from clusterctl.core.arrays import NOISE
from clusterctl.core.hdbscan.model import Hdbscan
from clusterctl.core.spatial.links import Links
from clusterctl.plots.canvas import INK, colors, new_axes
from clusterctl.plots.legend import cluster_legend, key
from clusterctl.plots.plane import Names, Plane
from clusterctl.plots.scatter import Dots, inside

MOST_EDGES = 30_000


def spanning_tree(model: Hdbscan, edges: Links, names: Names, *, title: str = "") -> Figure:
    """The ascending edges between the model's rows. Of a large tree, the longest are drawn."""
    rows, labels = model.scaling.undo(model.rows), np.append(model.clusters, NOISE)[model.groups]
    plane = Plane.of(rows, names, labels, geographic=model.metric.name == "haversine")
    figure, axes = new_axes(title, plane.size)
    dots = Dots.of(plane, rows, labels)
    dots.frame(axes)
    dots.draw(axes, dots.colors, scale=0.35)

    first, second, length = edges.take(np.arange(len(edges.height))[-MOST_EDGES:])
    points = inside(axes, plane.scattered(rows))
    segments = np.stack([points[first], points[second]], axis=1)
    within = np.where(labels[first] == labels[second], labels[first], NOISE)
    # Without these edges, no two clusters would be connected.
    bridges = np.isin(length, model.tree.top[model.selected])
    bridges &= length >= np.append(model.tree.top[model.selected], 0)[model.groups[first]]
    paints = np.where(bridges[:, None], to_rgb(INK), colors(within))
    # An edge over the date line would be drawn right across the map.
    shown = ~(plane.geographic & (np.abs(points[first, 0] - points[second, 0]) > 180))
    widths = np.where(bridges, 1.3, 0.6)[shown]
    lines = LineCollection(list(segments[shown]), colors=paints[shown], linewidths=widths)
    axes.add_collection(lines, autolim=False).set_rasterized(len(length) > 2000)

    longest = f"; the {MOST_EDGES:,} longest edges" if len(length) < len(edges.height) else ""
    axes.set_title(axes.get_title("left").replace(" rows", " distinct rows") + longest)
    extra = [key("where a cluster\nparts from the rest", "-", color=INK, linewidth=1.3)]
    cluster_legend(axes, *model.label_sizes(), extra=extra)
    return figure
