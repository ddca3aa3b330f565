"""Pictures of a fitted mixture among rows: its density, its doubts, and how new rows fall.

Rows are n × d, in the model's units, and may have gaps. They may be a sample of `total` rows.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.mixture.model import Mixture
from clusterctl.plots.canvas import INK, MUTED, color, colors, new_figure
from clusterctl.plots.gaussians import CONTOUR_COLOR, ELLIPSE_MASS, Gaussians
from clusterctl.plots.plane import Plane
from clusterctl.plots.scatter import (
    Dots,
    cluster_legend,
    key,
    mark_centers,
    number_clusters,
    ring_outliers,
)

BARS = "#dcdcdc"
MOST_BARS = 100
FRAMED_MASS = 0.99  # of each component, that the axes take in
DOUBT = LinearSegmentedColormap.from_list("doubt", ["#4a0018", "#b2182b", "#f08a4b", "#92c5de"])


def contours(
    model: Mixture,
    rows: Floats,
    names: Sequence[str],
    *,
    weights: Floats | None = None,
    total: int | None = None,
    title: str = "",
) -> Figure:
    """Density contours, centres and ellipses over the rows; for one column, curves over bars."""
    labels = model.predict(rows)
    figure, plane = new_figure(title or _name(model)), Plane.of(rows, names, labels)
    axes, gaussians = figure.add_subplot(), Gaussians.of(model, plane)
    dots = Dots.of(plane, rows, labels, total=total)
    dots.frame(axes, around=gaussians.outlines(FRAMED_MASS))
    if plane.is_strip:
        histogram(axes, rows[:, 0], weights)
        axes.set_title(dots.caption(axes, drawn=len(rows)))
    else:
        dots.draw(axes, 0.8 * colors(labels[dots.chosen]) + 0.2)
    cluster_legend(axes, model.clusters, model.weights, extra=_draw_model(axes, gaussians, plane))
    return figure


def probability(
    model: Mixture, rows: Floats, names: Sequence[str], *, total: int | None = None, title: str = ""
) -> Figure:
    """Rows coloured by the probability of their own cluster; for one column, each one's curve."""
    figure = new_figure(title or f"{_name(model)}: how sure each label is")
    plane = Plane.of(rows, names, model.predict(rows))
    axes, gaussians = figure.add_subplot(), Gaussians.of(model, plane)
    dots = Dots.of(plane, rows, total=total)
    dots.frame(axes, around=gaussians.outlines(FRAMED_MASS))
    certainty = model.proba(rows[dots.chosen]).max(axis=1)
    if plane.is_strip:
        dots.points[:, 1] = certainty
        _probability_curves(axes, model, gaussians.abscissas(axes))
    else:
        for outline in gaussians.outlines():
            axes.plot(*outline.T, color=MUTED, linewidth=0.8, linestyle="dashed")
        mark_centers(axes, gaussians.centers)
    lowest = min(0.5, certainty.min(initial=1.0))
    drawn = dots.draw(axes, certainty, cmap=DOUBT, vmin=lowest, vmax=1.0, alpha=1.0, zorder=2)
    figure.colorbar(drawn, label="Probability of the row's own cluster", shrink=0.7, aspect=28)
    peaks = np.column_stack([gaussians.centers[:, 0], model.proba(model.means).diagonal()])
    number_clusters(axes, model.clusters, peaks if plane.is_strip else gaussians.centers)
    return figure


def new_rows(
    model: Mixture,
    rows: Floats,
    names: Sequence[str],
    *,
    outliers: Bools | None = None,
    total: int | None = None,
    title: str = "",
) -> Figure:
    """Rows over the fitted density, with `outliers` ringed. The view is the model's, not theirs."""
    drawn, sources = model.sample(5000, seed=0)
    figure = new_figure(title or f"{_name(model)}, with new rows")
    plane = Plane.of(drawn, names, sources)
    axes, gaussians = figure.add_subplot(), Gaussians.of(model, plane)
    labels = model.predict(rows)
    dots = Dots.of(plane, rows, labels, total=total)
    dots.frame(axes, around=gaussians.outlines(FRAMED_MASS))
    if plane.is_strip:
        histogram(axes, rows[:, 0])
        axes.set_title(dots.caption(axes, drawn=len(rows)))
    else:
        dots.draw(axes, colors(labels[dots.chosen]))
    extra = _draw_model(axes, gaussians, plane)
    if outliers is not None:
        extra.append(ring_outliers(axes, plane.points(rows[outliers])))
    sizes = np.bincount(model.clusters.searchsorted(labels), minlength=len(model.clusters))
    cluster_legend(axes, model.clusters, sizes, extra=extra)
    return figure


def histogram(axes: Axes, values: Floats, weights: Floats | None = None) -> None:
    """Bars of the values' density, across axes that a strip has framed."""
    left, right = axes.get_xlim()
    present = ~np.isnan(values)
    values, weights = (
        values[present].clip(left, right),
        None if weights is None else weights[present],
    )
    count = int(np.clip(2.5 * len(values) ** 0.4, 8, MOST_BARS))
    width = (right - left) / count
    # Bars that each span a whole number of the recorded steps do not alternate in height.
    step = np.diff(np.unique(values)).min(initial=right - left)
    if width / 100 < step < 5 * width:
        width = step * max(round(width / step), 1)
        left = values.min() - step / 2
    edges = left + width * np.arange(np.ceil((right - left) / width) + 1)
    counts, _ = np.histogram(values, edges, weights=weights)
    axes.stairs(counts / (counts.sum() or 1) / width, edges, fill=True, color=BARS)
    axes.set_ylabel("Density")
    axes.autoscale(axis="y")


def _name(model: Mixture) -> str:
    return f"Gaussian mixture ({model.covariance}, k = {len(model.clusters)})"


def _draw_model(axes: Axes, gaussians: Gaussians, plane: Plane) -> list[Line2D]:
    """Draw the density with its components, and return legend entries for the marks."""
    if plane.is_strip:
        gaussians.draw_curves(axes)
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
        x = gaussians.centers[:, 0]
        number_clusters(axes, gaussians.clusters, np.c_[x, gaussians.curves(x).diagonal()])
        return [key("Mixture", "dashed", color=INK, linewidth=1)]
    pen = max(min(3 / len(gaussians.clusters) ** 0.5, 1), 0.3)  # or small components are all line
    gaussians.draw_contours(axes, 0.6 * pen)
    gaussians.draw_ellipses(axes, 1.6 * pen)
    mark_centers(axes, gaussians.centers)
    number_clusters(axes, gaussians.clusters, gaussians.centers)
    return [
        key("Centre", marker="X", color=INK, mew=0, markersize=8),
        key(f"{ELLIPSE_MASS:.0%} ellipse", "solid", color=color(gaussians.clusters[0])),
        key("Density", "solid", color=CONTOUR_COLOR, linewidth=0.6),
    ]


def _probability_curves(axes: Axes, model: Mixture, x: Floats) -> None:
    for number, curve in zip(model.clusters, model.proba(x[:, None]).T, strict=True):
        axes.plot(x, curve, color=color(number), linewidth=1.4, zorder=1)
    axes.set(ylim=(0, 1.1), yticks=np.linspace(0, 1, 5), ylabel="Probability of each cluster")
