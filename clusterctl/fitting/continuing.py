"""--align-to: what a fit inherits from an earlier model, and how it takes over its numbers."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from clusterctl.core.alignment import (
    Alignment,
    align,
    block_overlaps,
    new_places,
    old_places,
    overlaps,
)
from clusterctl.core.model import Model
from clusterctl.errors import DataError
from clusterctl.features.dataset import Dataset
from clusterctl.files import uris
from clusterctl.files.models import AnyModel, SavedModel, load_any

# A continued fit keeps its start, so that rows stay in their clusters, unless a fresh search lowers
# the variance within clusters by this share. Rival optima of one table differ by less.
CLEARLY_BETTER = 0.03
STARTED_AFRESH = "the earlier model no longer suits the rows, so its clusters were found afresh"


def previous_model(align_to: str, save_model: str | None, kind: str) -> AnyModel | None:
    """The model to continue. A job that saves over its own model has none on its first night."""
    own = save_model and Path(save_model).resolve() == Path(align_to).resolve()
    if own and not uris.exists(align_to):
        return None
    previous = load_any(align_to)
    if kind not in (previous.kind, "any"):
        found = f"{uris.plain(align_to)} holds a {previous.kind} one"
        raise DataError(f"--align-to needs a {kind} model, and {found}")
    return previous


def inherited_settings(previous: AnyModel) -> dict[str, Any]:
    """The settings that stand in for those that were not typed."""
    settings = {name: value for name, value in previous.settings.items() if value is not None}
    return settings | ({"columns": previous.columns} if isinstance(previous, SavedModel) else {})


def alignment_to(
    previous: SavedModel[Model], as_before: Dataset, model: Model, dataset: Dataset
) -> Alignment:
    """Match the model to the previous one. Each has the table as its own features read it."""
    old = previous.parameters
    if as_before is dataset:
        table = dataset.blocks.total(partial(block_overlaps, model, old, previous.digest))
    else:
        news = np.concatenate(list(dataset.blocks.each(partial(new_places, model))))
        olds = np.concatenate(
            list(as_before.blocks.each(partial(old_places, old, previous.digest)))
        )
        _, in_new, in_old = np.intersect1d(
            dataset.positions, as_before.positions, return_indices=True
        )
        table = overlaps(model, old, news[in_new], olds[in_old], np.ones(len(in_new)))
    return align(table, old.clusters, previous.next_cluster)
