"""From a labelled table to its profile, with all that the report needs to know of the table."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from clusterctl.cli.layout import counted
from clusterctl.cli.screen import screen
from clusterctl.core.arrays import NOISE, Ints
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.profile.groups import MOST_GROUPS
from clusterctl.core.profile.segments import Profile, Segment, profile_clusters
from clusterctl.core.profile.text import TextColumn
from clusterctl.errors import DataError
from clusterctl.features.choosing import ID, MIXED, TEXT
from clusterctl.features.dataset import Categories, Dataset, Needs, read_dataset, rows_as_text
from clusterctl.files.read.tables import Table
from clusterctl.settings.features import Choosing
from clusterctl.settings.profile import ProfileSettings
from clusterctl.text import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CATEGORICAL = (TEXT, ID, MIXED)  # reasons why a column is not a feature
CLUSTER_NUMBER = re.compile(r"(-1|0|[1-9][0-9]{0,17})(?:\.0)?")  # pandas adds .0 beside gaps

Examples = dict[int, dict[str, str]]  # typical rows' cells, by their positions in the profile


@dataclass(frozen=True)
class Study:
    """A profile, and the n labelled rows that it describes."""

    dataset: Dataset
    labelled: Ints  # n positions among the dataset's usable rows
    blocks: Blocks
    labels: Ints  # n
    cluster_names: tuple[str, ...]  # empty if the labels are numbers
    text_columns: tuple[str, ...]
    profile: Profile

    @property
    def about_columns(self) -> list[str]:
        """Which columns were used, and why the others were not."""
        left_out = self.dataset.left_out.items()
        unused = [
            f"{n} ({why})" for n, why in left_out if why != "labels" and n not in self.text_columns
        ]
        kinds = {
            "Numbers": self.dataset.features.columns,
            "Text": self.text_columns,
            "Left out": unused,
        }
        return [f"{kind}: {listed(names)}." for kind, names in kinds.items() if names]

    def label(self, segment: Segment) -> int | str:
        """What the cluster column holds for a segment's rows."""
        return segment.name if self.cluster_names and segment.cluster != NOISE else segment.cluster

    def row_numbers(self, segment: Segment) -> list[int]:
        """Where the typical rows are in the table, counting from 1 below the header."""
        usable, skipped = self.labelled[list(segment.typical_rows)], self.dataset.skipped
        earlier = np.searchsorted(skipped - np.arange(len(skipped)), usable, side="right")
        return [int(number) for number in usable + earlier + 1]

    def examples(self, table: Table) -> Examples:
        """Every cell of the typical rows, as the table has it."""
        positions = [row for segment in self.profile.segments for row in segment.typical_rows]
        cells = rows_as_text(table, self.dataset, self.labelled[positions].tolist())
        return dict(zip(positions, cells, strict=True))

    def picture(self, kind: str) -> "Figure":
        """The picture that --plot-kind names."""
        from clusterctl.plots import profile, scatter

        if kind != "clusters":
            return {"heatmap": profile.heat_map, "ranges": profile.ranges}[kind](self.profile)
        names, title = dict(enumerate(self.cluster_names)), "The rows, by cluster"
        return scatter.clusters(
            self.blocks.gather().rows,
            self.labels,
            self.profile.columns,
            title=title,
            cluster_names=names,
        )


def study_table(table: Table, choosing: Choosing, column: str, settings: ProfileSettings) -> Study:
    """Read a table whose labels are in `column`, and profile the rows that have one."""
    column = table.find.one(column, "for --cluster-column")
    needs = Needs(gaps=True, text=True, carried=(column,), row_bytes=16, cell_bytes=32)
    dataset = read_dataset(table, choosing, needs, progress=screen.progress)
    labelled = np.flatnonzero(dataset.carried[column].codes >= 0)
    if not len(labelled):
        raise DataError(f"column {column!r} has no labels: name another with --cluster-column")
    screen.warn(*(each for each in dataset.warnings if each not in table.warnings))
    lacking = {"no label": dataset.blocks.count - len(labelled), "no numbers": len(dataset.skipped)}
    screen.warn(*(f"left out {counted(n, 'row')} with {what}" for what, n in lacking.items() if n))

    screen.progress("profiling", 0, None)
    blocks = dataset.blocks
    if len(labelled) < blocks.count:
        blocks = as_blocks(blocks.take(labelled).rows, gaps=True)
    labels, cluster_names = _labels(dataset.carried[column], labelled)
    text = [
        TextColumn(name, cells.codes[labelled], cells.names)
        for name, cells in dataset.text.items()
        if dataset.left_out.get(name) in CATEGORICAL and 2 * len(cells.names) <= len(labelled)
    ]
    names = dataset.features.names
    profile = profile_clusters(
        blocks, labels, settings, names=names, text=text, cluster_names=cluster_names
    )
    if profile.left_out:
        groups = MOST_GROUPS + profile.left_out
        screen.warn(f"only the {MOST_GROUPS:,} largest of the {groups:,} groups are described")
    texts = tuple(each.name for each in text)
    return Study(dataset, labelled, blocks, labels, cluster_names, texts, profile)


def _labels(column: Categories, rows: Ints) -> tuple[Ints, tuple[str, ...]]:
    """These rows' cluster numbers, and what each number stands for if the labels are text."""
    numbers = [int(found[1]) for name in column.names if (found := CLUSTER_NUMBER.fullmatch(name))]
    if len(numbers) == len(column.names):
        return np.array(numbers)[column.codes[rows]], ()
    numbers = [NOISE if name == str(NOISE) else code for code, name in enumerate(column.names)]
    return np.array(numbers)[column.codes[rows]], column.names
