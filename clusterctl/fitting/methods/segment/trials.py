"""Trial fits on a sample, and the evidence for each. Nothing is computed until it is asked for."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.metrics.external import compare
from clusterctl.core.metrics.silhouette import silhouette
from clusterctl.core.model import Model
from clusterctl.core.structure.boundaries import weakest_boundary
from clusterctl.core.structure.steps import STEP_SHARE, smoothed
from clusterctl.errors import FitError
from clusterctl.fitting.methods.segment.routes import Route, fit_rows, method_of, training_for
from clusterctl.fitting.result import Result
from clusterctl.fitting.training import Training
from clusterctl.fitting.verdict import category_spans
from clusterctl.settings.methods.kmeans import KMeansSettings
from clusterctl.settings.methods.mixture import MixtureSettings

AS_STABLE = 0.05  # a smaller difference of stability is noise
SILHOUETTE_ROWS = 1000


class Sample:
    """Scaled rows in a random order, and the trials that have been made on them."""

    def __init__(self, training: Training, size: int, seed: int) -> None:
        block = training.blocks.sample(size, seed)
        self._order = order = np.random.default_rng(seed).permutation(np.flatnonzero(block.weights))
        self.training, self.size, self.seed = training, size, seed
        self.rows, self.weights = block.rows[order], block.weights[order]
        self.categories = category_spans(training)
        self.is_embedding = bool(training.features.embeddings)
        self._made: dict[Route, Trial | None] = {}

    @property
    def trials(self) -> list["Trial"]:
        """Every trial so far."""
        own = [each for each in self._made.values() if each]
        return own + (self.coded.trials if "coded" in vars(self) else [])

    @cached_property
    def coded(self) -> "Sample":
        """A sample as a mixture reads the table, with categories as codes and gaps left open."""
        return Sample(training_for(MixtureSettings(), self.training), self.size, self.seed)

    @cached_property
    def smooth(self) -> Floats:
        """The rows without the steps that could pass for boundaries."""
        return smoothed(self.rows, self.categories, np.random.default_rng(self.seed))

    @cached_property
    def is_continuous(self) -> bool:
        """Whether every column is a measurement, so that the rows have a density."""
        ties = (np.unique_counts(column).counts.max() for column in self.rows.T)
        return not self.categories and max(ties) <= STEP_SHARE * len(self.rows)

    def labels_of(self, result: Result) -> Ints:
        """The clusters that a fit to the whole table gives these rows."""
        assert result.model is not None
        rows = result.training.dataset.blocks.sample(self.size, self.seed).rows
        return result.model.predict(rows[self._order])

    def fitted(self, route: Route, rows: Ints | slice = slice(None)) -> Model:
        """The model of some of the rows."""
        if isinstance(route, KMeansSettings):
            route = replace(route, n_init=1)  # enough to compare by
        return fit_rows(route, self.rows[rows], self.weights[rows], self.training.features.levels)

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


@dataclass(eq=False)
class Trial:
    """One method's clusters of the sample."""

    sample: Sample
    route: Route
    model: Model
    agreements: dict[int, float] = field(default_factory=dict)  # of the splits made so far
    confirmation: float = 1.0  # the agreement with the fit to the whole table, once there is one
    reason: str = "That is how many groups the data shows."  # for its k, should it be chosen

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

    @property
    def stability(self) -> float:
        """The median agreement over up to three splits, or the confirmation if that is less."""
        if self.sample.is_embedding:  # whose fits are slow
            splits = 1
        else:  # a third split could only put the median between the first two
            splits = 2 if abs(self.agreement(0) - self.agreement(1)) < AS_STABLE else 3
        return min(median(map(self.agreement, range(splits))), self.confirmation)

    def agreement(self, split: int) -> float:
        """The adjusted Rand index, over all the rows, of fits to the two halves of a split."""
        if split not in self.agreements:
            sample, route = self.sample, replace(self.route, k=self.k)
            order = np.random.default_rng([sample.seed, split]).permutation(len(sample.rows))
            self.agreements[split] = 0.0  # if a half is too small to repeat the fit
            with suppress(FitError):
                models = [sample.fitted(route, half) for half in (order[::2], order[1::2])]
                self.agreements[split] = compare(*(m.predict(sample.rows) for m in models)).ari
        return self.agreements[split]

    def on_whole_table(self) -> Result:
        """The method's own fit, exactly as its command would make it."""
        result = method_of(self.route).fit(training_for(self.route, self.sample.training))
        self.confirmation = compare(self.labels, self.sample.labels_of(result)).ari
        return result

    def because(self, reason: str) -> "Trial":
        """The same trial, which now says why its k was chosen."""
        self.reason = reason
        return self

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
