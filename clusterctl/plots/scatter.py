"""Rows as dots, coloured by cluster.

A large table is drawn from a seeded sample in which every cluster appears, so the cost hardly grows
with the rows. Dots are rasterised, which keeps SVG and PDF files small. Clusters also carry their
numbers, so that colour is never the only cue.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints
from clusterctl.plots.canvas import ALERT, INK, color, colors, new_axes
from clusterctl.plots.legend import MOST_IN_LEGEND, cluster_legend, key
from clusterctl.plots.plane import Names, Plane
from clusterctl.text import counted

MOST_DOTS = 40_000
FEWEST_OF_A_CLUSTER = 20
MOST_NUMBERED = 50
ROOM = 0.035  # that a number needs, as a share of the axes


def clusters(
    rows: Floats,
    labels: Ints,
    names: Names,
    *,
    centers: Floats | None = None,
    title: str = "",
    geographic: bool = False,
    cluster_names: Mapping[int, str] | None = None,
    outliers: Bools | None = None,
    total: int | None = None,
) -> Figure:
    """n × d rows, out of `total`, coloured by n labels, with a cross at each of m × d centres."""
    plane = Plane.of(rows, names, labels, geographic=geographic)
    figure, axes = new_axes(title, plane.size)
    dots = Dots.of(plane, rows, labels, total=total)
    dots.frame(axes)
    dots.draw(axes, dots.colors)
    numbers, sizes = np.unique(labels, return_counts=True)
    numbered, places = middles(dots.points, dots.labels)
    if centers is not None:
        mark_centers(axes, plane.points(centers))
        if len(centers) == len(numbers) and NOISE not in numbers:
            places = plane.points(centers)[numbers.searchsorted(numbered)]
    number_clusters(axes, numbered, places)
    extra = [] if outliers is None else [ring_outliers(axes, dots.places(rows, outliers))]
    cluster_legend(axes, numbers, sizes, cluster_names, extra)
    return figure


@dataclass(frozen=True)
class Dots:
    """The rows of a table that a picture shows, in the order of drawing."""

    plane: Plane
    chosen: Ints  # m positions in the table
    labels: Ints  # m
    points: Floats  # m × 2
    total: int  # the rows in the table
    undrawn: int  # rows of the sample that a gap leaves without a place

    @classmethod
    def of(
        cls,
        plane: Plane,
        rows: Floats,
        labels: Ints | None = None,
        *,
        most: int = MOST_DOTS,
        total: int | None = None,
    ) -> "Dots":
        """About `most` of n × d rows, shuffled so that no cluster hides another; noise first."""
        labels = np.zeros(len(rows), np.int64) if labels is None else labels
        _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        chances = np.maximum(most / max(len(rows), 1), FEWEST_OF_A_CLUSTER / sizes)
        random = np.random.default_rng(0)
        chosen = random.permutation(np.flatnonzero(random.random(len(rows)) < chances[groups]))
        chosen = chosen[np.argsort(labels[chosen] != NOISE, kind="stable")]
        points = plane.scattered(rows[chosen])
        placed = np.isfinite(points).all(axis=1)
        chosen, undrawn = chosen[placed], int((~placed).sum())
        return cls(plane, chosen, labels[chosen], points[placed], total or len(rows), undrawn)

    @property
    def colors(self) -> Floats:
        """m × 3: the colour of each dot's cluster."""
        return colors(self.labels)

    def places(self, rows: Floats, wanted: Bools) -> Floats:
        """The points of some of the table's rows: that of its dot, for a row that has one."""
        points, drawn = self.plane.points(rows[wanted]), wanted[self.chosen]
        points[wanted.cumsum()[self.chosen[drawn]] - 1] = self.points[drawn]
        return points

    def frame(self, axes: Axes, around: Floats | None = None) -> None:
        """Fit the axes to the dots and to any other points, and write the caption."""
        self.plane.frame(axes, self.points, around)
        axes.set_title(self.caption(axes))

    def caption(self, axes: Axes, drawn: int = 0) -> str:
        """How many rows are drawn, if not just these dots, and how many lie beyond the axes."""
        beyond = inside(axes, self.points) != self.points
        far = int((beyond[:, 0] if self.plane.is_strip else beyond.any(axis=1)).sum())
        drawn = drawn or len(self.chosen) + self.undrawn
        notes = [
            f"A sample of {drawn:,} of the {self.total:,} rows"
            if drawn < self.total
            else counted(self.total, "row"),
            "dots are jittered" if self.plane.jitter[: 2 - self.plane.is_strip].any() else "",
            "those with gaps are not drawn" if self.undrawn else "",
            f"{far:,} far out, drawn on the edge" if far else "",
        ]
        return "; ".join(filter(None, notes))

    def draw(self, axes: Axes, paint: Any, scale: float = 1.0, **style: Any) -> PathCollection:
        """Draw the dots in one colour or m of them: the more dots, the smaller and fainter."""
        count = max(len(self.points), 1)
        area = scale * float(np.clip(600 / count**0.5, 3, 36))
        style = {"alpha": float(np.clip(4 / count**0.2, 0.5, 0.9)), "linewidths": 0} | style
        x, y = inside(axes, self.points).T
        return axes.scatter(x, y, s=area, c=paint, rasterized=True, clip_on=False, **style)


