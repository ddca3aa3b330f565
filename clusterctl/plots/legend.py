"""Legends, which stand to the right of the axes, where they hide nothing."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.plots.canvas import color, plain

MOST_IN_LEGEND = 16
NAME_WIDTH = 30


def cluster_legend(
    axes: Axes,
    numbers: Ints,
    sizes: Ints | Floats,
    names: Mapping[int, str] | None = None,
    extra: Sequence[Line2D] = (),
) -> None:
    """The largest clusters with their shares of the rows, then noise."""
    real = np.flatnonzero(numbers != NOISE)
    listed = np.sort(real[np.argsort(-sizes[real], kind="stable")[:MOST_IN_LEGEND]])
    entries = []
    for index in (*listed, *np.flatnonzero(numbers == NOISE)):
        number, share = int(numbers[index]), sizes[index] / (sizes.sum() or 1)
        name = "noise" if number == NOISE else str(number)
        if names and number in names:
            name = textwrap.fill(f"{name} {plain(names[number], 54)}", NAME_WIDTH)
        percent = "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
        entries.append(key(f"{name}  ({percent})", marker="o", color=color(number)))
    if len(real) > len(listed):
        entries.insert(len(listed), key(f"and {len(real) - len(listed):,} more"))
    side_legend(axes, [*entries, key(" "), *extra] if extra else entries, "Cluster")


def key(label: str, linestyle: Any = "none", **style: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], label=label, linestyle=linestyle, **style)


def side_legend(axes: Axes, entries: Sequence[Line2D], title: str | None = None) -> None:
    """A legend of these entries."""
    axes.legend(
        handles=entries,
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        alignment="left",
        handletextpad=0.4,
        borderaxespad=0,
    )
