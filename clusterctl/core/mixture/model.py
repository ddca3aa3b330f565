"""A fitted Gaussian mixture: labels, probabilities, densities, draws and filled gaps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Columns, Floats, Ints, as_rows
from clusterctl.core.blocks import block_rows
from clusterctl.core.jit.lanes import LANES
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.densities import Densities, densities_of
from clusterctl.core.mixture.em.expectation import PerRow, expect
from clusterctl.core.mixture.em.gaps import by_pattern, fill, precisions_of
from clusterctl.core.mixture.em.matrices import cholesky, exceeds
from clusterctl.core.mixture.shapes import WHEN_RESCALED, along_columns, in_words
from clusterctl.core.model import Model
from clusterctl.core.scaling import Scaling
from clusterctl.core.threads import over_ranges
from clusterctl.errors import DataError
from clusterctl.settings.mixture import SHAPES


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Model):
    """k Gaussians in d columns. In the rows that its methods take, NaN is a missing cell."""

    kind: ClassVar[str] = "gmm"
    score_name: ClassVar[str | None] = "_log_density"
    low_scores_are_outliers: ClassVar[bool] = True

    covariance: str  # mclust's name for the constraints that the covariances obey
    weights: Floats  # k
    means: Floats  # k × d
    covariances: Floats  # k × d × d, or k × d when the axes are the columns

    def __post_init__(self) -> None:
        if self.covariance not in SHAPES:
            raise DataError(f"the covariance must be one of {', '.join(SHAPES)}")
        if self.means.ndim != 2 or not self.means.size:
            raise DataError("the means must be an array of clusters × columns")
        k, d = self.means.shape
        expected = (k, d) if along_columns(self.covariance) else (k, d, d)
        if (self.clusters.shape, self.weights.shape, self.covariances.shape) != (
            (k,),
            (k,),
            expected,
        ):
            raise DataError(f"{k} means need {k} clusters and weights, and {expected} covariances")
        if not all(np.isfinite(each).all() for each in (self.means, self.covariances)):
            raise DataError("the means and covariances must be finite")
        if not (self.weights > 0).all() or abs(self.weights.sum() - 1) > 0.01:
            raise DataError("the weights must be positive, and add up to 1")
        if not _positive_definite(self.covariances):
            raise DataError("every covariance must be symmetric and positive definite")
        super().__post_init__()

    @classmethod
    def of(cls, components: Components, shape: str) -> Self:
        """The mixture with these components, numbered in their order."""
        sizes, matrices = components.sizes, components.matrices
        return cls(
            clusters=np.arange(len(sizes)),
            covariance=shape,
            weights=sizes / sizes.sum(),
            means=components.means,
            covariances=matrices[:, 0] if along_columns(shape) else matrices,
        )

    @property
    def width(self) -> int:
        return int(self.means.shape[1])

    @property
    def components(self) -> Components:
        """The parameters as the kernels take them."""
        return Components.of(self.weights, self.means, self.covariances)

    @property
    def full_covariances(self) -> Floats:
        """The covariances as k × d × d, whatever the shape."""
        return self.components.recast(diagonal=False).matrices

    def in_words(self) -> str:
        words = in_words(self.covariance, len(self.weights), self.width)
        return f"A Gaussian mixture, {self.covariance}: {words}."

    def per_cluster(self) -> Columns:
        spreads = np.sqrt(self.components.variances)
        return {"weight": self.weights, "mean": self.means, "sd": spreads}

    def label_with_proba(self, rows: Floats) -> Columns:
        labels, _, shares = self.evaluate(rows, shares=True)
        suffixes = [f"_p{number}" for number in self.clusters]
        return {"": self.clusters[labels], **dict(zip(suffixes, shares.T, strict=True))}

    def predict(self, rows: ArrayLike) -> Ints:
        return self.clusters[self.evaluate(rows).labels]

    def proba(self, rows: ArrayLike) -> Floats:
        return self.evaluate(rows, shares=True).shares

    def assess(self, rows: ArrayLike) -> tuple[Ints, Floats]:
        """The score is a row's log density, over the columns that it has."""
        labels, log_densities, _ = self.evaluate(rows, scores=True)
        return self.clusters[labels], log_densities

    def impute(self, rows: ArrayLike) -> Floats:
        """The rows with each gap filled by its mean given the rest of the row."""
        filled = as_rows(rows, width=self.width, gaps=True).copy()
        gappy = np.flatnonzero(np.isnan(filled).any(axis=1))
        if len(gappy):
            known = filled[gappy]
            filled[gappy] = np.where(np.isnan(known), self._expected(known), known)
        return filled

    def sample(self, count: int, seed: int | np.random.Generator = 0) -> tuple[Floats, Ints]:
        """`count` rows drawn from the mixture, and the cluster that each came from."""
        random = np.random.default_rng(seed)
        sources = random.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        rows = random.standard_normal((count, self.width))
        for j, covariance in enumerate(self.covariances):
            own = sources == j
            if covariance.ndim == 1:
                rows[own] *= np.sqrt(covariance)
            else:
                cholesky(factor := covariance.copy())
                rows[own] = np.einsum("nb,ab->na", rows[own], factor)
        return rows + self.means[sources], self.clusters[sources]

    def renumbered(self, numbers: Ints) -> Self:
        order = np.argsort(numbers)
        return replace(
            self,
            clusters=numbers[order],
            weights=self.weights[order],
            means=self.means[order],
            covariances=self.covariances[order],
        )

    def unscaled(self, scaling: Scaling) -> Self:
        """The exact image in the file's units, named for the constraints that still hold."""
        spread, shape = scaling.spread, self.covariance
        stretch = spread**2 if along_columns(shape) else np.outer(spread, spread)
        return replace(
            self,
            scaling=scaling,
            covariance=WHEN_RESCALED.get(shape, shape) if np.ptp(spread) else shape,
            means=scaling.undo(self.means),
            covariances=self.covariances * stretch,
        )

    @cached_property
    def _densities(self) -> Densities:
        return densities_of(self.components)

    def evaluate(self, values: ArrayLike, *, scores: bool = False, shares: bool = False) -> PerRow:
        """Each row's likeliest component by position, and its score and shares if asked."""
        rows, densities = as_rows(values, width=self.width, gaps=True), self._densities
        n, k = len(rows), len(self.weights)
        out = PerRow(np.empty(n, int), np.empty(n * scores), np.empty((n, k * shares)))

        def write(start: int, stop: int) -> None:
            part = PerRow._make(each[start:stop] for each in out)
            grouped, order = by_pattern(rows[start:stop], np.ones(stop - start))
            expect(grouped, densities, part)
            for each in part:
                if each.size and not isinstance(order, slice):
                    each[order] = each.copy()

        over_ranges(write, n, block_rows(self.width))
        return out

    def _expected(self, rows: Floats) -> Floats:
        """Every cell's expectation given the cells that its row has."""
        n, shares = len(rows), self.proba(rows)
        expected: Floats = np.einsum("nk,kd->nd", shares, self.means)
        if self._densities.factors.shape[1] > 1:
            grouped, order = by_pattern(rows, np.ones(n))
            for j, precision in enumerate(precisions_of(self._densities.factors)):
                centred = np.pad(grouped.columns - self.means[j][:, None], ((0, 0), (0, LANES)))
                fill(grouped, np.arange(n), n, precision, centred, np.zeros(n), np.zeros((0, 0)))
                expected[order] += (shares[order, j] * centred[:, :n]).T
        return expected


def _positive_definite(covariances: Floats) -> bool:
    """Whether k × d variances or k × d × d covariances are valid, to within rounding."""
    if covariances.ndim == 2:
        return bool((covariances > 0).all())
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    if not (variances > 0).all():
        return False
    spreads = np.sqrt(variances)
    correlations = covariances / spreads[:, :, None] / spreads[:, None, :]
    symmetric = np.abs(correlations - correlations.mT).max() < 1e-9
    allowance = np.full(spreads.shape[1], -1e-11)
    return bool(symmetric) and all(exceeds(each, allowance) for each in correlations)
