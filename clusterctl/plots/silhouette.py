"""Each cluster's silhouettes, sorted and stacked: the wider, the better."""

import numpy as np
from matplotlib.figure import Figure

from clusterctl.core.arrays import Floats
from clusterctl.core.metrics.silhouette import Silhouette
from clusterctl.plots.canvas import INK, MUTED, color, new_axes, plain

OUTLINE_POINTS = 400  # for one cluster
MOST_LABELLED = 40
THINNEST = 0.3  # of the mean cluster's height, so that a small one can be seen


def silhouettes(
    found: Silhouette, names: list[str], paints: list[int], caption: str = ""
) -> Figure:
    """The picture for k clusters, with their names and their numbers in the palette."""
    count = len(names)
    figure, axes = new_axes(f"Mean silhouette {found.mean:.3f}", (8.0, min(4.5 + count / 3, 9.0)))
    heights = np.maximum(found.sizes / found.sizes.mean(), THINNEST)
    tops = (heights + 0.08).cumsum() - heights
    for values, top, height, paint in zip(found.values, tops, heights, paints, strict=True):
        ranks = np.linspace(len(values) - 1, 0, min(len(values), OUTLINE_POINTS)).astype(int)
        outline = np.sort(values)[ranks]
        edges = np.linspace(top, top + height, len(outline) + 1)
        axes.fill_betweenx(edges, np.append(outline, 0), step="post", color=color(paint), lw=0)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.axvline(found.mean, color=INK, linestyle="--", linewidth=1.2, label="Mean")
    labels = [
        f"{plain(name, 24)}  ({size:,.0f} rows, mean {mean:.2f})"
        for name, size, mean in zip(names, found.sizes, found.means, strict=True)
    ]
    middles = tops + heights / 2
    shown = _spaced(middles, (tops[-1] + heights[-1]) / MOST_LABELLED)
    axes.set_yticks(middles[shown], [labels[each] for each in shown])
    lowest = min(values.min() for values in found.values)
    axes.set(xlim=(min(lowest - 0.03, -0.1), 1), ylim=(tops[-1] + heights[-1] + 0.08, 0))
    axes.set(xlabel="Silhouette: below 0, a row is nearer to another cluster", ylabel="Cluster")
    axes.set_title(caption)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return figure


def _spaced(places: Floats, gap: float) -> list[int]:
    """The positions of rising places that are far enough apart for their labels not to touch."""
    shown = [0]
    for position, place in enumerate(places):
        if place - places[shown[-1]] >= gap:
            shown.append(position)
    return shown
