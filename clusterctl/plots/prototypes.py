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
from clusterctl.plots.canvas import INK, color, colors, new_axes, plain
from clusterctl.plots.legend import MOST_IN_LEGEND, key, side_legend
from clusterctl.plots.plane import Names, Plane
from clusterctl.plots.plane.axis import levels_of
from clusterctl.plots.scatter import MOST_NUMBERED, Dots, inside, write_number

PIXELS = 500  # along each side of the regions
TINT = 0.14


def prototypes(
    model: Lvq,
    rows: Floats,
    classes: Ints,
    class_names: Sequence[str],
    names: Names,
    *,
    title: str = "",
) -> Figure:
    """n × d rows, whose n classes are positions in `class_names` or -1, and the prototypes."""
    plane = Plane.of(rows, names, classes)
    figure, axes = new_axes(title, plane.size)
    points = plane.points(model.centers)
    dots = Dots.of(plane, rows, classes)
    dots.frame(axes, around=points)
    position = {name: at for at, name in enumerate(class_names)}
    owners = np.array([position[name] for name in model.classes])
    _regions(axes, plane, rows[dots.chosen], model, owners)
    dots.draw(axes, dots.colors)
    x, y = inside(axes, points).T
    area = float(np.clip(3000 / len(points), 12, 110))
    axes.scatter(x, y, area, colors(owners), marker="D", edgecolors=INK, linewidths=1.2, zorder=4)
    if len(points) <= MOST_NUMBERED:
        for number, point in zip(model.clusters, zip(x, y, strict=True), strict=True):
            write_number(axes, number, point, edge="none")
    if plane.is_projection:
        axes.set_title(f"{axes.get_title('left')}; regions as this plane cuts them")
    side_legend(axes, _entries(class_names, unknown=bool((classes == NOISE).any())), "Class")
    return figure


def nearest_on_grid(model: Lvq, corner: Floats, across: Floats, up: Floats) -> Ints:
    """The position of the nearest prototype to each `corner + across[i] + up[j]`, at [j, i].

    Squared distances differ by a term in i and one in j, so columns add nothing to a pixel's cost.
    """
    centers = (model.centers - corner) / model.scaling.spread
    slopes = -2 * (centers / model.scaling.spread).T
    lowest_line = np.square(centers).sum(axis=1) + across @ slopes
    return np.array([(lowest_line + line).argmin(axis=1) for line in up @ slopes])


def _regions(axes: Axes, plane: Plane, rows: Floats, model: Lvq, owners: Ints) -> None:
    """Tint each pixel by the class that wins it, with a white line between prototypes."""
    extent = (*axes.get_xlim(), *axes.get_ylim())
    across, up = _back_projected(plane, rows, np.linspace(extent[::2], extent[1::2], PIXELS).T)
    found = nearest_on_grid(model, plane.origin + across[0] + up[0], across - across[0], up - up[0])
    image = (255 * (1 - TINT * (1 - colors(owners)))).astype(np.uint8)[found]
    image[:-1, :-1][(found[:-1, :-1] != found[1:, :-1]) | (found[:-1, :-1] != found[:-1, 1:])] = 255
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", zorder=0)


def _back_projected(plane: Plane, rows: Floats, positions: Floats) -> Floats:
    """2 × m positions along the axes, as 2 × m × d offsets in the table that suit these rows."""
    back = plane.basis.T
    if plane.is_projection:
        back = np.asarray(np.linalg.lstsq(plane.points(rows), rows - plane.origin)[0])
    offsets = positions[:, :, None] * back[:, None]
    for axis, each in enumerate(plane.shown):
        if levels := levels_of(each):  # nothing lies between two levels
            codes = positions[axis].round().clip(0, len(levels) - 1)
            offsets[axis, :, plane.features.spans[each.column]] = each.encode(codes)
    return offsets


def _entries(class_names: Sequence[str], *, unknown: bool) -> list[Line2D]:
    shown = class_names[:MOST_IN_LEGEND]
    entries = [key(plain(name, 24), marker="o", color=color(at)) for at, name in enumerate(shown)]
    if len(class_names) > len(shown):
        entries.append(key(f"and {len(class_names) - len(shown):,} more"))
    if unknown:
        entries.append(key("not known", marker="o", color=color(NOISE)))
    return [*entries, key("Prototype", marker="D", color=INK, mfc="white")]
