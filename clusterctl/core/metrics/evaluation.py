"""Every index of one clustering, with a reason in place of any that is undefined."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.metrics.dbcv import dbcv
from clusterctl.core.metrics.external import Agreement, compare
from clusterctl.core.metrics.internal import calinski_harabasz, davies_bouldin
from clusterctl.core.metrics.silhouette import Silhouette, silhouette
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import FitError

INTERNAL = ("silhouette", "calinski_harabasz", "davies_bouldin", "dbcv")
EXTERNAL = ("ari", "nmi", "ami", "rand", "jaccard", "fowlkes_mallows", "accuracy")


@dataclass(frozen=True)
class Indices:
    """Values by name. Each one that is None has its reason in `undefined`."""

    values: dict[str, float | None] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, measures: dict[str, Callable[[], float]]) -> "Indices":
        """Take every measure."""
        indices = cls(dict.fromkeys(measures))
        for name, measure in measures.items():
            try:
                indices.values[name] = float(measure())
            except FitError as error:
                indices.undefined[name] = str(error)
        return indices

    @classmethod
    def lacking(cls, names: tuple[str, ...], reason: str) -> "Indices":
        """Indices that are all undefined, for one reason."""
        return cls(dict.fromkeys(names), dict.fromkeys(names, reason))

    def __or__(self, other: "Indices") -> "Indices":
        return Indices(self.values | other.values, self.undefined | other.undefined)


def internal_indices(
    rows: Floats, labels: Ints, metric: Metric, seed: int, progress: Progress
) -> tuple[Indices, Silhouette | None]:
    """The indices of n × d rows under n labels, with -1 for noise, and the silhouette's detail."""
    try:
        found = silhouette(rows, labels, metric, seed=seed, progress=progress)
    except FitError as error:
        return Indices.lacking(INTERNAL, str(error)), None
    measures: dict[str, Callable[[], float]] = {
        "silhouette": lambda: found.mean,
        "calinski_harabasz": partial(calinski_harabasz, rows, labels),
        "davies_bouldin": partial(davies_bouldin, rows, labels),
        "dbcv": partial(dbcv, rows, labels, metric, seed=seed, progress=progress),
    }
    return Indices.of(measures), found


def external_indices(truth: Ints, labels: Ints) -> tuple[Indices, Agreement | None]:
    """The indices of the rows in which neither is negative, and their contingency table."""
    both = (truth >= 0) & (labels >= 0)
    if not both.any():
        return Indices.lacking(EXTERNAL, "no row has both a cluster and a class"), None
    agreement = compare(truth[both], labels[both])
    return Indices.of({name: partial(getattr, agreement, name) for name in EXTERNAL}), agreement
