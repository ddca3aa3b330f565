"""Trial fits on a sample, and the evidence for each. Nothing is computed until it is asked for."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.metrics.external import compare
from clusterctl.core.metrics.internal import silhouette
from clusterctl.core.model import Model
from clusterctl.core.structure.boundaries import weakest_boundary
from clusterctl.core.structure.steps import STEP_SHARE, smoothed
from clusterctl.errors import FitError
from clusterctl.fitting.methods.segment.routes import Route, fit_rows
from clusterctl.fitting.training import Training
from clusterctl.fitting.verdict import category_spans
from clusterctl.settings.kmeans import KMeansSettings

SPLITS = 3  # into two halves, for the stability; an embedding's fits are slow, so it gets one
SILHOUETTE_ROWS = 1000


@dataclass(frozen=True)
class Sample:
    """Scaled rows in a random order, and the trials that have been made on them."""

    rows: Floats
    weights: Floats
    categories: Sequence[slice]
    seed: int
    is_embedding: bool
    _made: dict[Route, "Trial | None"] = field(default_factory=dict)

    @classmethod
    def of(cls, training: Training, size: int, seed: int) -> "Sample":
        """Up to `size` of the rows that have any weight."""
        block, features = training.blocks.sample(size, seed), training.features
        order = np.random.default_rng(seed).permutation(np.flatnonzero(block.weights))
        rows, weights = block.rows[order], block.weights[order]
        return cls(rows, weights, category_spans(training), seed, bool(features.embeddings))

    @property
    def trials(self) -> list["Trial"]:
        """Every trial so far."""
        return [each for each in self._made.values() if each]

    @cached_property
    def smooth(self) -> Floats:
        """The rows without the steps that could pass for boundaries."""
        return smoothed(self.rows, self.categories, np.random.default_rng(self.seed))

    @cached_property
    def is_continuous(self) -> bool:
        """Whether every column is a measurement, so that the rows have a density."""
        ties = (np.unique_counts(column).counts.max() for column in self.rows.T)
        return not self.categories and max(ties) <= STEP_SHARE * len(self.rows)

    def fitted(self, route: Route, rows: Ints | slice = slice(None)) -> Model:
        """The model of some of the rows."""
        if isinstance(route, KMeansSettings):
            route = replace(route, n_init=1)  # enough to compare by
        return fit_rows(route, self.rows[rows], self.weights[rows])

    def trial(self, route: Route) -> "Trial | None":
        """The fit with these settings, unless the rows are too few for it."""
        if route not in self._made:
            self._made[route] = None
            with suppress(FitError):
                model = self.fitted(route)
                chosen = (
                    replace(route, k=len(model.clusters)) if isinstance(route.k, range) else route
                )
                self._made[route] = Trial(self, chosen, model)
        return self._made[route]

    def cuts(self, ks: Iterable[int]) -> list["Trial"]:
        """The trials of k-means."""
        trials = (self.trial(KMeansSettings(k=k, seed=self.seed)) for k in ks)
        return [each for each in trials if each]


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's clusters of the sample."""

    sample: Sample
    route: Route
    model: Model

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.model.clusters)

    @cached_property
    def labels(self) -> Ints:
        """Each row's cluster."""
        return self.model.predict(self.sample.rows)

    @cached_property
    def shares(self) -> Floats:
        """Each cluster's share of the weight."""
        sizes = np.bincount(self.labels, self.sample.weights, self.k)
        return np.asarray(sizes / sizes.sum())

    @cached_property
    def dip(self) -> float:
        """How far density falls at the weakest boundary, in standard errors."""
        return weakest_boundary(self.sample.smooth, self.labels)

    @cached_property
    def silhouette(self) -> float:
        """The mean silhouette, or 0 if there is none."""
        some, sample = slice(SILHOUETTE_ROWS), self.sample
        try:
            return silhouette(
                sample.rows[some], self.labels[some], weights=sample.weights[some]
            ).mean
        except FitError:
            return 0.0

    @cached_property
    def stability(self) -> float:
        """The mean adjusted Rand index of fits to two halves, over all the rows."""
        rng, count = np.random.default_rng(self.sample.seed), len(self.labels)
        splits = 1 if self.sample.is_embedding else SPLITS
        return float(np.mean([self._agreement(rng.permutation(count)) for _ in range(splits)]))

    def within(self, ks: range | None) -> "Trial | None":
        """The same method's trial at the nearest of these k, if there are any."""
        if ks is None:
            return self
        route = replace(self.route, k=min(max(self.k, ks[0]), ks[-1]))
        return self if route == self.route else self.sample.trial(route)

    def purity(self, groups: "Trial") -> float:
        """The share of rows that lie in the same one of the other's groups as most of their own."""
        table = compare(groups.labels, self.labels).table
        return float(table.max(axis=0).sum() / table.sum())

    def _agreement(self, order: Ints) -> float:
        route = replace(self.route, k=self.k)
        try:
            models = [self.sample.fitted(route, half) for half in (order[::2], order[1::2])]
        except FitError:  # a half is too small to repeat the fit
            return 0.0
        return compare(*(model.predict(self.sample.rows) for model in models)).ari
