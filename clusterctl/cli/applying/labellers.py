"""The new columns that a saved model gives a batch of rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from clusterctl.core.arrays import Columns, Floats
from clusterctl.core.drift import Tally, tally
from clusterctl.core.model import Model
from clusterctl.files.models import (
    SavedModel,
    named,
)
from clusterctl.fitting.scoring import assessed

if TYPE_CHECKING:
    pass

Saved = SavedModel[Model]
Labeller = Callable[[Saved, Floats], Columns]


def predictions(saved: Saved, rows: Floats) -> Columns:
    """The columns of `predict`."""
    return named(saved.parameters.label(rows), saved.names)


def probabilities(saved: Saved, rows: Floats) -> Columns:
    """The columns of `proba`."""
    return saved.parameters.label_with_proba(rows)


def has_places(saved: Saved) -> bool:
    """Whether the model's rows are latitude and longitude."""
    metric = getattr(saved.parameters, "metric", None)
    return metric is not None and metric.name == "haversine"


def new_suffixes(saved: Saved, labeller: Labeller) -> list[str]:
    """What follows `cluster` in the names of the labeller's columns."""
    return list(labeller(saved, np.ones((1, saved.features.width))))


def label_batch(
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
