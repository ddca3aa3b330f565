"""k-means from start to finish: choose k if need be, find centres, and iterate on all rows."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats, as_rows
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.kmeans.lloyd import Partition
from clusterctl.core.kmeans.model import KMeans
from clusterctl.core.kmeans.starts import finish, starts
from clusterctl.core.model import numbers_by_size
from clusterctl.core.progress import Progress, silent
from clusterctl.core.selection.kmeans import Ranking, rank_ks
from clusterctl.errors import UsageError
from clusterctl.settings.methods.kmeans import Criterion, KMeansSettings


@dataclass(frozen=True)
class Step:
    """One pass of Lloyd's iteration, with clusters in their final order."""

    inertia: float
    sizes: Floats  # k
    centers: Floats  # k × d


@dataclass(frozen=True)
class KMeansFit:
    """A k-means model, and how it was reached."""

    model: KMeans
    inertia: float
    sizes: Floats  # k weights
    iterations: int
    converged: bool
    steps: tuple[Step, ...]  # the start and every move, if traced
    ranking: Ranking | None  # if k was chosen

    @property
    def warnings(self) -> list[str]:
        """What the user should know before relying on it."""
        warnings = list(self.ranking.warnings) if self.ranking else []
        if not self.converged:
            warnings.append(f"k-means had not converged at --max-iter {self.iterations}: raise it")
        return warnings


def fit_kmeans(
    data: ArrayLike | Blocks,
    settings: KMeansSettings = KMeansSettings(),
    *,
    weights: ArrayLike | None = None,
    start: ArrayLike | None = None,
    criterion: Criterion = "silhouette",
    trace: bool = False,
    progress: Progress = silent,
) -> KMeansFit:
    """Cluster n × d rows. A k × d `start` runs plain Lloyd; without one k, `criterion` chooses."""
    blocks, k, ranking = as_blocks(data, weights), settings.k, None
    if start is not None:
        initial = [_checked(as_rows(start, width=blocks.width), settings)]
    else:
        if not isinstance(k, int):
            ranking = rank_ks(blocks, settings, criterion, progress)
            k = ranking.best.k
        initial = starts(blocks, k, settings, progress)
    searched = start is None and settings.init == "kmeans"

    def fit_from(centres: Floats) -> KMeansFit:
        seen: list[Partition] = []

        def watch(partition: Partition) -> None:
            progress("moving centres", 0, None)
            if trace:
                seen.append(partition)

        end = finish(blocks, centres, settings, searched=searched, watch=watch)
        return _numbered(end, seen, ranking)

    return min(map(fit_from, initial), key=attrgetter("inertia"))


def _checked(start: Floats, settings: KMeansSettings) -> Floats:
    k = settings.k
    if not len(start) or (k is not None and len(start) not in (k if isinstance(k, range) else [k])):
        raise UsageError(f"--init gives {len(start):,} centres, which is not -k: leave -k out")
    if (settings.n_init or 1) > 1:
        raise UsageError("--init gives one start: leave --n-init out")
    return start


def _numbered(end: Partition, seen: list[Partition], ranking: Ranking | None) -> KMeansFit:
    order = np.argsort(numbers_by_size(end.sizes, end.centres))
    model = KMeans(clusters=np.arange(len(order)), centers=end.centres[order])
    steps = tuple(Step(each.inertia, each.sizes[order], each.centres[order]) for each in seen)
    sizes = end.sizes[order]
    return KMeansFit(model, end.inertia, sizes, end.iterations, end.converged, steps, ranking)
