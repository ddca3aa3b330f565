"""The k-distance curve, with eps across it: what lies below the line is core."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from clusterctl.core.dbscan.eps import KDistances
from clusterctl.core.profile.wording import percent
from clusterctl.plots.canvas import ALERT, GREY, color, new_axes, plain_ticks

HEADROOM = 5  # in multiples of eps: a few far rows must not flatten the knee


def k_distance_curve(
    curve: KDistances, eps: float, k: int, unit: str = "", title: str = ""
) -> Figure:
    """Each row's distance to its kth nearest row, in ascending order."""
    figure, axes = new_axes(title, (8.0, 5.0))
    shares, distances = np.append(0, curve.shares), np.append(curve.distances[0], curve.distances)
    last = int(np.searchsorted(curve.distances, eps, side="right"))
    axes.step(shares[last:], distances[last:], color=GREY, linewidth=2)
    axes.step(shares[: last + 1], distances[: last + 1], color=color(0), linewidth=2)
    axes.axhline(eps, color=ALERT, linewidth=1, linestyle="--")
    axes.annotate(
        f"eps {eps:.10g}: {percent(shares[last])} of the rows are core",
        (0.01, eps),
        xytext=(0, 4),
        textcoords="offset points",
        color=ALERT,
    )
    top = min(distances[-1], HEADROOM * max(eps, curve.knee()) or np.inf)
    top = 1.08 * max(top, eps) or 1.0
    axes.set_ylim(0, top)
    axes.set_xlim(0, 1.01)
    largest = float(f"{distances[-1]:.3g}")
    beyond = f"; the largest, {largest:,.10g}, is off the top" if top < distances[-1] else ""
    axes.set_title(f"The least eps that makes each row a core row{beyond}")
    axes.set_xlabel("Rows, from the densest to the most isolated")
    axes.set_ylabel(f"Distance that takes in {k:,} rows{unit}")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    plain_ticks(axes.yaxis)
    axes.grid(axis="y")
    return figure
