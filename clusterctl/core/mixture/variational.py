"""A variational mixture under a Dirichlet-process prior (Blei and Jordan 2006).

It runs on the same loop as EM. The prior adds its pseudo-rows to the moments before the M-step, so
the Wishart posteriors' means obey any of the 14 shapes, and uncertainty lowers each component's
constant in the E-step. Left alone, spare components fade very slowly, so they are merged away for
as long as that raises the evidence bound (Hughes and Sudderth 2013).
"""

import math
from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.mixture import moves
from clusterctl.core.mixture.em import Run, Trial, converge
from clusterctl.core.mixture.expectation import densities_of
from clusterctl.core.mixture.gaps import LOG_TAU
from clusterctl.core.mixture.layout import MATRIX, MEAN, SIZE, is_aligned, sizes_of
from clusterctl.core.mixture.maximisation import maximise
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.starts import pooled
from clusterctl.core.progress import Progress

CONCENTRATION = 1.0
MEAN_ROWS = 0.01  # what the prior's opinion of a mean is worth
TRIAL_ITERATIONS = 30
TRIAL_TOL = 1e-4
LOOKAHEAD = 2  # merges that may lower the bound before one raises it

_log_gamma = np.vectorize(math.lgamma)


@dataclass(frozen=True)
class VariationalRun(Run):
    """A run whose objective is the evidence bound."""

    prior: Floats  # one component: the data's mean, and the covariance expected of a cluster

    def trial(self) -> Trial:
        moments, prior = self.climb.aim, self.prior
        sizes, d = sizes_of(moments), moments.shape[2]
        block = 1 if is_aligned(moments) else d  # the columns that one Wishart covers
        strength, freedom = MEAN_ROWS + sizes, block + 2 + sizes
        offsets = moments[:, MEAN] - prior[:, MEAN]
        pull = (MEAN_ROWS * sizes / strength)[:, None, None] * moves.outer(offsets, block == 1)
        posterior = moments.copy()
        posterior[:, SIZE, 0] = freedom
        posterior[:, MEAN] -= (MEAN_ROWS / strength)[:, None] * offsets
        scatters = prior[:, MATRIX:] + sizes[:, None, None] * moments[:, MATRIX:] + pull
        posterior[:, MATRIX:] = scatters / freedom[:, None, None]
        components = maximise(posterior, self.family, self.axes)
        densities = densities_of(components)

        # Half the log determinant of each mean precision, and what its expectation falls short by.
        sharpness = sizes_of(densities) - np.log(freedom / freedom.sum()) + d * LOG_TAU / 2
        halves = (freedom[:, None] - np.arange(d) % block) / 2
        digammas = _digamma(halves).sum(axis=1)
        shortfall = (d * np.log(freedom / 2) - digammas + d / strength) / 2
        log_weights, weights, divergence = _sticks(sizes)
        densities[:, SIZE, 0] = log_weights + sharpness - shortfall - d * LOG_TAU / 2
        components[:, SIZE, 0] = weights * sizes.sum()

        spread = prior[:, MATRIX:] + MEAN_ROWS * moves.outer(
            components[:, MEAN] - prior[:, MEAN], block == 1
        )
        factors = densities[:, MATRIX:]
        mismatch = factors**2 * spread if block == 1 else (factors @ spread) * factors
        prior_sharpness = float(densities_of(prior)[0, SIZE, 0]) + d * LOG_TAU / 2
        divergences = (
            d / 2 * (MEAN_ROWS / strength - 1 + np.log(strength / MEAN_ROWS) - freedom)
            + sizes / 2 * digammas
            - (_log_gamma(halves) - _log_gamma(halves - sizes[:, None] / 2)).sum(axis=1)
            + (block + 2) * (d / 2 * np.log(freedom) - sharpness + prior_sharpness)
            + mismatch.sum(axis=(1, 2)) / 2
        )
        return components, densities, divergence + float(divergences.sum())


def fit_variational(problem: Problem, start: Run, progress: Progress) -> VariationalRun:
    """From a run with spare components to a converged one with those that the evidence supports."""
    prior = pooled(start.trial()[0])
    run = _at(start.climb.moments, start, prior)
    samples = [as_blocks(each.rows, each.weights, gaps=True) for each in problem.samples]
    for blocks in [*samples, problem.blocks] if problem.sampled else samples:
        run = _pruned(problem, blocks, run.afresh(), progress)
    return run


def _pruned(
    problem: Problem, blocks: Blocks, run: VariationalRun, progress: Progress
) -> VariationalRun:
    """Merge components, many at a time while that pays, and keep the best bound seen."""
    pace = problem.pace
    tol = max(pace.tol, TRIAL_TOL * problem.stats.weight)
    pace = pace._replace(tol=tol, max_iter=min(pace.max_iter, TRIAL_ITERATIONS))
    best = run = converge(blocks, run, pace)
    stride = max(run.k // 4, 1)
    while run.k > max(1, best.k - LOOKAHEAD):
        progress("merging spare clusters", best.k, None)
        fewer = moves.merge(run.climb.moments, max(run.k - stride, 1), problem.floor)
        rival = best.climb.objective
        trial = converge(blocks, _at(fewer, run, run.prior), pace._replace(rival=rival))
        if trial.climb.objective >= rival:
            best = run = trial
        elif stride > 1:
            stride //= 2
        else:
            run = trial
    return best


def _at(start: Floats, like: Run, prior: Floats) -> VariationalRun:
    return VariationalRun(**vars(Run.at(start, like.shape, like.family.floor)), prior=prior)


def _sticks(sizes: Floats) -> tuple[Floats, Floats, float]:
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
