"""A criterion against k, with a line for each covariance shape and a ring around the winner.

Fourteen lines cannot all be told apart, so the leading shapes get colours and the others are grey.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clusterctl.plots.canvas import GREY, INK, MUTED, color, new_figure, plain_ticks, whole_ticks
from clusterctl.plots.legend import key, side_legend

MARKERS = "os^Dv<>PXph*dH"
RING: dict[str, Any] = {"marker": "o", "markersize": 13, "color": INK, "mfc": "none", "mew": 1.4}
COLORED_LINES = 6
CLOSE_UP = 0.25  # leaders that fill less of the height than this get a panel of their own


class Score(NamedTuple):
    """One candidate. Those with the same `line` are joined."""

    k: int
    value: float
    line: str = ""
    stopped_early: bool = False


def criterion_curves(
    scores: Sequence[Score],
    best: Score,
    criterion: str,
    *,
    higher_is_better: bool = False,
    title: str = "",
) -> Figure:
    """The scores of a search, leaving out any that is not finite."""
    finite = (score for score in scores if math.isfinite(score.value))
    ranked = sorted(finite, key=lambda score: score.value, reverse=higher_is_better)
    window = _close_up(ranked, best)
    figure = new_figure(
        title or f"Choosing k by {criterion}", (8.0, 5.0 if window is None else 7.2)
    )
    whole, *closer = figure.subplots(1 if window is None else 2, squeeze=False)[:, 0]
    for axes in (whole, *closer):
        entries = _draw(axes, ranked, best)
        axes.set_ylabel(criterion)
    whole.set_title(f"{'Higher' if higher_is_better else 'Lower'} is better")
    for axes in closer:
        axes.set(ylim=window, title="The best candidates, closer")
    figure.axes[-1].set_xlabel("Number of clusters, k")
    side_legend(whole, entries)
    if legend := whole.get_legend():
        legend.set_in_layout(False)  # it may hang beside both panels
    figure.set_layout_engine("constrained", rect=(0, 0, 0.78, 1))
    return figure


def _draw(axes: Axes, ranked: Sequence[Score], best: Score) -> list[Line2D]:
    """Draw every line, and return their legend entries, best line first."""
    entries = [key(f"Chosen: {best.line}{', ' if best.line else ''}k = {best.k}", **RING)]
    for place, line in enumerate(dict.fromkeys(score.line for score in ranked)):
        own = sorted(score for score in ranked if score.line == line)
        leading = place < COLORED_LINES
        paint, marker = color(place) if leading else GREY, MARKERS[place % len(MARKERS)]
        layer = 3 - place / 100
        ks, values = [score.k for score in own], [score.value for score in own]
        axes.plot(ks, values, color=paint, linewidth=1.6 if leading else 0.9, zorder=layer)
        faces = ["white" if score.stopped_early else paint for score in own]
        axes.scatter(ks, values, 24, faces, marker=marker, edgecolors=paint, zorder=layer)
        if line:
            entries.append(key(line, "solid", color=paint, marker=marker, markersize=5))
    if any(score.stopped_early for score in ranked):
        entries.append(key("Stopped early", marker="o", color=MUTED, mfc="white", markersize=5))
    axes.plot(best.k, best.value, zorder=4, **RING)
    whole_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    axes.grid(axis="y")
    return entries


def _close_up(ranked: Sequence[Score], best: Score) -> tuple[float, float] | None:
    """Limits around the best third of the scores, if they fill little of the axis."""
    values = [score.value for score in ranked]
    leaders = [*values[: max(len(values) // 3, 4)], best.value]
    low, high = min(leaders), max(leaders)
    crowding = min(len(values) / 40, 1)  # a single curve reads well even when it is nearly flat
    if not values or not 0 < high - low < CLOSE_UP * crowding * (max(values) - min(values)):
        return None
    return low - (high - low) / 8, high + (high - low) / 8
