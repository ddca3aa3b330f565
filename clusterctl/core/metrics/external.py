"""How well clusters agree with known classes. Every index comes from one contingency table.

The adjusted Rand index is Hubert and Arabie's (1985), and adjusted mutual information is Vinh, Epps
and Bailey's (2010). Only the cells that are not empty are held, so the cost is that of sorting the
rows. Where an index is 0/0 because two partitions are the same, it is 1.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.metrics.matching import best_matching
from clusterctl.errors import DataError, FitError

MOST_CELLS = 4_000_000  # of a table that is written out in full, as matching needs


@dataclass(frozen=True)
class Agreement:
    """The rows of each class in each cluster."""

    classes: NDArray[Any]  # r names, ascending
    clusters: NDArray[Any]  # c names, ascending
    cells: tuple[Ints, Ints]  # the class and the cluster of each cell that has rows
    counts: Ints  # the rows in those cells

    @cached_property
    def table(self) -> Ints:
        """The r × c confusion table."""
        shape = len(self.classes), len(self.clusters)
        if math.prod(shape) > MOST_CELLS:
            raise FitError(f"{shape[0]:,} classes × {shape[1]:,} clusters are too many to match")
        table = np.zeros(shape, np.int64)
        table[self.cells] = self.counts
        return table

    @cached_property
    def matching(self) -> tuple[Ints, Ints]:
        """The positions of classes and clusters, paired so that most rows agree."""
        return best_matching(self.table)

    @property
    def accuracy(self) -> float:
        """The share of rows that the best matching gets right."""
        return float(self.table[self.matching].sum() / self.counts.sum())

    @property
    def rand(self) -> float:
        """The share of pairs of rows that both partitions join, or both part."""
        both, truth, found, pairs = self._pairs
        return _ratio(pairs - truth - found + 2 * both, pairs)

    @property
    def ari(self) -> float:
        """The Rand index, on a scale where chance is 0."""
        both, truth, found, pairs = self._pairs
        chance = 2 * truth * found
        return _ratio(2 * both * pairs - chance, (truth + found) * pairs - chance)

    @property
    def jaccard(self) -> float:
        """Of the pairs that either partition joins, the share that both do."""
        both, truth, found, _ = self._pairs
        return _ratio(both, truth + found - both)

    @property
    def fowlkes_mallows(self) -> float:
        """The geometric mean of precision and recall over pairs."""
        both, truth, found, _ = self._pairs
        return both / math.sqrt(truth * found) if both else float(truth == found == 0)

    @property
    def nmi(self) -> float:
        """Mutual information over the mean of the two entropies."""
        return self._information_above(0.0)

    @property
    def ami(self) -> float:
        """Normalised mutual information, on a scale where chance is 0."""
        return self._information_above(_expected_information(*self._margins))

    def _information_above(self, chance: float) -> float:
        if len(self.counts) == len(self.classes) == len(self.clusters):
            return 1.0
        entropies = sum(map(_entropy, self._margins))
        shared = max(entropies - _entropy(self.counts), 0.0)
        return (shared - chance) / (entropies / 2 - chance)

    @cached_property
    def _margins(self) -> tuple[Ints, Ints]:
        by_class, by_cluster = (np.bincount(side, self.counts) for side in self.cells)
        return by_class.astype(np.int64), by_cluster.astype(np.int64)

    @cached_property
    def _pairs(self) -> list[int]:
        """Pairs within cells, classes, clusters and all rows, as integers that cannot overflow."""
        groupings = self.counts, *self._margins, self.counts.sum(keepdims=True)
        return [sum(math.comb(size, 2) for size in sizes.tolist()) for sizes in groupings]


def compare(truth: ArrayLike, labels: ArrayLike) -> Agreement:
    """The agreement of n classes with n clusters. Either may be numbers or text; -1 is a label."""
    classes, class_of = np.unique(np.asarray(truth), return_inverse=True)
    clusters, cluster_of = np.unique(np.asarray(labels), return_inverse=True)
    if class_of.shape != cluster_of.shape or class_of.ndim != 1 or not len(class_of):
        raise DataError("expected one class and one cluster for each of one or more rows")
    cells, counts = np.unique(class_of * len(clusters) + cluster_of, return_counts=True)
    return Agreement(classes, clusters, np.divmod(cells, len(clusters)), counts)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 1.0


def _entropy(sizes: Ints) -> float:
    shares = sizes / sizes.sum()
    return -float((shares * np.log(shares)).sum())


def _expected_information(class_sizes: Ints, cluster_sizes: Ints) -> float:
    """The mean mutual information of all tables with these margins."""
    rows, total = float(class_sizes.sum()), 0.0
    sizes, repeats = np.unique(cluster_sizes, return_counts=True)
    for size, repeat in zip(*np.unique(class_sizes, return_counts=True), strict=True):
        counts, chances = _overlaps(float(size), sizes[:, None].astype(np.float64), rows)
        surprise = np.log(np.maximum(counts, 1) * rows / size / sizes[:, None])
        total += repeat * (repeats * (chances * counts * surprise).sum(axis=1)).sum()
    return float(total / rows)


def _overlaps(size: float, others: Floats, rows: float) -> tuple[Floats, Floats]:
    """The likely overlaps of a random set with each of m × 1 others, and their chances.

    The hypergeometric law is built from the ratios of neighbouring terms: factorials of millions
    would lose digits. Terms beyond ten standard deviations add nothing.
    """
    mean = size * others / rows
    reach = 10 * np.sqrt(mean) + 25
    low = np.maximum(np.floor(mean - reach), np.maximum(size + others - rows, 0))
    high = np.minimum(mean + reach, np.minimum(size, others))
    counts = low + np.arange(int((high - low).max()) + 1)
    ways = np.maximum(size - counts + 1, 0) * np.maximum(others - counts + 1, 0)
    ratios = ways / np.maximum(counts * (rows - size - others + counts), 1)
    ratios[:, 0] = 1.0
    with np.errstate(divide="ignore"):
        logs = np.log(ratios).cumsum(axis=1)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return counts, chances / chances.sum(axis=1, keepdims=True)
