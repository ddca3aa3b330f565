"""LVQ: rows in the colour of their known class, over the region that each prototype wins.

With more than two columns, the regions are a slice through the table, along the plane in view.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.lvq import Lvq
from clusterctl.plots.canvas import INK, color, colors, new_figure, plain
from clusterctl.plots.plane import Plane
from clusterctl.plots.scatter import MOST_IN_LEGEND, MOST_NUMBERED, Dots, inside, key, side_legend

PIXELS = 500  # along each side of the regions
TINT = 0.14
TAG = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}


def prototypes(
    model: Lvq,
    rows: Floats,
    classes: Ints,
    class_names: Sequence[str],
    names: Sequence[str],
    *,
    title: str = "",
) -> Figure:
    """n × d rows, whose n classes are positions in `class_names` or -1, and the prototypes."""
    plane = Plane.of(rows, names, classes)
    figure = new_figure(title, (8.0, 4.6 if plane.is_strip else 5.6))
    axes = figure.add_subplot()
    points = plane.points(model.centers)
    dots = Dots.of(plane, rows, classes)
    dots.frame(axes, around=points)
    position = {name: at for at, name in enumerate(class_names)}
    owners = np.array([position[name] for name in model.classes])
    _regions(axes, plane, _lift(plane, rows[dots.chosen]), model, owners)
    dots.draw(axes, colors(classes[dots.chosen]))
    x, y = inside(axes, points).T
    area = float(np.clip(3000 / len(points), 12, 110))
    axes.scatter(x, y, area, colors(owners), marker="D", edgecolors=INK, linewidths=1.2, zorder=4)
    for number, point in zip(model.clusters, zip(x, y, strict=True), strict=True):
        if len(points) <= MOST_NUMBERED:
            axes.annotate(
                str(number), point, (7, 6), textcoords="offset points", bbox=TAG, zorder=5
            )
    if plane.is_projection:
        axes.set_title(f"{axes.get_title('left')}; regions as this plane cuts them")
    side_legend(axes, _entries(class_names, unknown=bool((classes == NOISE).any())), "Class")
    return figure


def _regions(axes: Axes, plane: Plane, lift: Floats, model: Lvq, owners: Ints) -> None:
    """Tint each pixel by the class that wins it, with a white seam between prototypes."""
    extent = (*axes.get_xlim(), *axes.get_ylim())
    across, up = np.linspace(*extent[:2], PIXELS), np.linspace(*extent[2:], PIXELS)
    lines = (np.column_stack([across, np.full(PIXELS, height)]) for height in up)
    found = np.array([model.predict(plane.origin + line @ lift) for line in lines])
    image = 1 - TINT * (1 - colors(owners[np.searchsorted(model.clusters, found)]))
    image[:-1, :-1][(found[:-1, :-1] != found[1:, :-1]) | (found[:-1, :-1] != found[:-1, 1:])] = 1
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", zorder=0)


def _lift(plane: Plane, rows: Floats) -> Floats:
    """The 2 × d map back from the picture to the table that suits these rows best."""
    if not plane.is_projection:
        return plane.basis.T
    return np.asarray(np.linalg.lstsq(plane.points(rows), rows - plane.origin)[0])


def _entries(class_names: Sequence[str], *, unknown: bool) -> list[Line2D]:
    shown = class_names[:MOST_IN_LEGEND]
    entries = [key(plain(name, 24), marker="o", color=color(at)) for at, name in enumerate(shown)]
    if len(class_names) > len(shown):
        entries.append(key(f"and {len(class_names) - len(shown):,} more"))
    if unknown:
        entries.append(key("not known", marker="o", color=color(NOISE)))
    return [*entries, key("Prototype", marker="D", color=INK, mfc="white")]
