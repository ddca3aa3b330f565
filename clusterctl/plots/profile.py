"""Pictures of a profile: a heat map of the clusters' means, and the columns' quartiles."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.segments import Profile
from clusterctl.core.profile.wording import percent, readable
from clusterctl.plots.canvas import INK, MUTED, colors, new_axes, new_figure, plain

MOST_CLUSTERS = 20
MOST_COLUMNS = 30
MOST_TEXT_VALUES = 10
MOST_PANELS = 12
FULL_SHIFT = 2.0  # the shift, in standard deviations, that gets the deepest colour


class Line(NamedTuple):
    """A line of the heat map: the whole table's figure, then each of the k clusters'."""

    name: str
    figures: list[str]
    shifts: Floats


def heat_map(profile: Profile) -> Figure:
    """Each cluster's mean of each column, coloured by how far it is from the table's."""
    groups = profile.largest(MOST_CLUSTERS)
    lines = _number_lines(profile, groups) + _text_lines(profile, groups)
    lines = lines or [Line("no column", [""] * (len(groups) + 1), np.zeros(len(groups)))]
    heads = [plain(profile.segments[group].name, 12) for group in groups]
    shares = [percent(profile.segments[group].share) for group in groups]
    longest = max(
        map(len, ["All rows", *heads, *(text for line in lines for text in line.figures)])
    )
    width = (len(groups) + 1) * (0.085 * longest + 0.1) + 0.09 * max(len(x.name) for x in lines)
    size = max(width + 1.5, 7.0), max(0.3 * len(lines) + 1.6, 3.4)
    figure, axes = new_axes("What sets each cluster apart", size)
    shifts = np.array([np.append(np.nan, line.shifts) for line in lines])
    cells = axes.pcolormesh(
        shifts, cmap="RdBu_r", vmin=-FULL_SHIFT, vmax=FULL_SHIFT, ec="white", lw=1
    )
    for (row, place), shift in np.ndenumerate(shifts):
        ink = "white" if abs(shift) > 0.62 * FULL_SHIFT else INK if place else MUTED
        text = lines[row].figures[place]
        axes.text(place + 0.5, row + 0.5, text, color=ink, ha="center", va="center", size=9)
    tops = ["All rows\n", *(f"{head}\n{share}" for head, share in zip(heads, shares, strict=True))]
    axes.set_xticks(np.arange(len(tops)) + 0.5, tops)
    axes.set_yticks(np.arange(len(lines)) + 0.5, [line.name for line in lines])
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=INK)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    axes.set_title(
        f"Means, under each cluster and its share of the rows{_omitted(profile, groups)}"
    )
    bar = figure.colorbar(cells, extend="both", shrink=min(3 / size[1], 1), ticks=[-2, -1, 0, 1, 2])
    bar.set_label("Standard deviations\nfrom the mean of all rows", color=MUTED, size=9)
    return figure


def ranges(profile: Profile) -> Figure:
    """The most separating columns, with every cluster's median and quartiles."""
    groups = profile.largest(MOST_CLUSTERS)
    columns = _ranked_columns(profile, groups)[:MOST_PANELS]
    across = int(np.clip(len(columns), 1, 2 if len(columns) == 4 else 3))
    down = max(math.ceil(len(columns) / across), 1)
    size = max(3.0 * across, 8.0), down * (0.22 * len(groups) + 0.9) + 0.9
    figure = new_figure("Each cluster's median and middle half", size)
    names = [plain(profile.segments[group].name, 12) for group in groups]
    for place, column in enumerate(columns):
        axes = figure.add_subplot(down, across, place + 1)
        _draw_ranges(axes, profile, column, groups)
        axes.set_yticks(range(len(groups)), names if place % across == 0 else [""] * len(names))
    note = f"The grey band and line are those of all rows{_omitted(profile, groups)}"
    figure.supxlabel(note, color=MUTED, fontsize=9)
    return figure


def _draw_ranges(axes: Axes, profile: Profile, column: int, groups: list[int]) -> None:
    low, middle, high = profile.contrasts.overall[column, 3:]
    axes.use_sticky_edges = False
    axes.axvspan(low, high, color="#eeeeee", linewidth=0)
    axes.axvline(middle, color=MUTED, linewidth=0.7, zorder=1)
    low, middle, high = profile.contrasts.within[column, groups, 3:].T
    paint = colors([profile.segments[group].cluster for group in groups])
    axes.hlines(range(len(groups)), low, high, colors=paint.tolist(), linewidth=5, alpha=0.6)
    axes.scatter(middle, range(len(groups)), s=45, c=paint, edgecolors="white", zorder=3)
    axes.set_title(plain(profile.columns[column], 28), color=INK)
    axes.set_ylim(len(groups) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _omitted(profile: Profile, groups: list[int]) -> str:
    count = len(profile.segments) + profile.left_out
    return f"; the {len(groups)} largest of {count:,} groups" if count > len(groups) else ""


def _ranked_columns(profile: Profile, groups: list[int]) -> list[int]:
    """The columns that vary: first those that lead some cluster's traits, then by separation."""
    contrasts = profile.contrasts
    leading = {t.column for group in groups for t in profile.segments[group].traits[:1]}
    beyond_chance = (contrasts.separation - contrasts.chance)[:, groups].max(axis=1)
    varying = np.flatnonzero(contrasts.overall[:, 2] > 0).tolist()
    return sorted(varying, key=lambda c: (profile.columns[c] not in leading, -beyond_chance[c]))


def _number_lines(profile: Profile, groups: list[int]) -> list[Line]:
    """Lines that are sorted by the cluster in which they stand out, so that blocks appear."""
    lines = []
    for column in _ranked_columns(profile, groups)[:MOST_COLUMNS]:
        _, mean, sd = profile.contrasts.overall[column, :3]
        means = [mean, *profile.contrasts.within[column, groups, 1]]
        figures = [readable(value, sd, float(np.nanmedian(np.abs(means)))) for value in means]
        shifts = profile.contrasts.shift[column, groups]
        lines.append(Line(plain(profile.columns[column], 34), figures, shifts))
    return sorted(lines, key=lambda line: np.nan_to_num(np.abs(line.shifts)).argmax())


def _text_lines(profile: Profile, groups: list[int]) -> list[Line]:
    values = (value for group in groups for value in profile.segments[group].values)
    distinct = {(v.column, v.value): v for v in sorted(values, key=lambda v: -v.separation)}
    lines = []
    for value in list(distinct.values())[:MOST_TEXT_VALUES]:
        overall, shares = value.overall_share, value.shares[groups]
        name = f"{plain(value.column, 16)}: {plain(value.value, 16)}"
        shifts = (shares - overall) / math.sqrt(overall * (1 - overall))
        lines.append(Line(name, [percent(share) for share in (overall, *shares)], shifts))
    return sorted(lines, key=lambda line: line.name)
