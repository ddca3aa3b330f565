"""A dendrogram on its side, so that names can be read.

A large tree is drawn down to a few dozen branches, each marked with its number of rows, so the
picture costs little more than one pass over the merges.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.hierarchy.fit import DendrogramFit
from clusterctl.core.hierarchy.merges import Merges
from clusterctl.plots.canvas import INK, MUTED, color, new_axes, plain
from clusterctl.plots.legend import cluster_legend, key
from clusterctl.text import counted

MOST_NAMED = 300  # leaves that are all drawn if they have names
MOST_NUMBERED = 80  # and if they have only numbers
BRANCHES = 45  # of a larger tree, unless its cut needs more
LINE = 0.135  # inches for each leaf


def dendrogram(
    fit: DendrogramFit, names: NDArray[Any], *, unit: str = "", title: str = ""
) -> Figure:
    """The tree and its cut. `names` are the n rows' numbers, or their names as objects."""
    merges, named = fit.merges, names.dtype == object
    count = merges.leaves
    if count > (MOST_NAMED if named else MOST_NUMBERED):
        k = 1 if fit.labels is None else fit.labels.max() + 1
        count = int(min(max(BRANCHES, k), MOST_NAMED, count))
    tips = _in_order(merges, count)
    tops = merges.tops(np.arange(merges.leaves - 1) < merges.leaves - count)[: merges.leaves]
    _, firsts, inverse, sizes = np.unique(
        tops, return_index=True, return_inverse=True, return_counts=True
    )
    position = np.searchsorted(np.sort(tips), tips)
    clusters = _shared_labels(fit.labels, inverse, firsts)[position]

    figure, axes = new_axes(title, (8.0, max(1.4 + LINE * count, 3.6)))
    _draw_branches(axes, merges, tips, clusters)
    beside = axes.get_yaxis_transform()
    for row, at in enumerate(position):  # as text, since hundreds of ticks take seconds
        words = _tip(names[firsts[at]], sizes[at], named)
        axes.text(-0.008, row, words, transform=beside, ha="right", va="center", size=7.5)
    axes.set(ylim=(count - 0.3, -0.7), yticks=[], xlabel=f"Height{unit}")
    axes.set_xlim(0, 1.03 * max(merges.height.max(initial=0), fit.height or 0) or 1)
    axes.tick_params(axis="x", labeltop=count > MOST_NUMBERED)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    whole = counted(merges.leaves, "row")
    axes.set_title(whole if count == merges.leaves else f"The top {count} branches of {whole}")
    if fit.labels is not None and fit.height is not None:
        axes.axvline(fit.height, color=INK, linestyle="--", linewidth=1)
        cut = key(f"cut at {fit.height:.4g}", "--", color=INK, linewidth=1)
        cluster_legend(axes, *np.unique(fit.labels, return_counts=True), extra=[cut])
    return figure


def _in_order(merges: Merges, count: int) -> Ints:
    """The `count` nodes that the last merges join, in an order in which no branches cross."""
    leaves, tips = merges.leaves, []
    waiting = [2 * leaves - 2]
    while waiting:
        node = waiting.pop()
        if node < 2 * leaves - count:
            tips.append(node)
        else:
            waiting += [merges.right[node - leaves], merges.left[node - leaves]]
    return np.array(tips)


def _shared_labels(labels: Ints | None, branches: Ints, firsts: Ints) -> Ints:
    """The cluster of each branch, or -1 if its rows have none in common."""
    if labels is None:
        return np.full(len(firsts), NOISE)
    mixed = np.bincount(branches, labels != labels[firsts][branches]) > 0
    return np.where(mixed, NOISE, labels[firsts])


def _draw_branches(axes: Axes, merges: Merges, tips: Ints, clusters: Ints) -> None:
    leaves = merges.leaves
    heights: Floats = np.concatenate([np.zeros(leaves), merges.height])
    row = {int(tip): float(at) for at, tip in enumerate(tips)}
    cluster = dict(zip(row, clusters, strict=True))
    lines, paints = [], []
    for node in range(2 * leaves - len(tips), 2 * leaves - 1):
        pair = merges.left[node - leaves], merges.right[node - leaves]
        row[node] = (row[pair[0]] + row[pair[1]]) / 2
        cluster[node] = cluster[pair[0]] if cluster[pair[0]] == cluster[pair[1]] else NOISE
        lines.append([(heights[node], row[child]) for child in pair])
        lines += [[(heights[child], row[child]), (heights[node], row[child])] for child in pair]
        paints += [_paint(cluster[each]) for each in (node, *pair)]
    axes.add_collection(LineCollection(lines, colors=paints, linewidths=1.2, capstyle="projecting"))
    cut = tips[tips >= leaves]  # a wedge stands for the merges that are not drawn
    wedges = [[(0, row[tip] - 0.4), (heights[tip], row[tip]), (0, row[tip] + 0.4)] for tip in cut]
    paints = [_paint(cluster[tip]) for tip in cut]
    axes.add_collection(PolyCollection(wedges, facecolors=paints, edgecolors="face", alpha=0.5))


def _paint(cluster: int) -> str:
    return MUTED if cluster == NOISE else color(cluster)


def _tip(name: Any, size: int, named: bool) -> str:
    if size == 1:
        return plain(name, 32) if named else f"row {name:,}"
    return f"{plain(name, 24)} and {size - 1:,} more" if named else f"{size:,} rows"
