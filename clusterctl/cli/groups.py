"""Writing what --by makes: the rows of all groups in their places, and a line about each group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clusterctl.cli.destinations import preview_hint, showing, wants_points
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import MOST_CLUSTERS, sizes_record
from clusterctl.core.arrays import Columns
from clusterctl.core.digest import cluster_sizes
from clusterctl.errors import UsageError
from clusterctl.features.encoders import Number
from clusterctl.features.features import Features
from clusterctl.features.groups import Group, Groups
from clusterctl.files.models import save_model
from clusterctl.files.read.tables import Table
from clusterctl.files.write.reports import write_json
from clusterctl.files.write.rows import write_columns
from clusterctl.fitting.groups import GroupedResult
from clusterctl.fitting.result import Method
from clusterctl.settings.jobs import Options
from clusterctl.text import Grid, Part, counted, listed

FOR_ALL_GROUPS = ("-o", "-m", "--summary", "--clusters")


def check_grouped(options: Options) -> None:
    """Refuse what can be done for one group only."""
    alone = [flag for flag in options.outputs if flag not in FOR_ALL_GROUPS]
    for flag in alone + ["--scheduler"] * bool(options.distributing.scheduler):
        raise UsageError(f"{flag} does not go with groups: use it on the rows of one group")


def deliver_groups(fitted: GroupedResult, method: Method, table: Table, options: Options) -> None:
    """Write the model, the rows and the summary of a fit to each group."""
    screen.warn(*fitted.warnings)
    if path := options.saving.save_model:
        save_model(path, fitted.saved(method, options))
    if path := options.outputs.get("--clusters"):
        from clusterctl.cli.clusters import write_clusters  # which loads Numba

        keys = (dict(zip(fitted.groups.by, group.key, strict=True)) for group, _ in fitted.results)
        write_clusters(
            path, [(key, fit) for key, (_, fit) in zip(keys, fitted.results, strict=True)]
        )
    records = [
        (
            group,
            {"columns": result.training.features.columns, "fit": result.record}
            | sizes_record(result.clusters, cluster_sizes(result.clusters, fitted.labels_of(group)))
            | {"alignment": result.alignment, **result.summary},
        )
        for group, result in fitted.results
    ]
    features = [result.training.features for _, result in fitted.results]
    write_groups(table, options, fitted.groups, fitted.columns, features, records)


def write_groups(
    table: Table,
    options: Options,
    groups: Groups,
    columns: Columns,
    features: Sequence[Features],
    records: Sequence[tuple[Group, Mapping[str, Any]]],
) -> None:
    """Write the table with its new columns, then each labelled group's record as the summary."""
    labelling = options.labelling
    used = dict.fromkeys(name for each in features for name in each.columns)
    numbers = tuple(Number(column=name) for name in used if name in groups.floats)
    typed = Features(numbers) if numbers else None
    if wants_points(labelling):
        typed = features[0].matched(table)
    write_columns(table, groups.counts, columns, labelling, typed, **showing(labelling.output))
    skipped = groups.rows - int(np.ma.count(next(iter(columns.values()))))
    if path := options.summarising.summary:
        each = [{"key": group.key, "rows": len(group.positions), **own} for group, own in records]
        write_json(path, {"by": groups.by, "rows": groups.rows, "skipped": skipped, "groups": each})
    lines = [
        [*group.key, len(group.positions), len(own["sizes"]), listed(own["sizes"], 8), own["noise"]]
        for group, own in records[:MOST_CLUSTERS]
    ]
    parts: list[Part] = [
        f"Read {counted(groups.rows, 'row')} from {table.label},"
        f" in {counted(len(groups.members), 'group')} by {listed(groups.by)}.",
        f"Features: {listed(used)}. Cluster numbers start again in each group.",
        Grid([*groups.by, "rows", "clusters", "sizes", "noise"], lines),
    ]
    if (more := len(records) - MOST_CLUSTERS) > 0:
        parts.append(f"--summary FILE has the other {counted(more, 'group')}.")
    screen.show([*parts, *preview_hint(labelling.output)])
