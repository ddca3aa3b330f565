"""From a table and its labels to a profile, with all that a report needs to know of the table."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.core.arrays import NOISE, Bools, Ints
from clusterctl.core.profile import segments
from clusterctl.core.profile.categories import count_values
from clusterctl.core.profile.groups import MOST_GROUPS, Groups
from clusterctl.core.profile.segments import Profile, Segment, profile_groups
from clusterctl.core.profile.variables import TextColumn
from clusterctl.core.progress import Progress, silent
from clusterctl.errors import DataError
from clusterctl.features.categories import Categories
from clusterctl.features.described import Described, read_described
from clusterctl.features.labels import cluster_labels
from clusterctl.files.read.tables import Table, is_table, table_of
from clusterctl.settings.features import Choosing
from clusterctl.settings.profile import ProfileSettings
from clusterctl.text import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Study:
    """A profile, and the table that it describes."""

    table: Table
    settings: ProfileSettings
    described: Described
    groups: Groups
    labels: Ints  # one for each row
    text_labels: bool  # whether the table's labels are text
    profile: Profile
    warnings: tuple[str, ...]

    @property
    def names(self) -> dict[int, str]:
        """A name for each cluster, by its number."""
        return {s.cluster: s.title for s in self.profile.segments if s.cluster != NOISE}

    @property
    def about_columns(self) -> list[str]:
        """Which columns were used, and why the others were not."""
        variables = self.described.variables
        kinds = {
            "Numbers": list(variables.numbers),
            "Text": list(variables.categories),
            "Free text": list(variables.texts),
            "Embedding": list(variables.embeddings),
            "Left out": [f"{name} ({why})" for name, why in self.described.left_out.items()],
        }
        return [f"{kind}: {listed(names)}." for kind, names in kinds.items() if names]

    def label(self, segment: Segment) -> int | str:
        """What the cluster column holds for a segment's rows."""
        return segment.name if self.text_labels and segment.cluster != NOISE else segment.cluster

    @cached_property
    def examples(self) -> dict[int, dict[str, str]]:
        """The typical rows' cells but for embeddings, by position. The table must be open."""
        rows = [row for segment in self.profile.segments for row in segment.typical_rows]
        names = [n for n in self.table.names if n not in self.described.variables.embeddings]
        cells = self.described.cells(names, np.array(rows, int)) if names else [{} for _ in rows]
        return dict(zip(rows, cells, strict=True))

    def picture(self, kind: str) -> "Figure":
        """The picture that --plot-kind names."""
        from clusterctl.plots import profile

        if kind == "clusters":
            return profile.rows(self.profile, self.described.variables, self.groups, self.labels)
        if kind == "ranges" and not self.profile.columns:
            raise DataError("--plot-kind ranges needs a numeric column: use heatmap")
        return {"heatmap": profile.heat_map, "ranges": profile.ranges}[kind](self.profile)


def profile_table(
    table: Table,
    labels: str | Ints,
    settings: ProfileSettings = ProfileSettings(),
    choosing: Choosing = Choosing(),
    *,
    labelled: Bools | None = None,
    names: Mapping[int, str] | None = None,
    rules: bool = True,
    progress: Progress = silent,
) -> Study:
    """Profile a table by its column of labels, or by a number for each row that is `labelled`.

    Clusters without `names` get made ones. Leaving out the `rules` saves a reading of the table.
    """
    carried = [table.find.one(labels, "for --cluster-column")] if isinstance(labels, str) else []
    carried += [found for column in carried if (found := table.find.get(f"{column}_name"))]
    described = read_described(table, choosing, settings, carried, rules=rules, progress=progress)
    text_labels: tuple[str, ...] = ()
    if isinstance(labels, str):
        labelled = described.carried[carried[0]].codes >= 0
        labels, text_labels = cluster_labels(described.carried[carried[0]])
        if not labelled.any():
            raise DataError(
                f"column {carried[0]!r} has no labels: name another with --cluster-column"
            )
    progress("profiling", 0, None)
    groups = Groups.of(labels, np.ones(described.rows, bool) if labelled is None else labelled)
    if len(carried) > 1:
        names = _commonest(described.carried[carried[1]], groups)
    profile = profile_groups(described.variables, groups, settings, text_labels, names or {})
    warnings = list(described.warnings)
    if unlabelled := described.rows - profile.rows:
        warnings.append(f"left out {counted(unlabelled, 'row')} with no label")
    if profile.left_out:
        count = MOST_GROUPS + profile.left_out
        warnings.append(f"only the {MOST_GROUPS:,} largest of the {count:,} groups are described")
    return Study(
        table, settings, described, groups, labels, bool(text_labels), profile, tuple(warnings)
    )


def profile_clusters(
    data: Any, labels: Any, settings: ProfileSettings = ProfileSettings(), **options: Any
) -> Profile:
    """What sets each cluster of a table or an array apart, given a label for each row.

    For a pandas, Polars or Arrow table, `labels` may be a column's name, and the keywords are
    `columns`, `exclude` and `na`. For an array they are `names` and `cluster_names`.
    """
    if not is_table(data):
        return segments.profile_clusters(data, labels, settings, **options)
    column, extra = (labels, {}) if isinstance(labels, str) else ("(labels)", {"(labels)": labels})
    table = table_of(data, extra, na=options.pop("na", ()))
    return profile_table(table, column, settings, Choosing(**options)).profile


def _commonest(column: Categories, groups: Groups) -> dict[int, str]:
    """Each cluster's commonest value, if it has one."""
    values, counts = count_values(TextColumn("", column.codes, column.names), groups, MOST_GROUPS)
    found = zip(groups.labels.tolist(), counts, strict=False)
    return {cluster: values[own.argmax()] for cluster, own in found if own.any()}
