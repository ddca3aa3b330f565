"""A profile by column: a heat map of the clusters' means, and panels of their quartiles."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.findings import Finding, Trait
from clusterctl.core.profile.segments import Profile
from clusterctl.core.profile.wording import percent, readable
from clusterctl.plots.canvas import INK, MUTED, colors, new_axes, new_figure, plain

MOST_CLUSTERS = 20
MOST_NAMED = 10  # clusters whose names fit over a heat map
MOST_LINES = 36
SUMMARY_LINES = 12
MOST_PANELS = 12
FULL_SHIFT = 2.0  # the shift, in standard deviations, that gets the deepest colour


class Line(NamedTuple):
    """A line of the heat map: the whole table's figure, then each of the k clusters'."""

    subject: tuple[str, ...]  # a column, and any value
    name: str
    figures: list[str]
    shifts: Floats


def heat_map(profile: Profile) -> Figure:
    """Each cluster's means and shares, coloured by how far they are from the table's."""
    groups = profile.largest(MOST_CLUSTERS)
    others = (_number_line(profile, groups, column) for column in _ranked_columns(profile, groups))
    lines = _first(chain(_finding_lines(profile, groups), others), MOST_LINES)
    return _heat_map(profile, groups, lines, "What sets each cluster apart")


def summary(profile: Profile, most: int) -> Figure:
    """A short heat map of the `most` largest clusters' findings, for a page that has the title."""
    groups = profile.largest(most)
    lines = _first(_finding_lines(profile, groups), SUMMARY_LINES)
    return _heat_map(profile, groups, lines, "")


def _heat_map(profile: Profile, groups: list[int], lines: list[Line], title: str) -> Figure:
    lines = lines or [Line((), "no column", [""] * (len(groups) + 1), np.zeros(len(groups)))]
    segments = [profile.segments[group] for group in groups]
    letters = int(np.clip(80 / len(groups), 13, 18))
    named = len(groups) <= MOST_NAMED
    heads = [
        textwrap.wrap(plain(s.title, 60), letters, max_lines=5, placeholder="…")
        if named
        else [plain(s.name, 12)]
        for s in segments
    ]
    longest = max(map(len, chain(["All rows"], *heads, *(line.figures for line in lines))))
    width = (len(groups) + 1) * (0.07 * longest + 0.15) + 0.08 * max(len(x.name) for x in lines)
    height = 0.28 * len(lines) + 0.15 * max(map(len, heads)) + 0.9 + 0.4 * bool(title)
    figure, axes = new_axes(title, (max(width + 1.3, 8.0), max(height, 3.0)))
    shifts = np.array([np.append(np.nan, line.shifts) for line in lines])
    cells = axes.pcolormesh(shifts, cmap="RdBu_r", ec="white", lw=1)
    cells.set_clim(-FULL_SHIFT, FULL_SHIFT)
    for (row, place), shift in np.ndenumerate(shifts):
        ink = "white" if abs(shift) > 0.62 * FULL_SHIFT else INK if place else MUTED
        text = lines[row].figures[place]
        axes.text(place + 0.5, row + 0.5, text, color=ink, ha="center", va="center", size=9)
    tops = ("\n".join([*head, percent(s.share)]) for head, s in zip(heads, segments, strict=True))
    axes.set_xticks(np.arange(len(groups) + 1) + 0.5, ["All rows\n", *tops], size=8.5)
    axes.set_yticks(np.arange(len(lines)) + 0.5, [line.name for line in lines], size=9)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=INK)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    note = f"Means of numbers, and shares of rows{_omitted(profile, groups)}"
    axes.set_title(note, size=9)
    bar = figure.colorbar(
        cells, extend="both", shrink=min(3 / height, 1), ticks=range(-2, 3), pad=0.02
    )
    bar.set_label("Standard deviations\nfrom the mean of all rows", color=MUTED, size=9)
    return figure


def ranges(profile: Profile) -> Figure:
    """The most separating columns, with every cluster's median and quartiles."""
    groups = profile.largest(MOST_CLUSTERS)
    columns = _ranked_columns(profile, groups)[:MOST_PANELS]
    across = int(np.clip(len(columns), 1, 2 if len(columns) == 4 else 3))
    down = max(math.ceil(len(columns) / across), 1)
    size = max(2.4 * across + 3.2, 8.0), down * (0.22 * len(groups) + 0.9) + 0.9
    figure = new_figure("Each cluster's median and middle half", size)
    names = [plain(profile.segments[group].title, 48) for group in groups]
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


def _finding_lines(profile: Profile, groups: list[int]) -> Iterator[Line]:
    """Each cluster's first finding, then each one's second, and so on."""
    findings = chain(*zip_longest(*(profile.segments[group].findings for group in groups)))
    return (_line(profile, groups, each) for each in findings if each)


def _line(profile: Profile, groups: list[int], finding: Finding) -> Line:
    if isinstance(finding, Trait):
        return _number_line(profile, groups, profile.columns.index(finding.column), finding.is_flag)
    value, overall, shares = finding.value, finding.overall_share, finding.shares[groups]
    if finding.opposite and finding.opposite > value:  # one line for both, and Yes before No
        value, overall, shares = finding.opposite, 1 - overall, 1 - shares
    shifts = (shares - overall) / math.sqrt(overall * (1 - overall))
    name = f"{plain(finding.column, 20)}: {plain(value, 22)}"
    return Line((finding.column, value), name, list(map(percent, (overall, *shares))), shifts)


def _number_line(profile: Profile, groups: list[int], column: int, is_flag: bool = False) -> Line:
    contrasts, name = profile.contrasts, profile.columns[column]
    _, mean, sd = contrasts.overall[column, :3]
    means = [mean, *contrasts.within[column, groups, 1]]
    usual = float(np.nanmedian(np.abs(means)))
    figures = [percent(x) if is_flag and x >= 0 else readable(x, sd, usual) for x in means]
    return Line((name,), plain(name, 34), figures, contrasts.shift[column, groups])


def _first(lines: Iterable[Line], most: int) -> list[Line]:
    """The first distinct lines, sorted by the cluster in which they peak, to form blocks."""
    distinct: dict[tuple[str, ...], Line] = {}
    for line in lines:
        if len(distinct) == most:
            break
        distinct.setdefault(line.subject, line)
    return sorted(distinct.values(), key=lambda line: np.nan_to_num(np.abs(line.shifts)).argmax())
