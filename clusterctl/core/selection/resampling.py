"""Judging fits by refits: on bootstrap resamples, and on all but a fold of the rows.

Stability follows Hennig (2007), but in place of his Jaccard index for each cluster the agreement is
the mean adjusted Rand index. The cost is one search for each resample or fold.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.model import Model
from clusterctl.errors import FitError
from clusterctl.settings.methods.kmeans import KMeansSettings

K = TypeVar("K")

Refit = Callable[[Block], Iterator[tuple[K, Model]]]  # the models that some rows allow

SAMPLE_ROWS = 10_000
FOLDS, FOLDED_ROWS = 5, 50_000


def stability(
    blocks: Blocks, models: Mapping[K, Model], refit: Refit[K], count: int, seed: int
) -> dict[K, float]:
    """Each model's agreement with its `count` refits; NaN if no resample could be refitted."""
    from clusterctl.core.metrics.external import compare

    sample, rng = blocks.sample(SAMPLE_ROWS, seed), np.random.default_rng(seed)
    rows, weights = sample.rows[sample.weights > 0], sample.weights[sample.weights > 0]
    labels = {key: model.predict(rows) for key, model in models.items()}
    agreements: dict[K, list[float]] = {key: [] for key in models}
    draws = max(len(rows), min(round(weights.sum()), 2**53))  # a weight counts copies
    for _ in range(count):
        copies = rng.multinomial(draws, weights / weights.sum()).astype(float)
        for key, model in refit(Block(rows[copies > 0], copies[copies > 0])):
            agreements[key].append(compare(labels[key], model.predict(rows)).ari)
    return {key: float(np.mean(each)) if each else math.nan for key, each in agreements.items()}


def held_out(blocks: Blocks, keys: Sequence[K], refit: Refit[K], seed: int) -> dict[K, float]:
    """Each model's mean score on rows that its refit did not see; NaN if a fold had no refit."""
    sample = blocks.sample(FOLDED_ROWS, seed)
    rows, weights = sample.rows, sample.weights
    folds = np.random.default_rng(seed).permutation(len(rows)) % FOLDS
    totals = {key: np.full(FOLDS, math.nan) for key in keys}
    for fold in range(FOLDS):
        out = folds == fold
        for key, model in refit(Block(rows[~out], weights[~out])):
            totals[key][fold] = (weights[out] * model.score(rows[out])).sum()
    return {key: float(each.sum() / weights.sum()) for key, each in totals.items()}


def kmeans_stability(
    blocks: Blocks, ks: Sequence[int], settings: KMeansSettings, count: int
) -> list[float]:
    """The stability of k-means at each k."""
    from clusterctl.core.kmeans.fit import fit_kmeans

    def refit(block: Block) -> Iterator[tuple[int, Model]]:
        for k in ks:
            with suppress(FitError):  # too few distinct rows
                yield k, fit_kmeans(block.rows, replace(settings, k=k), weights=block.weights).model

    models = dict(refit(blocks.sample(SAMPLE_ROWS, settings.seed)))
    found = stability(blocks, models, refit, count, settings.seed)
    return [found.get(k, math.nan) for k in ks]
