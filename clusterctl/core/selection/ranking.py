"""What choosing k is for every method: candidates, their order, and a range that widens."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from numpy.typing import ArrayLike

from clusterctl.core.blocks import Block
from clusterctl.errors import FitError
from clusterctl.settings.methods.selection import HIGHER_IS_BETTER

WIDEST = 30  # the largest k of a range that the user did not give
INDICES = ("silhouette", "calinski-harabasz", "davies-bouldin")


class Candidate(ABC):
    """One fit among those that are compared."""

    @property
    @abstractmethod
    def eligible(self) -> bool:
        """Whether it may win."""

    @abstractmethod
    def value(self, criterion: str) -> float:
        """Its score by a criterion; NaN where that is undefined."""

    def loss(self, criterion: str) -> float:
        """The same, turned so that lower is better, and infinite where it is undefined."""
        value = self.value(criterion) * (-1 if criterion in HIGHER_IS_BETTER else 1)
        return math.inf if math.isnan(value) else value


C = TypeVar("C", bound=Candidate)


def ranked(candidates: Iterable[C], criterion: str) -> list[C]:
    """Best first. Those that may not win come next, and those without a score last."""

    def rank(each: C) -> tuple[bool, bool, float]:
        return each.loss(criterion) == math.inf, not each.eligible, each.loss(criterion)

    return sorted(candidates, key=rank)


def widening(first: range, limit: int, step: int, settled: Callable[[], bool]) -> Iterator[range]:
    """The first range of k, and then `step` more at a time up to a limit, until k is settled."""
    ks = first
    yield ks
    while not settled() and (ks := range(ks.stop, min(ks.stop + step, limit + 1))):
        yield ks


def internal_index(name: str, sample: Block, labels: ArrayLike) -> float | None:
    """One of `INDICES` for a sample's labels, if it is defined."""
    from clusterctl.core.metrics import internal
    from clusterctl.core.metrics.silhouette import silhouette

    with suppress(FitError):
        if name == "silhouette":
            return silhouette(sample.rows, labels, weights=sample.weights).mean
        index = internal.davies_bouldin if name == "davies-bouldin" else internal.calinski_harabasz
        return index(sample.rows, labels, weights=sample.weights)
    return None
