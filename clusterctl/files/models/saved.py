"""What a model file holds: a model with its features, or one for each group of rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import NOISE, Columns, Floats, Ints
from clusterctl.core.digest import Digest
from clusterctl.core.model import Model
from clusterctl.errors import DataError
from clusterctl.features.features import Features
from clusterctl.features.groups import Groups, Key
from clusterctl.files.read.tables import Table, table_of

M = TypeVar("M", bound=Model, covariant=True)

Scalar = bool | int | float | str | None


@dataclass(frozen=True, kw_only=True)
class SavedModel(Generic[M]):
    """A clusterctl model file."""

    format: Literal["clusterctl-model"] = "clusterctl-model"
    format_version: Literal[2] = 2
    kind: str
    columns: tuple[str, ...]
    parameters: M
    fit: dict[str, Any]
    features: Features
    settings: dict[str, Scalar | tuple[str, ...]]
    next_cluster: int  # the lowest number above all that this model and those before it have used
    digest: Digest
    names: dict[int, str] = field(default_factory=dict)  # of its clusters, by their numbers

    def __post_init__(self) -> None:
        model, digest = self.parameters, self.digest
        if self.columns != self.features.columns:
            raise DataError("`columns` and `features.columns` differ")
        widths = model.width, len(digest.mean), digest.missing_share.shape
        if widths != (self.features.width, self.features.one_hot.width, (model.width,)):
            raise DataError("the parameters, the features and the digest differ in their columns")
        if len(digest.shares.reshape(-1)) != len(model.clusters) + 1 or digest.shares.ndim != 1:
            raise DataError("the digest needs a share for noise and for each cluster")
        if bool(model.score_name) != bool(len(digest.score_quantiles)):
            raise DataError("the digest's score quantiles do not suit the kind of model")
        if not model.clusters.max(initial=-1) < self.next_cluster < 2**31:
            raise DataError("`next_cluster` must be above every cluster number")

    def predict(self, table: Any) -> Ints:
        """The cluster of each row of a pandas, Polars or Arrow table; -1 if it is skipped."""
        return self._applied(self.parameters.predict, table, NOISE)

    def proba(self, table: Any) -> Floats:
        """Each row's probability of each cluster; NaN if it is skipped."""
        return self._applied(self.parameters.proba, table, np.nan)

    def score(self, table: Any) -> Floats:
        """How well each row fits, as `score` says; NaN if it is skipped."""
        return self._applied(partial(score_rows, self.parameters, self.features), table, np.nan)

    def _applied(self, method: Callable[[Floats], Any], data: Any, absent: float) -> NDArray[Any]:
        features = self.features
        table = data if isinstance(data, Table) else table_of(data, usual_decimal=features.decimal)
        rows, usable, _ = features.usable(features.read_all(table))
        values = method(rows if len(rows) else np.ones((1, features.width)))[: len(rows)]
        every = np.full((len(usable), *values.shape[1:]), absent, values.dtype)
        every[usable] = values
        return every


@dataclass(frozen=True)
class GroupModel(Generic[M]):
    """The model of the rows that have one key."""

    key: Key
    model: SavedModel[M]


@dataclass(frozen=True, kw_only=True)
class GroupedModel(Generic[M]):
    """A clusterctl model file of a fit with --by."""

    format: Literal["clusterctl-model"] = "clusterctl-model"
    format_version: Literal[2] = 2
    kind: str
    by: tuple[str, ...]
    settings: dict[str, Scalar | tuple[str, ...]]  # as they were given, for groups that are new
    groups: tuple[GroupModel[M], ...]

    def __post_init__(self) -> None:
        if not (self.by and self.groups) or any(len(g.key) != len(self.by) for g in self.groups):
            raise DataError("there must be groups, each with a key for every column in `by`")

    @property
    def models(self) -> dict[Key, SavedModel[M]]:
        """Each group's model, by its key."""
        return {group.key: group.model for group in self.groups}

    def predict(self, table: Any) -> Ints:
        """The cluster of each row within its group; -1 if it is skipped, or its group is new."""
        groups, models = Groups.of(table_of(table), self.by), self.models
        labels = np.full(groups.rows, NOISE)
        for group in groups.members:
            if saved := models.get(group.key):
                labels[group.positions] = saved.predict(group.table)
        return labels


def score_rows(model: Model, features: Features, rows: Floats) -> Floats:
    """Each row's score, as the command gives it."""
    return model.score(rows) + score_correction(model, features, rows)


def score_correction(model: Model, features: Features, rows: Floats) -> Floats | float:
    """What puts a log density in the units of the file. A distance stays as it is."""
    return features.log_jacobian(rows) if model.kind == "gmm" else 0.0


def named(columns: Columns, names: Mapping[int, str]) -> Columns:
    """The columns with `cluster_name` after the labels, if there are names. Noise has none."""
    if not names or "" not in columns:
        return columns
    numbers, places = np.unique(columns[""], return_inverse=True)
    words = [None if n == NOISE else names.get(n, f"Cluster {n}") for n in numbers.tolist()]
    return {"": columns[""], "_name": np.array(words, object)[places], **columns}
