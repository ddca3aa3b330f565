"""HDBSCAN's condensed tree as icicles: each cluster narrows as it sheds rows, until it splits.

The selected clusters are in their colours. A large tree is drawn without its smallest clusters, so
the picture costs one pass over the rows.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints
from clusterctl.core.hdbscan.model import Hdbscan
from clusterctl.core.hdbscan.trees import children, contract, owners, sums_under
from clusterctl.plots.canvas import GREY, colors, new_axes, plain_ticks
from clusterctl.plots.legend import MOST_IN_LEGEND, cluster_legend
from clusterctl.plots.scatter import MOST_NUMBERED, number_clusters

MOST_SELECTED = 150
MOST_LEAVES = 60
MOST_DRAWN = 450
STEPS = 400  # levels at which the widths are measured
GAP = 0.5  # between all the icicles together, as a share of the rows


def condensed_tree(model: Hdbscan, *, unit: str = "", title: str = "") -> Figure:
    """The tree with the root on top, and distance falling down a log axis."""
    tree = model.tree
    nodes, parent, home = contract(tree.parent, _worth_drawing(model))
    numbers = np.append(model.clusters, NOISE)[owners(tree.parent, model.selected)][nodes]
    selected = np.isin(nodes, model.selected)
    low, high = model.levels.min() / 1.1, max(model.levels.max(), tree.bottom[0]) * 1.2
    grid = np.geomspace(low, high, STEPS)
    tops, bottoms = np.minimum(tree.top[nodes], high), tree.bottom[nodes]
    centres, widths = _centres(parent, tree.size[nodes]), _widths(model, nodes, home, grid)

    figure, axes = new_axes(title, (9.0, 5.6))
    shapes = [_icicle(grid, *each) for each in zip(centres, bottoms, tops, widths, strict=True)]
    paints = np.where(selected[:, None], colors(numbers), 0.45 * colors(numbers) + 0.55)
    axes.add_collection(PolyCollection(shapes, fc=paints, ec=colors(numbers), linewidth=0.6))
    axes.hlines(tops[1:], centres[1:], centres[parent[1:]], color=GREY, linewidth=0.8, zorder=0)
    _frame(axes, low, high, unit)
    largest = np.argsort(-tree.size[nodes] * selected, kind="stable")[: selected.sum()]
    marked = largest[:MOST_IN_LEGEND] if len(largest) > MOST_NUMBERED else largest
    middles = np.column_stack([centres, np.sqrt(tops * bottoms)])
    number_clusters(axes, numbers[marked], middles[marked])
    cluster_legend(axes, *model.label_sizes())
    hidden = len(tree.parent) - len(nodes)
    more = f"; {hidden:,} small branches are not drawn" if hidden else ""
    axes.set_title(f"Width is rows; the selected clusters are in full colour{more}")
    return figure


def _icicle(grid: Floats, centre: float, bottom: float, top: float, widths: Floats) -> Floats:
    """m × 2 points around one cluster, which has these widths at the levels of the grid."""
    first, last = np.searchsorted(grid, [bottom, top])
    heights = np.append(bottom, np.minimum(grid[first : last + 1], top))
    half = np.append(widths[first], widths[first : last + 1]) / 2
    return np.column_stack([centre + np.r_[half, -half[::-1]], np.r_[heights, heights[::-1]]])


def _widths(model: Hdbscan, nodes: Ints, home: Ints, grid: Floats) -> Floats:
    """The rows that each drawn cluster holds at each level of the grid."""
    tree = model.tree
    own, kids = np.isin(model.nodes, nodes), np.flatnonzero(np.isin(tree.parent, nodes))[1:]
    leaving = home[np.concatenate([model.nodes[own], tree.parent[kids]])]
    levels = np.concatenate([model.levels[own], tree.top[kids]])
    weights = np.concatenate([model.weights[own], tree.size[kids]])
    cells = leaving * STEPS + np.searchsorted(grid, levels)
    return np.bincount(cells, weights, len(nodes) * STEPS).reshape(-1, STEPS).cumsum(axis=1)


def _worth_drawing(model: Hdbscan) -> Bools:
    """The largest selected clusters and leaves with their ancestors, as far as there is room."""
    tree = model.tree
    wanted = np.zeros(len(tree.parent), np.bool_)
    for nodes, most in ((model.selected, MOST_SELECTED), (tree.leaves, MOST_LEAVES)):
        wanted[nodes[np.argsort(-tree.size[nodes], kind="stable")[:most]]] = True
    nodes = np.flatnonzero(sums_under(tree.parent, wanted))
    return np.isin(np.arange(len(wanted)), nodes[:MOST_DRAWN])  # the highest come first


def _centres(parent: Ints, sizes: Floats) -> Floats:
    """The middle of each cluster. Each has room for its own rows, and for its children's room."""
    is_leaf = children(parent) == 0
    room, within = sizes + is_leaf * GAP * sizes[0] / is_leaf.sum(), np.zeros(len(sizes))
    for node in range(len(parent) - 1, 0, -1):
        room[node] = max(room[node], within[node])
        within[parent[node]] += room[node]
    centres, used = np.zeros(len(sizes)), np.zeros(len(sizes))
    for node in range(1, len(parent)):
        above = parent[node]
        centres[node] = centres[above] - within[above] / 2 + used[above] + room[node] / 2
        used[above] += room[node]
    return centres


def _frame(axes: Axes, low: float, high: float, unit: str) -> None:
    axes.autoscale(axis="x")
    axes.set(
        yscale="log", ylim=(low, high), xticks=[], ylabel=f"Mutual reachability distance{unit}"
    )
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1e4 * low else (1,)))
    plain_ticks(axes.yaxis)
    axes.spines["bottom"].set_visible(False)
    axes.grid(axis="y")
