"""What every fitted model can do, and how its clusters are numbered."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Columns, Floats, Ints
from clusterctl.core.scaling import Scaling
from clusterctl.errors import DataError


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(ABC):
    """A frozen result that labels rows given in the units of the file.

    The fields of a subclass are the `parameters` of its model file: arrays (`Floats`, `Ints`,
    `Bools`), numbers, text, and tuples or dataclasses of those. Its `__post_init__` refuses, with
    a `DataError`, any values that would mislead a kernel, since files can be damaged.
    """

    kind: ClassVar[str]
    score_name: ClassVar[str | None] = None  # follows "cluster" in the score column's name
    low_scores_are_outliers: ClassVar[bool] = False

    clusters: Ints  # the clusters' numbers, ascending; per-cluster arrays follow this order
    scaling: Scaling = field(default_factory=Scaling)  # under which distances are measured

    def __post_init__(self) -> None:
        numbers = self.clusters
        if numbers.ndim != 1 or (np.diff(numbers, prepend=NOISE) <= 0).any():
            raise DataError("cluster numbers must ascend, from 0 or more")
        if self.scaling.method != "none" and len(self.scaling.center) != self.width:
            raise DataError(f"the scaling must cover the model's {self.width} columns")

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns in a row."""

    @abstractmethod
    def predict(self, rows: ArrayLike) -> Ints:
        """Each row's cluster number, or -1 for noise."""

    @abstractmethod
    def renumbered(self, numbers: Ints) -> Self:
        """The same model, in which `clusters[i]` is called `numbers[i]`."""

    def unscaled(self, scaling: Scaling) -> Self:
        """This model, which was fitted to scaled rows, for rows in the units of the file."""
        return replace(self, scaling=scaling)

    @abstractmethod
    def in_words(self) -> str:
        """What the model is, in a sentence."""

    def per_cluster(self) -> Columns:
        """What a reader would ask of each cluster, by name: arrays of k, or of k × d."""
        return {}

    def label(self, rows: Floats) -> Columns:
        """The columns that `predict` appends."""
        return {"": self.predict(rows)}

    def label_with_proba(self, rows: Floats) -> Columns:
        """The columns that `proba` appends."""
        shares = self.proba(rows)
        suffixes = [*(f"_p{number}" for number in self.clusters), "_pnoise"]
        return {"": self.predict(rows), **dict(zip(suffixes, shares.T, strict=False))}

    def proba(self, rows: ArrayLike) -> Floats:
        """n × k probabilities of membership, then one of noise if the model knows noise."""
        raise DataError(f"a {self.kind} model gives no probabilities: use predict")

    def score(self, rows: ArrayLike) -> Floats:
        """How well each row fits, as `score_name` says."""
        return self.assess(rows)[1]

    def assess(self, rows: ArrayLike) -> tuple[Ints, Floats]:
        """Each row's cluster and its score, for the work of one."""
        raise DataError(f"a {self.kind} model gives no scores: use predict")

    def _check_arrays(self, **limits: tuple[int, float, float]) -> None:
        """Refuse a damaged model, given each named array's length, lowest and highest value."""
        for name, (length, low, high) in limits.items():
            values = getattr(self, name)
            if values.shape != (length,) or not ((low <= values) & (values <= high)).all():
                raise DataError(f"the model needs {length} {name} from {low:g} to {high:g}")


def numbers_by_size(sizes: Floats | Ints, coordinates: Floats) -> Ints:
    """Each of k clusters' number: largest first, and ties by the smallest of k × d coordinates."""
    return np.argsort(np.lexsort((*coordinates.T[::-1], -sizes)))


def label_positions(clusters: Ints, labels: Ints) -> Ints:
    """Each label's position among the k + 1 that there are: noise, then each cluster."""
    return np.searchsorted(clusters, labels, side="right")


def renumber(labels: Ints, clusters: Ints, numbers: Ints) -> Ints:
    """The labels after `clusters[i]` becomes `numbers[i]`. Noise stays noise."""
    return np.append(NOISE, numbers)[label_positions(clusters, labels)]
