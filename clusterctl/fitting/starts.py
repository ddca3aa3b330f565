"""Where a fit starts: a table of centres, a saved model, or the model that it continues."""

from pathlib import Path

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.model import Model
from clusterctl.errors import DataError, UsageError
from clusterctl.features.features import Features
from clusterctl.files.models import load_model
from clusterctl.files.read.tables import open_table
from clusterctl.files.uris import plain
from clusterctl.fitting.training import Training
from clusterctl.settings.methods.kmeans import STARTS
from clusterctl.settings.options import MAX_CLUSTERS
from clusterctl.settings.reading import Reading


def continued_model(training: Training, k: object) -> Model | None:
    """The model of --align-to, if it has k clusters and no other start was asked for."""
    old = None if training.options.given & {"init", "n_init"} else training.start
    return old if old and k == len(old.clusters) else None


def is_model(path: str) -> bool:
    """Whether the start is a saved model. A pipe cannot be looked into, and holds a table."""
    if not Path(path).exists():
        raise UsageError(
            f"--init {plain(path)}: give kmeans, kmeans++, random, or a file that exists"
        )
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as stream:
        return stream.read(100).lstrip().startswith(b"{")


def starting_features(init: str | None) -> Features | None:
    """The features of --init, if it is a saved model, whose transformations the fit must share."""
    return load_model(init).features if init and init not in STARTS and is_model(init) else None


def starting_model(path: str, features: Features) -> Model:
    """A saved model that has the job's features."""
    saved = load_model(path)
    if not saved.features.encodes_like(features):
        raise DataError(
            f"--init {path} has other columns or another --log than this fit: "
            f"use -c {','.join(saved.columns)} and the model's --log"
        )
    return saved.parameters


def starting_centres(path: str, features: Features) -> Floats:
    """k × d centres in the units of the file, after --log. A table's columns match by name."""
    if is_model(path):
        model = starting_model(path, features)
        if model.kind not in ("kmeans", "gmm", "lvq"):
            raise DataError(f"--init {path}: a {model.kind} model has no centres")
        return next(values for values in model.per_cluster().values() if values.ndim == 2)
    with open_table(Reading(data=path)) as table:
        centres = features.read_all(table)
    if not 0 < len(centres) <= MAX_CLUSTERS:
        raise DataError(f"--init {path} must have from 1 to {MAX_CLUSTERS:,} rows, one per centre")
    if len(gaps := np.flatnonzero(np.isnan(centres).any(axis=1))):
        raise DataError(f"--init {path}: centre {gaps[0] + 1} has an empty cell. Fill it")
    return centres
