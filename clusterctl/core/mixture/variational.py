"""A variational mixture under a Dirichlet-process prior (Blei and Jordan 2006).

It runs on the same loop as EM. The prior adds its pseudo-rows to the moments before the M-step, so
the Wishart posteriors' means obey any of the 14 shapes, and uncertainty lowers each component's
constant in the E-step. Left alone, spare components fade very slowly, so they are merged away for
as long as that raises the evidence bound (Hughes and Sudderth 2013).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.densities import densities_of
from clusterctl.core.mixture.em.maximisation import maximise
from clusterctl.core.mixture.em.run import Run, Trial, blocks_of, converge
from clusterctl.core.mixture.priors import NormalWishart, dirichlet, sticks
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.search.split_merge import merge
from clusterctl.core.progress import Progress
from clusterctl.errors import FitError

TRIAL_ITERATIONS = 30
TRIAL_TOL = 1e-4
TIE = 0.1  # in the bound, which goes to the fewer components: an empty one costs nothing
LOOKAHEAD = 2  # merges that may lower the bound before one raises it


@dataclass(frozen=True)
class VariationalRun(Run):
    """A run whose objective is the evidence bound."""

    centre: Floats  # the prior's mean
    previous: Components  # those that set the first prior: a start's own may be singular

    def afresh(self) -> Self:
        return replace(super().afresh(), previous=self.state.components)

    @property
    def has_exact_step(self) -> bool:
        return False  # the prior follows the components

    def trial(self) -> Trial:
        moments, prior = self.state.extrapolated, self._prior()
        sizes, posterior, domain = moments.sizes, prior.updated(moments), self.family.domain
        log_weights, weights, of_weights = sticks(sizes)
        log_shares, of_shares = dirichlet(posterior.shares, domain.edges)
        components = maximise(posterior, self.family, self.axes)
        components = components._replace(sizes=weights * sizes.sum())
        densities = densities_of(components, domain)
        densities.constants[: self.k] += log_weights - np.log(weights) - prior.shortfall(sizes)
        densities.log_shares[: self.k, :-1] = log_shares
        return components, densities, of_weights + of_shares + prior.divergence(sizes, densities)

    def _prior(self) -> NormalWishart:
        """The prior that suits the components best: it expects their average precision."""
        components = self.previous if self.convergence.iterations < 0 else self.state.components
        typical = components.pooled()._replace(means=self.centre[None])
        precision = typical._replace(matrices=_inverses(components).mean(axis=0, keepdims=True))
        return NormalWishart(typical._replace(matrices=_inverses(precision)))


def _inverses(components: Components) -> Floats:
    """The inverse matrices. Made from factors, they stay positive definite near the floor."""
    factors = densities_of(components, Domain()).factors
    return factors**2 if components.diagonal else factors.mT @ factors


def fit_variational(problem: Problem, start: Run, progress: Progress) -> VariationalRun:
    """From a run with spare components to one with only those that the evidence supports."""
    if not start.start.diagonal and problem.blocks.count <= len(problem.floor.scale):
        raise FitError(  # the prior is taken from the rows, and would be singular
            f"a Bayesian {start.shape} fit needs more rows than columns: try --covariance diag"
        )
    average = start.start.pooled().widened(problem.floor.variances)
    centre = problem.stats.mean[: len(problem.floor.scale)]
    run = VariationalRun(**vars(start.afresh()), centre=centre, previous=average)
    samples = [blocks_of(each) for each in problem.samples]
    # The bound can dip on the way to fewer clusters, so the first sample goes all the way to one.
    run = _pruned(problem, samples[0], run, run.k, progress)
    for blocks in [*samples[1:], problem.blocks] if problem.sampled else []:
        run = _pruned(problem, blocks, run.afresh(), LOOKAHEAD, progress)
    return run


def _pruned(
    problem: Problem, blocks: Blocks, run: VariationalRun, lookahead: int, progress: Progress
) -> VariationalRun:
    """Merge components, many at a time while that pays, and keep the best bound seen."""
    stopping = problem.stopping
    tol = max(stopping.tol, TRIAL_TOL * problem.stats.weight)
    stopping = stopping._replace(tol=tol, max_iter=min(stopping.max_iter, TRIAL_ITERATIONS))
    best = run = converge(blocks, run, stopping)
    stride = max(run.k // 4, 1)
    while run.k > max(1, best.k - lookahead):
        progress("merging spare clusters", best.k, None)
        fewer = merge(run.state.moments, max(run.k - stride, 1), problem.floor)
        rival, merged = best.convergence.objective - TIE, vars(problem.run(fewer, run.shape))
        trial = replace(run, **merged, previous=run.state.components)
        trial = converge(blocks, trial, stopping._replace(rival=rival))
        if trial.convergence.objective >= rival:
            best = run = trial
        elif stride > 1:
            stride //= 2
        else:
            run = trial
    return best
