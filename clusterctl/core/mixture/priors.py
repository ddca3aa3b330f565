"""The conjugate priors of the variational fit, and their terms in the evidence bound.

The formulas are in Bishop (2006), section 10.2. When the axes are the columns, each column has a
one-dimensional Wishart of its own.
"""

import math
from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.mixture.components import Components, Domain, diagonals
from clusterctl.core.mixture.em.densities import Densities, densities_of

CONCENTRATION = 1.0
LEVEL_ROWS = 0.5  # of each level, in the prior on a category's shares: Jeffreys'
MEAN_ROWS = 0.01  # what the prior's opinion of a mean is worth

_log_gamma = np.vectorize(math.lgamma, otypes=[float])


@dataclass(frozen=True)
class NormalWishart:
    """A weak prior on a component's mean and precision."""

    typical: (
        Components  # one component: the expected mean, and the inverse of the expected precision
    )

    @property
    def rows(self) -> int:
        """What its opinion of a covariance is worth: the least that gives that a finite mean."""
        return len(self.typical.matrices[0]) + 2

    def updated(self, moments: Components) -> Components:
        """The moments of the posteriors, with degrees of freedom as sizes and counts as shares."""
        sizes, offsets = moments.sizes[:, None, None], moments.means - self.typical.means
        shrinkage = MEAN_ROWS / (MEAN_ROWS + sizes)
        scatters = sizes * (moments.matrices + shrinkage * moments.outer(offsets))
        return Components(
            sizes=moments.sizes + self.rows,
            means=moments.means - shrinkage[:, 0] * offsets,
            matrices=(self.rows * self.typical.matrices + scatters) / (self.rows + sizes),
            shares=moments.shares * sizes[:, 0] + LEVEL_ROWS,
        )

    def shortfall(self, sizes: Floats) -> Floats:
        """How far each expected log density lies below that of the posterior's mean."""
        logs = np.log((self.rows + sizes) / 2) + 1 / (MEAN_ROWS + sizes)
        gaps: Floats = (logs[:, None] - _digamma(self._halves(sizes))).sum(axis=1) / 2
        return gaps

    def divergence(self, sizes: Floats, densities: Densities) -> float:
        """The Kullback-Leibler divergence of all the posteriors from the prior."""
        typical, factors, d = self.typical, densities.factors, densities.means.shape[1]
        strength, freedom, halves = MEAN_ROWS + sizes, self.rows + sizes, self._halves(sizes)
        offsets = densities.means - typical.means
        spread = self.rows * typical.matrices + MEAN_ROWS * typical.outer(offsets)
        mismatch = (factors * spread if typical.diagonal else factors @ spread) * factors
        widening = np.log(diagonals(densities_of(typical, Domain()).factors) / diagonals(factors))
        terms = (
            d / 2 * (MEAN_ROWS / strength - 1 + np.log(strength / MEAN_ROWS) - freedom)
            + sizes / 2 * _digamma(halves).sum(axis=1)
            - (_log_gamma(halves) - _log_gamma(halves - sizes[:, None] / 2)).sum(axis=1)
            + self.rows * (d / 2 * np.log(freedom / self.rows) + widening.sum(axis=1))
            + mismatch.sum(axis=(1, 2)) / 2
        )
        return float(terms.sum())

    def _halves(self, sizes: Floats) -> Floats:
        """The k × d arguments of the Wishart's gamma functions."""
        _, height, d = self.typical.matrices.shape
        halves: Floats = (self.rows + sizes[:, None] - np.arange(d) % height) / 2
        return halves


def dirichlet(counts: Floats, edges: Ints) -> tuple[Floats, float]:
    """E[log share] and the divergence of posteriors with these k × T counts."""
    levels, totals = np.diff(edges), np.add.reduceat(counts, edges[:-1], axis=1)
    logs = _digamma(counts) - _digamma(totals).repeat(levels, axis=1)
    by_level = (counts - LEVEL_ROWS) * logs - _log_gamma(counts) + math.lgamma(LEVEL_ROWS)
    by_category = _log_gamma(totals) - _log_gamma(levels * LEVEL_ROWS)
    return logs, float(by_level.sum() + by_category.sum())


def sticks(sizes: Floats) -> tuple[Floats, Floats, float]:
    """E[log weight], E[weight] and the divergence of the sticks, broken largest first."""
    order = np.argsort(-sizes)
    own = 1 + sizes[order]
    rest = CONCENTRATION + np.append(sizes[order][:0:-1].cumsum()[::-1], 0.0)
    log_own, log_rest = _digamma(np.array([own, rest])) - _digamma(own + rest)
    log_beta = _log_gamma(own) + _log_gamma(rest) - _log_gamma(own + rest)
    divergences = (own - 1) * log_own + (rest - CONCENTRATION) * log_rest - log_beta
    weights = own / rest * np.cumprod(rest / (own + rest))
    logs = log_own + log_rest.cumsum() - log_rest
    back = np.argsort(order)
    divergence = float(divergences.sum()) - len(sizes) * math.log(CONCENTRATION)
    return logs[back], weights[back] / weights.sum(), divergence


def _digamma(x: Floats) -> Floats:
    """The asymptotic series, ten steps up. Importing SciPy's would take longer than the fit."""
    y = x + 10
    u = 1 / y**2
    series = np.log(y) - 0.5 / y - u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u / 240)))
    values: Floats = series - (1 / (x[..., None] + np.arange(10))).sum(axis=-1)
    return values
