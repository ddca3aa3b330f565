"""Applying a model that was fitted with --by."""

from typing import TYPE_CHECKING

import numpy as np

from clusterctl.cli.applying.drift import check_drift, check_rows, compared
from clusterctl.cli.applying.labellers import Labeller, has_places, label_batch, new_suffixes
from clusterctl.cli.groups import check_grouped, write_groups
from clusterctl.cli.opening import opened
from clusterctl.cli.screen import screen
from clusterctl.core.model import Model
from clusterctl.features.groups import Groups
from clusterctl.files.models import (
    GroupedModel,
)
from clusterctl.files.write.shards import RowTotals
from clusterctl.fitting.groups import group_warnings
from clusterctl.fitting.training import skipped_warning
from clusterctl.settings.jobs import Options

if TYPE_CHECKING:
    pass


def apply_to_groups(
    options: Options,
    grouped: GroupedModel[Model],
    labeller: Labeller,
    max_drift: float | None,
    rate: float,
) -> None:
    """Label each group with its own model. The drift is that of the group that moved most."""
    check_grouped(options)
    models, first = grouped.models, grouped.groups[0].model
    stand_in = labeller(first, np.ones((1, first.features.width)))
    labelled = [(np.empty(0, np.int64), {suffix: cells[:0] for suffix, cells in stand_in.items()})]
    said, records, worst = [], [], []
    with opened(options, list(stand_in), first.features, places=has_places(first)) as table:
        check_rows(table, max_drift)
        groups = Groups.of(table, grouped.by)
        for group in groups.members:
            if (saved := models.get(group.key)) is None:
                said.append((group, "its rows have no label: the model has no such group"))
                continue
            rows, usable, gaps = saved.features.usable(saved.features.read_all(group.table))
            skipped, batch = len(usable) - len(rows), None
            said += [(group, each) for each in skipped_warning(skipped, len(usable))]
            if len(rows):
                columns, batch = label_batch(
                    saved, labeller, new_suffixes(saved, labeller), rate, rows
                )
                labelled.append((group.positions[usable], columns))
            changes, record = compared(saved, RowTotals(len(usable), skipped, gaps, batch), rate)
            records.append((group, record))
            worst += [(change, saved.features, f" in {group.name}") for change in changes[:1]]
        screen.warn(*group_warnings(groups, said))
        features = [each.features for each in models.values()]
        write_groups(table, options, groups, groups.joined(labelled), features, records)
    if max_drift is not None and worst:
        change, own, where = max(worst, key=lambda each: each[0].distance)
        check_drift(change, own, max_drift, where)
