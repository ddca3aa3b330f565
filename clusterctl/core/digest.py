"""What a saved model remembers of its training rows, to judge new rows against them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.anomalies import fences
from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.columns import ColumnStats
from clusterctl.core.model import Model, label_positions
from clusterctl.core.preparation.sample import present
from clusterctl.core.threads import over_ranges
from clusterctl.errors import DataError

SAMPLE_CELLS = 1_000_000
# Outlier rates at which the score is kept: dense near 0, where thresholds are set.
RATES = np.concatenate([np.arange(10) / 1e4, np.arange(1, 50) / 1e3, np.arange(5, 101) / 100])


@dataclass(frozen=True, kw_only=True)
class Digest:
    """Every row counts once here, whatever its weight, as it will when the model is applied."""

    rows: int
    shares: Floats  # k + 1: noise, then each cluster
    outlier_rates: Floats  # ascending; empty if the model gives no scores
    score_quantiles: Floats  # the score that each of those shares of the rows is worse than
    mean: Floats  # d
    spread: Floats  # d
    missing_share: Floats  # of the model's own columns, in which a category may be one code
    kurtosis: Floats  # d: says how far a spread may move by chance
    commonest_share: Floats  # d: says how likely a constant batch is by chance
    # The lowest and highest possible value in each of the model's own columns; none in version 1.
    fences: Floats = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        columns = (self.spread, self.kurtosis, self.commonest_share)
        if self.rows < 1 or self.mean.ndim != 1 or any(c.shape != self.mean.shape for c in columns):
            raise DataError("the digest must cover some rows, and every column")
        if self.outlier_rates.ndim != 1 or self.outlier_rates.shape != self.score_quantiles.shape:
            raise DataError("the digest needs one score for each outlier rate")
        if len(self.fences) and self.fences.shape != (self.missing_share.size, 2):
            raise DataError("the digest needs two fences for each column")

    def outliers(self, model: Model, scores: Floats, rate: float) -> Bools:
        """Which scores are worse than those of all but `rate` of the training rows."""
        threshold = np.interp(rate, self.outlier_rates, self.score_quantiles)
        return np.asarray(
            scores < threshold if model.low_scores_are_outliers else scores > threshold
        )


def cluster_sizes(clusters: Ints, labels: Ints) -> Ints:
    """k + 1 counts of the labels: noise, then each cluster."""
    return np.bincount(label_positions(clusters, labels), minlength=len(clusters) + 1)


def digest_of(
    model: Model,
    blocks: Blocks,
    missing_share: Floats,
    labels: Ints | None = None,
    indicated: Callable[[Floats], Floats] = np.asarray,
    fenced: Callable[[int, Floats], ArrayLike] = lambda column, values: fences(values),
    score: Callable[[Floats], Floats] | None = None,
) -> Digest:
    """The digest of these rows. Of a large table, quantiles and tail shapes come from a sample.

    `indicated` turns any category codes into 0/1 columns, whose means are the shares of the values.
    `fenced` gives the fences of a column's values, and `score` replaces the model's own.
    """
    stats, sizes = blocks.total(partial(_stats_and_sizes, model, labels, indicated))
    sample = blocks.sample(max(SAMPLE_CELLS // blocks.width, 10_000), seed=0).rows
    rates, quantiles = np.empty(0), np.empty(0)
    if model.score_name:
        score = score or model.score
        parts = over_ranges(lambda start, stop: score(sample[start:stop]), len(sample), 8192)
        levels = RATES if model.low_scores_are_outliers else 1 - RATES
        rates, quantiles = RATES, np.quantile(np.concatenate(parts), levels)
    tails = np.array([_tail_shape(present(column)) for column in indicated(sample).T])
    return Digest(
        rows=blocks.count,
        shares=sizes / blocks.count,
        outlier_rates=rates,
        score_quantiles=quantiles,
        mean=stats.mean,
        spread=stats.spread,
        missing_share=missing_share,
        kurtosis=tails[:, 0],
        commonest_share=tails[:, 1],
        fences=np.array([fenced(at, present(x)) for at, x in enumerate(sample.T)]),
    )


def _stats_and_sizes(
    model: Model, labels: Ints | None, indicated: Callable[[Floats], Floats], block: Block
) -> tuple[ColumnStats, Ints]:
    count = len(block.rows)
    own = model.predict(block.rows) if labels is None else labels[block.start :][:count]
    stats = ColumnStats.of(Block(indicated(block.rows), np.ones(count)))
    return stats, cluster_sizes(model.clusters, own)


def _tail_shape(column: Floats) -> tuple[float, float]:
    """The kurtosis, and the share of the commonest value."""
    if not len(column) or not (spread := column.std()):
        return 1.0, 1.0
    squares = np.square((column - column.mean()) / spread)
    _, counts = np.unique(column, return_counts=True)
    return np.square(squares).mean(), counts.max() / len(column)
