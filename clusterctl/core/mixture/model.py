"""A fitted mixture: labels, probabilities, densities, draws and filled gaps."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Columns, Floats, Ints, as_rows
from clusterctl.core.blocks import block_rows
from clusterctl.core.jit.lanes import LANES
from clusterctl.core.mixture import validation
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.densities import LEAST_NOISE, Densities, densities_of
from clusterctl.core.mixture.em.expectation import PerRow, expect
from clusterctl.core.mixture.em.gaps import fill, precisions_of
from clusterctl.core.mixture.em.matrices import cholesky
from clusterctl.core.mixture.em.rows import by_pattern
from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.shapes import WHEN_RESCALED, along_columns, in_words
from clusterctl.core.model import Model
from clusterctl.core.scaling import Scaling
from clusterctl.core.threads import over_ranges
from clusterctl.errors import DataError
from clusterctl.settings.methods.mixture import SHAPES


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Model):
    """k clusters, each a Gaussian in d numbers with its own shares of each category's levels.

    The rows that its methods take hold the numbers and then each category's code. NaN is a gap.
    """

    kind: ClassVar[str] = "gmm"
    score_name: ClassVar[str | None] = "_log_density"
    low_scores_are_outliers: ClassVar[bool] = True

    covariance: str  # mclust's name for the constraints that the covariances obey
    weights: Floats  # k
    means: Floats  # k × d
    covariances: Floats  # k × d × d, or k × d when the axes are the columns
    level_shares: tuple[Floats, ...] = ()  # for each category, k × its levels
    noise_weight: float = 0.0  # of a uniform component. The weights add up to the rest
    noise_box: Floats = field(default_factory=lambda: np.zeros((2, 0)))  # 2 × d: its corners

    def __post_init__(self) -> None:
        if self.covariance not in SHAPES:
            raise DataError(f"the covariance must be one of {', '.join(SHAPES)}")
        if self.means.ndim != 2 or not len(self.means) * self.width:
            raise DataError("the means must be an array of clusters × columns")
        k, d = self.means.shape
        expected = (k, d) if along_columns(self.covariance) else (k, d, d)
        shapes = self.clusters.shape, self.weights.shape, self.covariances.shape
        if shapes != ((k,), (k,), expected):
            raise DataError(f"{k} means need {k} clusters and weights, and {expected} covariances")
        validation.check_gaussians(self.means, self.covariances)
        validation.check_weights(self.weights, self.noise_weight)
        for shares in self.level_shares:
            validation.check_shares(shares, k)
        if self.noise_weight:
            validation.check_box(self.noise_box, d)
        super().__post_init__()

    @classmethod
    def of(cls, components: Components, shape: str, domain: Domain = Domain()) -> Self:
        """The mixture with these components, numbered in their order."""
        sizes, matrices = components.sizes, components.matrices
        noise = max(domain.weight - sizes.sum(), LEAST_NOISE * domain.weight)
        return cls(
            clusters=np.arange(len(sizes)),
            covariance=shape,
            weights=sizes / (sizes.sum() + noise),
            means=components.means,
            covariances=matrices[:, 0] if along_columns(shape) else matrices,
            level_shares=tuple(np.hsplit(components.shares, domain.edges[1:])[:-1]),
            noise_weight=float(noise / (sizes.sum() + noise)),
            noise_box=domain.box,
        )

    @classmethod
    def of_run(cls, run: Run) -> Self:
        """The best mixture of a run."""
        return cls.of(run.state.components, run.shape, run.family.domain)

    @property
    def width(self) -> int:
        return int(self.means.shape[1]) + len(self.level_shares)

    @property
    def levels(self) -> tuple[int, ...]:
        """How many levels each category has."""
        return tuple(each.shape[1] for each in self.level_shares)

    @property
    def components(self) -> Components:
        """The parameters as the kernels take them."""
        return Components.of(self.weights, self.means, self.covariances, *self.level_shares)

    @property
    def full_covariances(self) -> Floats:
        """The covariances as k × d × d, whatever the shape."""
        return self.components.recast(diagonal=False).matrices

    def in_words(self) -> str:
        words = in_words(self.covariance, *self.means.shape) + ", and noise" * (
            self.noise_weight > 0
        )
        if not self.means.size:
            return f"A mixture of categories: {words}."
        kind = "mixture of numbers and categories" if self.levels else "Gaussian mixture"
        return f"A {kind}, {self.covariance}: {words}."

    def per_cluster(self) -> Columns:
        details = {"weight": self.weights, "mean": np.hstack([self.means, *self.level_shares])}
        return details | ({"sd": np.sqrt(self.components.variances)} if self.means.size else {})

    def label_with_proba(self, rows: Floats) -> Columns:
        labels, _, shares = self.evaluate(rows, shares=True)
        suffixes = [*(f"_p{number}" for number in self.clusters), "_pnoise"]
        return {"": self._numbers[labels], **dict(zip(suffixes, shares.T, strict=False))}

    def predict(self, rows: ArrayLike) -> Ints:
        return self._numbers[self.evaluate(rows).labels]

    def proba(self, rows: ArrayLike) -> Floats:
        return self.evaluate(rows, shares=True).shares

    def assess(self, rows: ArrayLike) -> tuple[Ints, Floats]:
        """The score is a row's log density, over the columns that it has."""
        labels, log_densities, _ = self.evaluate(rows, scores=True)
        return self._numbers[labels], log_densities

    def impute(self, rows: ArrayLike) -> Floats:
        """The rows with each gap filled, given the rest: by its mean, or its likeliest code."""
        filled = as_rows(rows, width=self.width, gaps=True).copy()
        gappy = np.flatnonzero(np.isnan(filled).any(axis=1))
        if len(gappy):
            known = filled[gappy]
            filled[gappy] = np.where(np.isnan(known), self._expected(known), known)
        return filled

    def sample(self, count: int, seed: int | np.random.Generator = 0) -> tuple[Floats, Ints]:
        """`count` rows drawn from the mixture, and the cluster that each came from."""
        random = np.random.default_rng(seed)
        weights = np.append(self.weights, [self.noise_weight] * (self.noise_weight > 0))
        sources = random.choice(len(weights), count, p=weights / weights.sum())
        rows = random.standard_normal((count, self.means.shape[1]))
        for j, covariance in enumerate(self.covariances):
            own = sources == j
            if covariance.ndim == 1:
                rows[own] *= np.sqrt(covariance)
            else:
                cholesky(factor := covariance.copy())
                rows[own] = np.einsum("nb,ab->na", rows[own], factor)
            rows[own] += self.means[j]
        if (noise := sources == len(self.weights)).any():
            rows[noise] = random.uniform(self.noise_box[0], self.noise_box[1], rows[noise].shape)
        codes = [
            (shares.cumsum(axis=1)[sources, :-1] < random.random((count, 1))).sum(axis=1)
            for shares in self._shares_with_noise
        ]
        return np.column_stack([rows, *codes]), self._numbers[sources]

    def renumbered(self, numbers: Ints) -> Self:
        order = np.argsort(numbers)
        return replace(
            self,
            clusters=numbers[order],
            weights=self.weights[order],
            means=self.means[order],
            covariances=self.covariances[order],
            level_shares=tuple(each[order] for each in self.level_shares),
        )

    def unscaled(self, scaling: Scaling) -> Self:
        """The exact image in the file's units, named for the constraints that still hold."""
        d, shape = self.means.shape[1], self.covariance
        spread, numbers = (
            scaling.spread[:d],
            Scaling(scaling.method, scaling.center[:d], scaling.spread[:d]),
        )
        stretch = spread**2 if along_columns(shape) else np.outer(spread, spread)
        return replace(
            self,
            scaling=scaling,
            covariance=WHEN_RESCALED.get(shape, shape) if len(set(spread)) > 1 else shape,
            means=numbers.undo(self.means),
            covariances=self.covariances * stretch,
            noise_box=numbers.undo(self.noise_box) if self.noise_weight else self.noise_box,
        )

    @cached_property
    def _densities(self) -> Densities:
        weight = self.noise_weight and self.noise_weight + self.weights.sum()
        box = np.array(self.noise_box, float, order="C", ndmin=2)
        return densities_of(self.components, Domain(self._edges, weight=float(weight), box=box))

    @property
    def _edges(self) -> Ints:
        return np.cumsum([0, *self.levels])

    @property
    def _numbers(self) -> Ints:
        """The label at each position: the clusters, and then noise."""
        return np.append(self.clusters, NOISE)

    @property
    def _shares_with_noise(self) -> list[Floats]:
        return [np.vstack([s, np.full(s.shape[1], 1 / s.shape[1])]) for s in self.level_shares]

    def evaluate(self, values: ArrayLike, *, scores: bool = False, shares: bool = False) -> PerRow:
        """Each row's likeliest component by position, and its score and shares if asked."""
        rows, densities = as_rows(values, width=self.width, gaps=True), self._densities
        n, k = len(rows), len(densities.constants)
        out = PerRow(np.empty(n, int), np.empty(n * scores), np.empty((n, k * shares)))

        def write(start: int, stop: int) -> None:
            part = PerRow._make(each[start:stop] for each in out)
            grouped, order = by_pattern(rows[start:stop], np.ones(stop - start), self._edges)
            expect(grouped, densities, part)
            for each in part:
                if each.size and not isinstance(order, slice):
                    each[order] = each.copy()

        over_ranges(write, n, block_rows(self.width))
        return out

    def _expected(self, rows: Floats) -> Floats:
        """Every cell's expectation given the cells that its row has."""
        n, shares, factors = len(rows), self.proba(rows), self._densities.factors
        means = (
            np.vstack([self.means, self.noise_box.mean(axis=0)])
            if self.noise_weight
            else self.means
        )
        expected: Floats = np.einsum("nk,kd->nd", shares, means)
        grouped, order = by_pattern(rows, np.ones(n), self._edges)
        for j, precision in enumerate(precisions_of(factors) if factors.shape[1] > 1 else []):
            centred = np.pad(grouped.columns - means[j][:, None], ((0, 0), (0, LANES)))
            fill(grouped.gaps, np.arange(n), n, precision, centred, np.zeros(n), np.zeros((0, 0)))
            expected[order] += (shares[order, j] * centred[:, :n]).T
        chances = (np.einsum("nk,kl->nl", shares, s[: len(means)]) for s in self._shares_with_noise)
        return np.column_stack([expected, *(each.argmax(axis=1) for each in chances)])
