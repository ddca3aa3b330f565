"""Pictures of a fitted mixture among rows: its density, its probabilities, and how new rows fall.

Rows are n × d, in the model's units, and may have gaps. They may be a sample of `total` rows.
With categories, the components are not Gaussian in any plane, so only the rows are drawn.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints
from clusterctl.core.digest import cluster_sizes
from clusterctl.core.mixture.model import Mixture
from clusterctl.features.features import Features
from clusterctl.plots.canvas import INK, MUTED, color, new_axes
from clusterctl.plots.legend import cluster_legend, key
from clusterctl.plots.mixture.gaussians import CONTOUR_COLOR, ELLIPSE_MASS, Gaussians
from clusterctl.plots.plane import Names, Plane, sample_size
from clusterctl.plots.scatter import (
    Dots,
    clusters,
    mark_centers,
    middles,
    number_clusters,
    ring_outliers,
)

BARS = "#dcdcdc"
MOST_BARS = 100
FRAMED_MASS = 0.99  # of each component, that the axes take in
CERTAINTY_COLORS = LinearSegmentedColormap.from_list(
    "certainty", ["#4a0018", "#b2182b", "#f08a4b", "#92c5de"]
)


def contours(
    model: Mixture,
    rows: Floats,
    names: Names,
    *,
    weights: Floats | None = None,
    total: int | None = None,
) -> Figure:
    """Density contours, centres and ellipses over the rows; for one column, curves over bars."""
    labels = model.predict(rows)
    if has_categories(names):
        return clusters(rows, labels, names, title=_name(model, names), total=total)
    figure, axes = new_axes(_name(model, names))
    dots = Dots.of(Plane.of(rows, names, labels), rows, labels, total=total)
    marks = _draw_over_rows(axes, model, dots, rows, weights)
    _legend(axes, model, np.append(model.noise_weight, model.weights), marks)
    return figure


def new_rows(
    model: Mixture,
    rows: Floats,
    names: Names,
    *,
    outliers: Bools | None = None,
    total: int | None = None,
) -> Figure:
    """Rows over the fitted density, with `outliers` ringed. The view is the model's, not theirs."""
    title, labels = f"{_name(model, names)}, with new rows", model.predict(rows)
    if has_categories(names):
        return clusters(rows, labels, names, title=title, outliers=outliers, total=total)
    figure, axes = new_axes(title)
    drawn, sources = model.sample(min(5000, sample_size(model.width)), seed=0)
    plane = Plane.of(drawn, names, sources)
    marks = _draw_over_rows(axes, model, Dots.of(plane, rows, labels, total=total), rows)
    if outliers is not None:
        marks.append(ring_outliers(axes, plane.points(rows[outliers])))
    _legend(axes, model, cluster_sizes(model.clusters, labels), marks)
    return figure


def probability(model: Mixture, rows: Floats, names: Names, *, total: int | None = None) -> Figure:
    """Rows coloured by the probability of their own cluster; for one column, each one's curve."""
    figure, axes = new_axes(f"{_name(model, names)}: how sure each label is")
    labels = model.predict(rows)
    plane = Plane.of(rows, names, labels)
    dots = Dots.of(plane, rows, total=total)
    certainty = model.proba(rows[dots.chosen]).max(axis=1)
    if has_categories(names):
        dots.frame(axes)
        numbers, places = middles(dots.points, labels[dots.chosen])
    else:
        gaussians = Gaussians.of(model, plane)
        dots.frame(axes, around=gaussians.outlines(FRAMED_MASS))
        numbers, places = gaussians.clusters, gaussians.centers.copy()
        if plane.is_strip:
            dots.points[:, 1], places[:, 1] = certainty, model.proba(model.means).diagonal()
            _probability_curves(axes, model, gaussians.abscissas(axes))
        else:
            outlines = list(gaussians.outlines())
            axes.add_collection(LineCollection(outlines, colors=MUTED, lw=0.8, ls="dashed"))
            mark_centers(axes, places)
    lowest = min(0.5, certainty.min(initial=1.0))
    drawn = dots.draw(
        axes, certainty, cmap=CERTAINTY_COLORS, vmin=lowest, vmax=1.0, alpha=1.0, zorder=2
    )
    figure.colorbar(drawn, label="Probability of the row's own cluster", shrink=0.7, aspect=28)
    number_clusters(axes, numbers, places)
    return figure


