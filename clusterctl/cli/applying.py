"""What predict, proba and score share: streaming a table through a saved model."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.cli.deliver import write_picture
from clusterctl.cli.destinations import PREVIEW_HINT, previewing
from clusterctl.cli.running import opened
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import about_clusters, sizes_record
from clusterctl.core.arrays import NOISE, Columns, Floats
from clusterctl.core.drift import Change, Tally, compare, tally
from clusterctl.core.model import Model
from clusterctl.errors import DataError, DriftError
from clusterctl.features.features import Features
from clusterctl.features.plan import Needs
from clusterctl.files.models import SavedModel
from clusterctl.files.read.tables import Table
from clusterctl.files.write.reports import write_json
from clusterctl.files.write.rows import Applied, apply_model
from clusterctl.fitting.training import Training, skipped_warning
from clusterctl.settings.applying import OutlierSettings
from clusterctl.settings.jobs import Options
from clusterctl.text import Grid, Part, Share, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Saved = SavedModel[Model]
Labeller = Callable[[Saved, Floats], Columns]

DRIFT_OUTLIER_RATE = OutlierSettings().outlier_rate
MOST_CHANGES = 5


def predictions(saved: Saved, rows: Floats) -> Columns:
    """The columns of `predict`."""
    return saved.parameters.label(rows)


def probabilities(saved: Saved, rows: Floats) -> Columns:
    """The columns of `proba`."""
    return saved.parameters.label_with_proba(rows)


def scores(saved: Saved, rows: Floats, rate: float) -> Columns:
    """The columns of `score`."""
    return {suffix: cells for suffix, cells in _assessed(saved, rows, rate).items() if suffix}


def apply_saved(
    options: Options,
    saved: Saved,
    labeller: Labeller,
    *,
    max_drift: float | None = None,
    outlier_rate: float = DRIFT_OUTLIER_RATE,
) -> None:
    """Write the table with the labeller's columns, then say how it compares with training."""
    labelling, plot = options.labelling, options.plotting.plot
    suffixes = list(labeller(saved, np.zeros((1, saved.features.width))))
    watched = max_drift is not None or not screen.quiet or bool(options.summarising.summary)
    with opened(options, suffixes, saved.features, once=plot is None) as table:
        if table.is_empty and max_drift is not None:
            raise DataError(f"{table.label} has no rows to check for drift, so nothing was written")
        if table.is_empty:
            screen.warn(f"{table.label} has no rows")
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
    if max_drift is not None and changes and changes[0].distance > max_drift:
        raise DriftError(
            f"drift of {changes[0].distance:.2f} is past --max-drift {max_drift:g}:"
            f" the {_subject(changes[0], saved.features)} went from {changes[0].before:.4g}"
            f" to {changes[0].now:.4g}. The output was written"
        )


def _label(
    saved: Saved, labeller: Labeller, suffixes: list[str], rate: float | None, rows: Floats
) -> tuple[Columns, Tally | tuple[()]]:
    """A batch's new columns, and its tally unless nobody will see that."""
    if rate is None:
        return labeller(saved, rows), ()
    model = saved.parameters
    known = _assessed(saved, rows, rate) if model.score_name else {}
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


def _assessed(saved: Saved, rows: Floats, rate: float) -> Columns:
    model = saved.parameters
    labels, values = model.assess(rows)
    outliers = saved.digest.outliers(model, values, rate)
    return {"": labels, str(model.score_name): values, "_outlier": outliers}


def _summarise(
    options: Options, saved: Saved, applied: Applied[Any], source: str, outlier_rate: float
) -> list[Change]:
    model, features = saved.parameters, saved.features
    nothing = np.empty((0, features.one_hot.width)), np.empty(0, dtype=np.int64)
    batch = applied.summary or tally(model, saved.digest, *nothing, 0)
    spans = map(features.one_hot.spans.__getitem__, features.categories)
    indicators = {at for span in spans for at in range(span.start, span.stop)}
    changes = compare(
        model, saved.digest, batch, applied.rows, applied.missing_share, outlier_rate, indicators
    )
    # A category's indicators all have the same gaps.
    changes = list({_subject(change, features): change for change in changes}.values())
    if path := options.summarising.summary:
        record = {
            "columns": saved.columns,
            "rows": applied.rows,
            "skipped": applied.skipped,
            "fit": saved.fit,
            **sizes_record(model.clusters, batch.sizes),
            "outliers": batch.outliers if model.score_name else None,
            "drift": {
                "distance": changes[0].distance if changes else 0.0,
                "changes": [_change_record(change, features) for change in changes],
            },
        }
        write_json(path, record)
    parts: list[Part] = [f"Read {counted(applied.rows, 'row')} from {source}.", model.in_words()]
    if model.score_name and (labelled := batch.sizes.sum()):
        parts.append(
            f"Outliers: {batch.outliers:,} ({batch.outliers / labelled:.1%}),"
            f" against {outlier_rate:.1%} of the training rows."
        )
    parts += about_clusters(model.clusters, batch.sizes, None, saved.features, saved.digest.shares)
    parts += _about_drift(changes, features)
    screen.show([*parts, PREVIEW_HINT] if previewing(options.labelling.output) else parts)
    return changes


def _about_drift(changes: list[Change], features: Features) -> list[Part]:
    moved = [change for change in changes[:MOST_CHANGES] if change.distance > 0]
    if not moved:
        return ["Drift 0: no share, mean, spread or outlier rate moved further than chance allows."]
    rows = []
    for change in moved:
        shown = float if change.measure in ("mean", "spread") else Share
        values = shown(change.before), shown(change.now), round(change.distance, 3)
        rows.append([_subject(change, features), *values])
    title = f"Drift {moved[0].distance:.3f}"
    return [Grid(["moved most", "training", "now", "distance"], rows, title)]


def _subject(change: Change, features: Features) -> str:
    if change.subject is None:
        return change.measure
    if change.measure == "share":
        return f"share of {'noise' if change.subject == NOISE else f'cluster {change.subject}'}"
    return f"{change.measure.removeprefix('value ')} of {_column(change, features)}"


def _column(change: Change, features: Features) -> str:
    at = change.subject or 0
    if change.measure != "missing share":
        return features.one_hot.names[at]
    spans = ((name, features.spans[name]) for name in features.categories)
    return next((name for name, span in spans if span.start <= at < span.stop), features.names[at])


def _change_record(change: Change, features: Features) -> dict[str, Any]:
    of_column = change.subject is not None and change.measure != "share"
    return asdict(change) | ({"subject": _column(change, features)} if of_column else {})


def _picture(
    options: Options, table: Table, saved: Saved, labeller: Labeller, outlier_rate: float
) -> "Figure":
    from clusterctl.plots.applied import applied_picture

    training = Training(
        table, replace(options, previous=saved, given=frozenset()), Needs(gaps=True, latent=True)
    )
    rows, model = training.drawn().rows, saved.parameters
    new = labeller(saved, rows) | (scores(saved, rows, outlier_rate) if model.score_name else {})
    return applied_picture(model, rows, saved.features.captions, new, training.dataset.blocks.count)
