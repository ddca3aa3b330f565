"""From a labelled table to its profile, with all that the report needs to know of the table."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from clusterctl.cli.screen import screen
from clusterctl.core.arrays import NOISE, Ints
from clusterctl.core.profile.groups import MOST_GROUPS, Groups
from clusterctl.core.profile.segments import Profile, Segment, profile_groups
from clusterctl.errors import DataError
from clusterctl.features.categories import Categories
from clusterctl.features.described import Described, read_described
from clusterctl.files.read.tables import Table
from clusterctl.settings.features import Choosing
from clusterctl.settings.profile import ProfileSettings
from clusterctl.text import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLUSTER_NUMBER = re.compile(r"(-1|0|[1-9][0-9]{0,17})(?:\.0)?")  # pandas adds .0 beside gaps

Examples = dict[int, dict[str, str]]  # typical rows' cells, by their positions in the profile


@dataclass(frozen=True)
class Study:
    """A profile, and the n labelled rows that it describes."""

    described: Described
    groups: Groups
    labels: Ints  # n
    cluster_names: tuple[str, ...]  # empty if the labels are numbers
    profile: Profile

    @property
    def about_columns(self) -> list[str]:
        """Which columns were used, and why the others were not."""
        kinds = {
            "Numbers": list(self.described.variables.numbers),
            "Text": list(self.described.variables.categories),
            "Left out": [f"{name} ({why})" for name, why in self.described.left_out.items()],
        }
        return [f"{kind}: {listed(names)}." for kind, names in kinds.items() if names]

    def label(self, segment: Segment) -> int | str:
        """What the cluster column holds for a segment's rows."""
        return segment.name if self.cluster_names and segment.cluster != NOISE else segment.cluster

    def row_numbers(self, segment: Segment) -> list[int]:
        """Where the typical rows are in the table, counting from 1 below the header."""
        return [row + 1 for row in segment.typical_rows]

    def examples(self, table: Table) -> Examples:
        """Every cell of the typical rows, as the table has it."""
        rows = [row for segment in self.profile.segments for row in segment.typical_rows]
        return dict(zip(rows, self.described.cells(np.array(rows, int), table.names), strict=True))

    def picture(self, kind: str) -> "Figure":
        """The picture that --plot-kind names."""
        from clusterctl.plots import profile, scatter

        if kind != "clusters":
            return {"heatmap": profile.heat_map, "ranges": profile.ranges}[kind](self.profile)
        names, title = dict(enumerate(self.cluster_names)), "The rows, by cluster"
        rows, numbers = np.sort(self.groups.rows), self.described.variables.numbers
        return scatter.clusters(
            np.transpose([column[rows] for column in numbers.values()]),
            self.labels[rows],
            self.profile.columns,
            title=title,
            cluster_names=names,
        )


def study_table(table: Table, choosing: Choosing, column: str, settings: ProfileSettings) -> Study:
    """Read a table whose labels are in `column`, and profile the rows that have one."""
    column = table.find.one(column, "for --cluster-column")
    described = read_described(table, choosing, [column], screen.progress)
    labelled = described.carried[column].codes >= 0
    if not labelled.any():
        raise DataError(f"column {column!r} has no labels: name another with --cluster-column")
    if not described.variables.numbers:
        raise DataError(f"{table.label} has no numeric column to describe")
    screen.warn(*described.warnings)
    if unlabelled := int((~labelled).sum()):
        screen.warn(f"left out {counted(unlabelled, 'row')} with no label")

    screen.progress("profiling", 0, None)
    labels, cluster_names = _labels(described.carried[column])
    groups = Groups.of(labels, labelled)
    profile = profile_groups(described.variables, groups, settings, cluster_names)
    if profile.left_out:
        count = MOST_GROUPS + profile.left_out
        screen.warn(f"only the {MOST_GROUPS:,} largest of the {count:,} groups are described")
    return Study(described, groups, labels, cluster_names, profile)


def _labels(column: Categories) -> tuple[Ints, tuple[str, ...]]:
    """The rows' cluster numbers, and what each number stands for if the labels are text."""
    numbers = [int(found[1]) for name in column.names if (found := CLUSTER_NUMBER.fullmatch(name))]
    if len(numbers) == len(column.names):
        return np.array(numbers)[column.codes], ()
    numbers = [NOISE if name == str(NOISE) else code for code, name in enumerate(column.names)]
    return np.array(numbers)[column.codes], column.names
