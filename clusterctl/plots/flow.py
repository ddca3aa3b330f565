"""Who went where: old clusters on the left, new ones on the right, and a band for each flow."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clusterctl.core.metrics.flows import ABSENT, UNLABELLED, Flows
from clusterctl.plots.canvas import GREY, MUTED, color, new_axes, plain

MOST_CLUSTERS = 12
OTHERS = -3
GAP = 0.045  # between bars, as a share of all rows: the height of a label
BAR = 0.02


def flow(flows: Flows, names: Sequence[str], sides: tuple[str, str]) -> Figure:
    """The largest clusters have bars of their own. A band has the colour of its old cluster."""
    bands, total = _bands(flows), int(flows.rows.sum())
    counts = flows.counts
    title = (
        f"{flows.moved_share:.1%} moved, {counts['joined']:,} joined and {counts['left']:,} left"
    )
    figure, axes = new_axes(title, (8.0, 6.4))
    numbered = all(name.removeprefix("-").isdecimal() and len(name) < 10 for name in names)
    nodes = {node for pair in bands for node in pair}
    paints = {n: GREY if n < 0 else color(int(names[n]) if numbered else n) for n in nodes}
    tops = []
    for side, absent in enumerate(("joined", "left")):
        words = {ABSENT: absent, UNLABELLED: "no cluster", OTHERS: "other clusters"}
        words |= {n: "noise" if names[n] == "-1" else plain(names[n], 28) for n in nodes if n >= 0}
        tops.append(_bars(axes, side, bands, words, paints))
        axes.text(side, -0.04, plain(sides[side], 36), ha="center", color=MUTED)
    x = np.linspace(0, 1, 60)
    bend = x * x * (3 - 2 * x)  # level at both ends
    for (old, new), rows in bands.items():
        top = tops[0][old, new] * (1 - bend) + tops[1][old, new] * bend
        moved = old != new and min(old, new) >= 0
        style = {"alpha": 0.75 if moved else 0.25, "zorder": 2 if moved else 1}
        axes.fill_between(x, top, top + rows / total, color=paints[old], lw=0, **style)  # type: ignore[arg-type]
    axes.invert_yaxis()
    axes.set_axis_off()
    return figure


def _bands(flows: Flows) -> dict[tuple[int, int], int]:
    """The rows of each pair of bars, from the top down."""
    ends, rows = np.array([flows.old, flows.new]), np.tile(flows.rows, (2, 1))
    largest = np.argsort(-np.bincount(ends[ends >= 0], rows[ends >= 0]), kind="stable")
    ends[np.isin(ends, largest[MOST_CLUSTERS:])] = OTHERS
    bands = Counter[tuple[int, int]]()
    for old, new, count in zip(*ends.tolist(), flows.rows.tolist(), strict=True):
        bands[old, new] += count
    return dict(sorted(bands.items(), key=lambda band: [_rank(node) for node in band[0]]))


def _rank(node: int) -> tuple[int, int]:
    return (0, node) if node >= 0 else (1, (OTHERS, UNLABELLED, ABSENT).index(node))


def _bars(
    axes: Axes,
    side: int,
    bands: dict[tuple[int, int], int],
    words: dict[int, str],
    paints: dict[int, str],
) -> dict[tuple[int, int], float]:
    """Draw one side's bars, and return where the top of each band meets them."""
    total, outward, tops, y = sum(bands.values()), 2 * side - 1, {}, 0.0
    for node in sorted({pair[side] for pair in bands}, key=_rank):
        start, own = y, [pair for pair in bands if pair[side] == node]
        for pair in own:
            tops[pair], y = y, y + bands[pair] / total
        axes.fill_between([side, side + outward * BAR], start, y, color=paints[node], lw=0.5)
        label = f"{words[node]}: {sum(bands[pair] for pair in own):,}"
        align = "left" if side else "right"
        axes.text(side + 2 * outward * BAR, (start + y) / 2, label, ha=align, va="center")
        y += GAP
    return tops
