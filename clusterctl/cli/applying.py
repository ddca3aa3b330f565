"""What predict, proba and score share: streaming a table through a saved model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.cli.destinations import PREVIEW_HINT, previewing
from clusterctl.cli.drift import about_drift, compared, subject
from clusterctl.cli.opening import budget_of, opened
from clusterctl.cli.reports import write_picture
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import about_clusters
from clusterctl.core.arrays import Columns, Floats
from clusterctl.core.drift import Change, Tally, tally
from clusterctl.core.model import Model
from clusterctl.errors import DataError, DriftError
from clusterctl.features.features import Features
from clusterctl.features.needs import Needs
from clusterctl.files.models import (
    AnyModel,
    GroupedModel,
    SavedModel,
    load_any,
    load_document,
    named,
)
from clusterctl.files.read.tables import Table
from clusterctl.files.write.reports import write_json
from clusterctl.files.write.shards import RowTotals
from clusterctl.files.write.streaming import apply_model
from clusterctl.fitting.scoring import assessed, scores
from clusterctl.fitting.training import Training, skipped_warning
from clusterctl.settings.applying import OutlierSettings
from clusterctl.settings.jobs import Options
from clusterctl.text import Part, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Saved = SavedModel[Model]
Labeller = Callable[[Saved, Floats], Columns]

MODEL_BYTES = 4  # for each byte of a model's text, while it is parsed
DRIFT_OUTLIER_RATE = OutlierSettings().outlier_rate


def applied_model(options: Options) -> AnyModel:
    """The command's model, unless reading it would pass --memory-limit."""
    document = load_document(options.applying.model)
    need, what = MODEL_BYTES * len(document.text), f"the model {document.label}"
    budget_of(options).require(need, what, "fit a smaller one")
    return load_any(document)


def predictions(saved: Saved, rows: Floats) -> Columns:
    """The columns of `predict`."""
    return named(saved.parameters.label(rows), saved.names)


def probabilities(saved: Saved, rows: Floats) -> Columns:
    """The columns of `proba`."""
    return saved.parameters.label_with_proba(rows)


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
        _apply_to_groups(options, saved, labeller, max_drift, outlier_rate)
        return
    labelling, plot, suffixes = options.labelling, options.plotting.plot, _suffixes(saved, labeller)
    watched = max_drift is not None or not screen.quiet or bool(options.summarising.summary)
    with opened(
        options, suffixes, saved.features, once=plot is None, places=_has_places(saved)
    ) as table:
        _check_rows(table, max_drift)
        write_picture(plot, partial(_picture, options, table, saved, labeller, outlier_rate))
        applied = apply_model(
            table,
            saved.features,
            partial(_label, saved, labeller, suffixes, outlier_rate if watched else None),
            labelling,
            width=len(suffixes),
            preview=previewing(labelling.output),
            progress=screen.progress_beside_rows(labelling.output),
        )
    screen.warn(*skipped_warning(applied.skipped, applied.rows))
    if not watched:
        return
    changes = _summarise(options, saved, applied, table.label, outlier_rate)
    if max_drift is not None and changes:
        _check_drift(changes[0], saved.features, max_drift)


def _apply_to_groups(
    options: Options,
    grouped: GroupedModel[Model],
    labeller: Labeller,
    max_drift: float | None,
    rate: float,
) -> None:
    """The same with each group's own model. The drift is that of the group that moved most."""
    from clusterctl.cli.groups import check_grouped, write_groups
    from clusterctl.features.groups import Groups
    from clusterctl.fitting.groups import group_warnings

    check_grouped(options)
    models, first = grouped.models, grouped.groups[0].model
    stand_in = labeller(first, np.ones((1, first.features.width)))
    labelled = [(np.empty(0, np.int64), {suffix: cells[:0] for suffix, cells in stand_in.items()})]
    said, records, worst = [], [], []
    with opened(options, list(stand_in), first.features, places=_has_places(first)) as table:
        _check_rows(table, max_drift)
        groups = Groups.of(table, grouped.by)
        for group in groups.members:
            if (saved := models.get(group.key)) is None:
                said.append((group, "its rows have no label: the model has no such group"))
                continue
            rows, usable, gaps = saved.features.usable(saved.features.read_all(group.table))
            skipped, batch = len(usable) - len(rows), None
            said += [(group, each) for each in skipped_warning(skipped, len(usable))]
            if len(rows):
                columns, batch = _label(saved, labeller, _suffixes(saved, labeller), rate, rows)
                labelled.append((group.positions[usable], columns))
            changes, record = compared(saved, RowTotals(len(usable), skipped, gaps, batch), rate)
            records.append((group, record))
            worst += [(change, saved.features, f" in {group.name}") for change in changes[:1]]
        screen.warn(*group_warnings(groups, said))
        features = [each.features for each in models.values()]
        write_groups(table, options, groups, groups.joined(labelled), features, records)
    if max_drift is not None and worst:
        change, own, where = max(worst, key=lambda each: each[0].distance)
        _check_drift(change, own, max_drift, where)


def _has_places(saved: Saved) -> bool:
    """Whether the model's rows are latitude and longitude."""
    metric = getattr(saved.parameters, "metric", None)
    return metric is not None and metric.name == "haversine"


def _suffixes(saved: Saved, labeller: Labeller) -> list[str]:
    return list(labeller(saved, np.ones((1, saved.features.width))))


def _check_rows(table: Table, max_drift: float | None) -> None:
    if table.is_empty and max_drift is not None:
        raise DataError(f"{table.label} has no rows to check for drift, so nothing was written")
    if table.is_empty:
        screen.warn(f"{table.label} has no rows")


def _check_drift(change: Change, features: Features, most: float, where: str = "") -> None:
    if change.distance > most:
        raise DriftError(
            f"drift of {change.distance:.2f} is past --max-drift {most:g}{where}:"
            f" the {subject(change, features)} went from {change.before:.4g}"
            f" to {change.now:.4g}. The output was written"
        )


def _label(
    saved: Saved, labeller: Labeller, suffixes: list[str], rate: float | None, rows: Floats
) -> tuple[Columns, Tally | tuple[()]]:
    """A batch's new columns, and its tally unless nobody will see that."""
    if rate is None:
        return labeller(saved, rows), ()
    model = saved.parameters
    known = named(assessed(saved, rows, rate), saved.names) if model.score_name else {}
    if not known.keys() >= set(suffixes):
        known = {**known, **labeller(saved, rows)}
    batch = tally(
        model,
        saved.digest,
        saved.features.indicated(rows),
        known[""],
        np.sum(known.get("_outlier", 0)),
    )
    return {suffix: known[suffix] for suffix in suffixes}, batch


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
    screen.show([*parts, PREVIEW_HINT] if previewing(options.labelling.output) else parts)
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
    return applied_picture(model, rows, saved.features, new, count, geographic=_has_places(saved))
