"""New rows compared with a model's training data, as a record and in words."""

from dataclasses import asdict
from typing import Any

import numpy as np

from clusterctl.cli.screen import screen
from clusterctl.cli.summary import sizes_record
from clusterctl.core.arrays import NOISE
from clusterctl.core.drift import Change, compare, tally
from clusterctl.core.model import Model
from clusterctl.errors import DataError, DriftError
from clusterctl.features.features import Features
from clusterctl.files.models import SavedModel
from clusterctl.files.read.tables import Table
from clusterctl.files.write.shards import RowTotals
from clusterctl.text import Grid, Part, Share

MOST_CHANGES = 5


def compared(
    saved: SavedModel[Model], applied: RowTotals[Any], outlier_rate: float
) -> tuple[list[Change], dict[str, Any]]:
    """Every comparison, the largest distance first, and the record of --summary."""
    model, features = saved.parameters, saved.features
    nothing = np.empty((0, features.one_hot.width)), np.empty(0, dtype=np.int64)
    batch = applied.summary or tally(model, saved.digest, *nothing, 0)
    spans = map(features.one_hot.spans.__getitem__, features.categories)
    indicators = {at for span in spans for at in range(span.start, span.stop)}
    changes = compare(
        model, saved.digest, batch, applied.rows, applied.missing_share, outlier_rate, indicators
    )
    # A category's indicators all have the same gaps.
    changes = list({subject(change, features): change for change in changes}.values())
    return changes, {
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


def about_drift(changes: list[Change], features: Features) -> list[Part]:
    """What moved most."""
    moved = [change for change in changes[:MOST_CHANGES] if change.distance > 0]
    if not moved:
        return ["Drift 0: no share, mean, spread or outlier rate moved further than chance allows."]
    rows = []
    for change in moved:
        shown = float if change.measure in ("mean", "spread") else Share
        values = shown(change.before), shown(change.now), round(change.distance, 3)
        rows.append([subject(change, features), *values])
    title = f"Drift {moved[0].distance:.3f}"
    return [Grid(["moved most", "training", "now", "distance"], rows, title)]


def subject(change: Change, features: Features) -> str:
    """What was compared, in words."""
    if change.subject is None:
        return change.measure
    if change.measure == "share":
        return f"share of {'noise' if change.subject == NOISE else f'cluster {change.subject}'}"
    if change.measure in ("mean", "spread"):  # which may be of a logarithm or a power
        return f"{change.measure} of {features.one_hot.captions[change.subject]}"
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


def check_drift(change: Change, features: Features, most: float, where: str = "") -> None:
    """Fail the run if the largest change is past --max-drift."""
    if change.distance > most:
        raise DriftError(
            f"drift of {change.distance:.2f} is past --max-drift {most:g}{where}:"
            f" the {subject(change, features)} went from {change.before:.4g}"
            f" to {change.now:.4g}. The output was written"
        )


def check_rows(table: Table, max_drift: float | None) -> None:
    """Warn of a table with no rows, or refuse it if its drift was to be checked."""
    if table.is_empty and max_drift is not None:
        raise DataError(f"{table.label} has no rows to check for drift, so nothing was written")
    if table.is_empty:
        screen.warn(f"{table.label} has no rows")
