"""Stability: how well labels agree with those of refits on bootstrap resamples.

It follows Hennig (2007), but in place of his Jaccard index for each cluster the agreement is the
mean adjusted Rand index. The cost is one search for each resample.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.metrics.external import compare
from clusterctl.core.model import Model
from clusterctl.errors import FitError
from clusterctl.settings.kmeans import KMeansSettings

K = TypeVar("K")

SAMPLE_ROWS = 10_000


def stability(
    blocks: Blocks,
    models: Mapping[K, Model],
    refit: Callable[[Block], Iterator[tuple[K, Model]]],
    count: int,
    seed: int,
) -> list[float]:
    """Each model's agreement with its `count` refits; NaN if no resample could be refitted."""
    sample, rng = blocks.sample(SAMPLE_ROWS, seed), np.random.default_rng(seed)
    rows, weights = sample.rows[sample.weights > 0], sample.weights[sample.weights > 0]
    labels = {key: model.predict(rows) for key, model in models.items()}
    agreements: dict[K, list[float]] = {key: [] for key in models}
    draws = max(len(rows), min(round(weights.sum()), 2**53))  # a weight counts copies
    for _ in range(count):
        copies = rng.multinomial(draws, weights / weights.sum()).astype(float)
        for key, model in refit(Block(rows[copies > 0], copies[copies > 0])):
            agreements[key].append(compare(labels[key], model.predict(rows)).ari)
    return [float(np.mean(each)) if each else math.nan for each in agreements.values()]


def kmeans_stability(
    blocks: Blocks, ks: Sequence[int], settings: KMeansSettings, count: int
) -> list[float]:
    """The stability of k-means at each k."""

    def refit(block: Block) -> Iterator[tuple[int, Model]]:
        for k in ks:
            with suppress(FitError):  # too few distinct rows
                yield k, fit_kmeans(block.rows, replace(settings, k=k), weights=block.weights).model

    models = dict(refit(blocks.sample(SAMPLE_ROWS, settings.seed)))
    found = dict(zip(models, stability(blocks, models, refit, count, settings.seed), strict=True))
    return [found.get(k, math.nan) for k in ks]
