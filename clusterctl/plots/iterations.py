"""The course of an iterative fit: each iteration as a small panel, and the objective as a curve."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, PercentFormatter

from clusterctl.core.arrays import Floats
from clusterctl.core.mixture.model import Mixture
from clusterctl.plots.canvas import INK, color, colors, new_figure, plain_ticks, whole_ticks
from clusterctl.plots.mixture import has_categories, histogram
from clusterctl.plots.mixture.gaussians import Gaussians
from clusterctl.plots.plane import Names, Plane
from clusterctl.plots.scatter import Dots, inside

MOST_PANELS = 16
PANEL_DOTS = 3000
PANEL_MASS = 0.68  # wider ellipses would hide the early, overlapping components
MOST_MARKED = 60  # points on a curve


def steps(
    models: Sequence[Mixture], log_likelihoods: Sequence[float], rows: Floats, names: Names
) -> Figure:
    """The start and each later model among n × d rows, with the path that the centres took."""
    shown = _spread_out(len(models))
    across = math.ceil(math.sqrt(len(shown)))
    down = math.ceil(len(shown) / across)
    size = max(2.7 * across + 0.6, 6.0), max(2.1 * down + 1.0, 4.5)
    figure = new_figure("EM, step by step", size)
    plane = Plane.of(rows, names, models[-1].predict(rows))
    dots = Dots.of(plane, rows, most=PANEL_DOTS)
    for place, step in enumerate(shown):
        axes = figure.add_subplot(down, across, place + 1)
        dots.frame(axes)
        if has_categories(names):
            dots.draw(axes, colors(models[step].predict(rows[dots.chosen])), scale=0.3)
        else:
            _panel(axes, models[: step + 1], rows, dots)
        axes.set(xlabel="", ylabel="")
        axes.set_title(f"Iteration {step}" if step else "Start", color=INK, fontsize=9.5)
        axes.set_title(f"log L {log_likelihoods[step]:,.1f}", loc="right", fontsize=8)
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(locator := axis.get_major_locator(), MaxNLocator | FixedLocator):
                locator.set_params(nbins=4)  # that of dates has no such setting
        axes.tick_params(labelsize=8, labelleft=place % across == 0)
        axes.tick_params(labelbottom=place + across >= len(shown))
    figure.supxlabel(plane.titles[0], fontsize=10)
    upward = plane.titles[1] or ("" if has_categories(names) else "Density")
    figure.supylabel(upward, fontsize=10, ma="center")
    return figure


def convergence(
    values: Sequence[float],
    *,
    label: str = "Log-likelihood",
    accuracy: Sequence[float] | None = None,
    title: str = "How the fit converged",
) -> Figure:
    """The objective from the start on, its change in each iteration, and any accuracy."""
    changes = np.abs(np.diff(values, prepend=np.nan))
    heights = [3] + [2] * bool((changes > 0).any()) + [2] * (accuracy is not None)
    figure = new_figure(title, (8.0, 1.6 + 0.8 * sum(heights)))
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    _curve(panels[0], np.asarray(values), label, color(0))
    if len(decades := np.log10(changes[changes > 0])):
        panels[1].set_yscale("log", nonpositive="mask")
        panels[1].set_ylim(10 ** np.floor(decades.min() - 0.1), 10 ** np.ceil(decades.max() + 0.1))
        _curve(panels[1], changes, "Change in one iteration", color(1))
    if accuracy is not None:
        _curve(panels[-1], np.asarray(accuracy), "Accuracy", color(2))
        panels[-1].yaxis.set_major_formatter(PercentFormatter(1.0))
    panels[-1].set_xlabel("Iteration")
    whole_ticks(panels[-1].xaxis)
    return figure


def _spread_out(count: int) -> list[int]:
    """Which of `count` steps to show: the first, the last, and more of the early ones."""
    places = np.arange(min(count, MOST_PANELS))
    spaced = np.geomspace(1, count, len(places)).round().astype(int) - 1
    return [int(step) for step in np.maximum(spaced, places)]


def _panel(axes: Axes, models: Sequence[Mixture], rows: Floats, dots: Dots) -> None:
    """The last of these models, with the paths that its centres have taken."""
    model, paths = models[-1], np.stack([dots.plane.points(each.means) for each in models], axis=1)
    gaussians = Gaussians.of(model, dots.plane)
    if dots.plane.is_strip:
        histogram(axes, rows[:, 0])
        gaussians.draw_curves(axes, width=1.2)
        axes.set(ylim=(0, None), yticks=[])
    else:
        dots.draw(axes, 0.6 * colors(model.predict(rows[dots.chosen])) + 0.4, scale=0.3)
        gaussians.draw_ellipses(axes, width=1.4, mass=PANEL_MASS)
        axes.add_collection(LineCollection(list(paths), colors=INK, lw=0.8, zorder=3.5))
    x, y = inside(axes, gaussians.centers).T
    axes.scatter(x, y, 70, colors(model.clusters), marker="X", ec=INK, zorder=4, clip_on=False)


def _curve(axes: Axes, values: Floats, label: str, paint: str) -> None:
    axes.plot(values, color=paint, marker="o" if len(values) <= MOST_MARKED else "", markersize=4)
    axes.set_title(label, color=INK)
    axes.grid(axis="y")
    plain_ticks(axes.yaxis)