def histogram(axes: Axes, values: Floats, weights: Floats | None = None) -> None:
    """Bars of the values' density, across axes that a strip has framed."""
    left, right = axes.get_xlim()
    present = ~np.isnan(values)
    values = values[present].clip(left, right)
    count = int(np.clip(2.5 * len(values) ** 0.4, 8, MOST_BARS))
    width = (right - left) / count
    # Bars that each span a whole number of the recorded steps do not alternate in height.
    step = np.diff(np.unique(values)).min(initial=right - left)
    if width / 100 < step < 5 * width:
        width = step * max(round(width / step), 1)
        left = values.min() - step / 2
    edges = left + width * np.arange(np.ceil((right - left) / width) + 1)
    counts, _ = np.histogram(values, edges, weights=None if weights is None else weights[present])
    axes.stairs(counts / (counts.sum() or 1) / width, edges, fill=True, color=BARS)
    axes.set_ylabel("Density")
    axes.autoscale(axis="y")


def has_categories(names: Names) -> bool:
    """Whether some columns are codes, which a mixture models by their shares."""
    return isinstance(names, Features) and bool(names.levels)


def _name(model: Mixture, names: Names) -> str:
    if has_categories(names):
        return f"Mixture with categories (k = {len(model.clusters)})"
    return f"Gaussian mixture ({model.covariance}, k = {len(model.clusters)})"


def _draw_over_rows(
    axes: Axes, model: Mixture, dots: Dots, rows: Floats, weights: Floats | None = None
) -> list[Line2D]:
    """Draw the rows, then the density and its components. Return legend entries for the marks."""
    gaussians = Gaussians.of(model, dots.plane)
    dots.frame(axes, around=gaussians.outlines(FRAMED_MASS))
    if dots.plane.is_strip:
        histogram(axes, rows[:, 0], weights)
        axes.set_title(dots.caption(axes, drawn=len(rows)))
        gaussians.draw_curves(axes)
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
        x = gaussians.centers[:, 0]
        number_clusters(axes, gaussians.clusters, np.c_[x, gaussians.curves(x).diagonal()])
        return [key("Mixture", "dashed", color=INK, linewidth=1)]
    dots.draw(axes, 0.8 * dots.colors + 0.2)
    line_width = max(min(3 / len(gaussians.clusters) ** 0.5, 1), 0.3)  # thinner for many
    gaussians.draw_contours(axes, 0.6 * line_width)
    gaussians.draw_ellipses(axes, 1.6 * line_width)
    mark_centers(axes, gaussians.centers)
    number_clusters(axes, gaussians.clusters, gaussians.centers)
    return [
        key("Centre", marker="X", color=INK, mew=0, markersize=8),
        key(f"{ELLIPSE_MASS:.0%} ellipse", "solid", color=color(gaussians.clusters[0])),
        key("Density", "solid", color=CONTOUR_COLOR, linewidth=0.6),
    ]


def _legend(axes: Axes, model: Mixture, sizes: Floats | Ints, marks: list[Line2D]) -> None:
    """From the sizes of the noise and then of each cluster."""
    first = 0 if model.noise_weight else 1
    cluster_legend(axes, np.append(NOISE, model.clusters)[first:], sizes[first:], extra=marks)


def _probability_curves(axes: Axes, model: Mixture, x: Floats) -> None:
    for number, curve in zip((*model.clusters, NOISE), model.proba(x[:, None]).T, strict=False):
        axes.plot(x, curve, color=color(number), linewidth=1.4, zorder=1)
    axes.set(ylim=(0, 1.1), yticks=np.linspace(0, 1, 5), ylabel="Probability of each cluster")
