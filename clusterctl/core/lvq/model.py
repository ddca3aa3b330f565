"""A fitted LVQ: a row takes the class of its nearest prototype."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Columns, Floats, Ints, as_rows
from clusterctl.core.kmeans.model import KMeans
from clusterctl.errors import DataError


@dataclass(frozen=True, kw_only=True, eq=False)
class Lvq(KMeans):
    """Centres, here called prototypes, each of which stands for a class."""

    kind = "lvq"

    classes: tuple[str, ...]  # k

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.classes) != len(self.clusters):
            raise DataError("there must be one class for each prototype")

    def classify(self, rows: ArrayLike) -> list[str]:
        """The class of each row's nearest prototype."""
        return list(self.label(as_rows(rows))["_class"])

    def label(self, rows: Floats) -> Columns:
        positions, _ = self._nearest(rows)
        return {"": self.clusters[positions], "_class": np.array(self.classes, object)[positions]}

    def renumbered(self, numbers: Ints) -> Self:
        classes = tuple(self.classes[position] for position in np.argsort(numbers))
        return replace(super().renumbered(numbers), classes=classes)

    def in_words(self) -> str:
        return f"LVQ with {len(self.clusters):,} prototypes of {len(set(self.classes)):,} classes."

    def per_cluster(self) -> Columns:
        return {"class": np.array(self.classes, object), "prototype": self.centers}