def inside(axes: Axes, points: Floats) -> Floats:
    """n × 2 points, with those beyond the axes' limits moved to the edge."""
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim()])
    return np.asarray(np.clip(points, low, high))


def mark_centers(axes: Axes, points: Floats) -> None:
    """A cross at each of k × 2 points."""
    area = float(np.clip(2000 / max(len(points), 1), 10, 80))
    halo = 0.7 if len(points) <= MOST_NUMBERED else 0.0  # it would hide a small cluster
    x, y = inside(axes, points).T
    axes.scatter(x, y, s=area, c=INK, marker="X", edgecolors="white", linewidths=halo, zorder=4)


def ring_outliers(axes: Axes, points: Floats) -> Line2D:
    """Ring n × 2 points, and return the legend entry."""
    size = float(np.clip(30 / max(len(points), 1) ** 0.25, 3, 10))
    (rings,) = axes.plot(
        *inside(axes, points).T, "o", color=ALERT, mfc="none", markersize=size, mew=size / 9
    )
    rings.set(clip_on=False, rasterized=True, in_layout=False, zorder=3.5)
    return key(f"Outlier ({len(points):,})", marker="o", color=ALERT, mfc="none", markersize=8)


def number_clusters(axes: Axes, numbers: Ints, points: Floats) -> None:
    """Write k cluster numbers beside k × 2 points. Of many, only the first ones that have room."""
    points = inside(axes, points)[:MOST_NUMBERED]
    offsets = (points[:, None] - points) / np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
    crowded = np.tril(np.abs(offsets).max(axis=2) < ROOM, -1).any(axis=1)
    for number, (x, y), hidden in zip(numbers, points, crowded, strict=False):
        if (few := len(numbers) <= MOST_IN_LEGEND) or not hidden:
            write_number(axes, number, (x, y), size=9 if few else 7)


def write_number(
    axes: Axes, number: int, point: Any, *, size: float = 9, edge: str | None = None
) -> None:
    """A number in a box beside a point. Its edge is in the cluster's colour, unless given."""
    style = {"boxstyle": "round,pad=0.22", "fc": "white", "alpha": 0.9}
    tag = axes.annotate(str(number), point, (6, 6), textcoords="offset points", fontsize=size)
    tag.set(bbox=style | {"ec": edge or color(number)}, zorder=5, annotation_clip=False)


def middles(points: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """The clusters, and the dot nearest each one's median: a ring's median is not on the ring."""
    numbers = np.unique(labels[labels != NOISE])[:MOST_NUMBERED]
    middles = np.empty((len(numbers), 2))
    for index, number in enumerate(numbers):
        own = points[labels == number]
        offsets = (own - np.median(own, axis=0)) / (np.ptp(own, axis=0) + np.finfo(float).tiny)
        middles[index] = own[np.square(offsets).sum(axis=1).argmin()]
    return numbers, middles
