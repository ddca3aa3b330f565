"""Streaming a table through a saved model, and saying how it compares with training."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.cli.applying.drift import about_drift, check_drift, check_rows, compared
from clusterctl.cli.applying.labellers import Labeller, Saved, has_places, label_batch, new_suffixes
from clusterctl.cli.destinations import preview_hint, showing
from clusterctl.cli.opening import budget_of, opened
from clusterctl.cli.reports import write_picture
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import about_clusters
from clusterctl.core.drift import Change
from clusterctl.features.needs import Needs
from clusterctl.files.models import (
    AnyModel,
    GroupedModel,
    load_any,
    load_document,
)
from clusterctl.files.read.tables import Table
from clusterctl.files.write.reports import write_json
from clusterctl.files.write.shards import RowTotals
from clusterctl.files.write.streaming import apply_model
from clusterctl.fitting.scoring import scores
from clusterctl.fitting.training import Training, skipped_warning
from clusterctl.settings.applying import OutlierSettings
from clusterctl.settings.jobs import Options
from clusterctl.text import Part, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MODEL_BYTES = 4  # for each byte of a model's text, while it is parsed
DRIFT_OUTLIER_RATE = OutlierSettings().outlier_rate


def applied_model(options: Options) -> AnyModel:
    """The command's model, unless reading it would pass --memory-limit."""
    document = load_document(options.applying.model)
    need, what = MODEL_BYTES * len(document.text), f"the model {document.label}"
    budget_of(options).require(need, what, "fit a smaller one")
    return load_any(document)


def apply_saved(
    options: Options,
    saved: AnyModel,
    labeller: Labeller,
    *,
    max_drift: float | None = None,
    outlier_rate: float = DRIFT_OUTLIER_RATE,
) -> None:
    """Write the table with the labeller's columns, then say how it compares with training."""
    if isinstance(saved, GroupedModel):
        from clusterctl.cli.applying.groups import apply_to_groups

        apply_to_groups(options, saved, labeller, max_drift, outlier_rate)
        return
    labelling, plot, suffixes = (
        options.labelling,
        options.plotting.plot,
        new_suffixes(saved, labeller),
    )
    watched = max_drift is not None or not screen.quiet or bool(options.summarising.summary)
    with opened(
        options, suffixes, saved.features, once=plot is None, places=has_places(saved)
    ) as table:
        check_rows(table, max_drift)
        write_picture(plot, partial(_picture, options, table, saved, labeller, outlier_rate))
        label = partial(label_batch, saved, labeller, suffixes, outlier_rate if watched else None)
        shown = showing(labelling.output)
        applied = apply_model(table, saved.features, label, labelling, width=len(suffixes), **shown)
    screen.warn(*skipped_warning(applied.skipped, applied.rows))
    if not watched:
        return
    changes = _summarise(options, saved, applied, table.label, outlier_rate)
    if max_drift is not None and changes:
        check_drift(changes[0], saved.features, max_drift)


def _summarise(
    options: Options, saved: Saved, applied: RowTotals[Any], source: str, outlier_rate: float
) -> list[Change]:
    model, features = saved.parameters, saved.features
    changes, record = compared(saved, applied, outlier_rate)
    if path := options.summarising.summary:
        write_json(path, record)
    sizes, outliers = np.append(record["noise"], record["sizes"]), record["outliers"]
    parts: list[Part] = [f"Read {counted(applied.rows, 'row')} from {source}.", model.in_words()]
    if model.score_name and (labelled := sizes.sum()):
        parts.append(
            f"Outliers: {outliers:,} ({outliers / labelled:.1%}),"
            f" against {outlier_rate:.1%} of the training rows."
        )
    parts += about_clusters(model.clusters, sizes, None, features, saved.digest.shares)
    parts += about_drift(changes, features)
    screen.show([*parts, *preview_hint(options.labelling.output)])
    return changes


def _picture(
    options: Options, table: Table, saved: Saved, labeller: Labeller, outlier_rate: float
) -> "Figure":
    from clusterctl.plots.applied import applied_picture

    training = Training(
        table, replace(options, previous=saved, given=frozenset()), Needs(gaps=True, latent=True)
    )
    rows, model = training.drawn().rows, saved.parameters
    new = labeller(saved, rows) | (scores(saved, rows, outlier_rate) if model.score_name else {})
    count = training.dataset.blocks.count
    return applied_picture(model, rows, saved.features, new, count, geographic=has_places(saved))
