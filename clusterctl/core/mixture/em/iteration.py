"""One iteration of EM (Dempster, Laird and Rubin 1977), and the rule for stopping.

Slow runs gain momentum (Nesterov 1983). It acts on the moments, before the M-step, so every trial
is a real mixture of the right shape. A trial that lowers the likelihood is dropped for a plain
step, so the likelihood never falls.
"""

import math
from typing import NamedTuple

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.densities import densities_of
from clusterctl.core.mixture.em.expectation import PerRow, Summary, expect
from clusterctl.core.mixture.em.maximisation import Family, maximise, moments_of
from clusterctl.core.mixture.em.rows import Rows

ROUNDING = 1e-8  # of the tolerance: a gain so small that the run is at a fixed point
HORIZON = 100.0  # iterations for which a gain that does not shrink is expected to last
SAFETY = 3  # a run goes on while this many times its likely gain would take it past its rival


class Stopping(NamedTuple):
    """When a run stops. Likelihoods are totals over the rows."""

    tol: float
    max_iter: int
    rival: float = -math.inf  # the objective that it must beat to be of any use
    momentum: bool = True


class Convergence(NamedTuple):
    """How far a run has come."""

    objective: float = -math.inf
    entropy_penalty: float = 0.0
    gain: float = 0.0  # of the last iteration
    remaining: float = math.inf  # the gain that is probably still to come
    iterations: int = -1  # scoring the start is iteration 0
    streak: int = 0  # iterations since momentum was last dropped


class EmState(NamedTuple):
    """The best components so far, and what the E-step made of them."""

    components: Components
    moments: Components
    extrapolated: Components  # the moments from which the next trial is made
    counts: Floats  # k: the weight of the rows that each component labels
    convergence: Convergence = Convergence()


@kernel
def step(state: EmState, trial: Components, summary: Summary, stopping: Stopping) -> EmState:
    """The state after a pass has scored its trial."""
    objective, penalty, gain, remaining, iterations, streak = state.convergence
    rise = summary.log_likelihood - objective
    if iterations >= 0 and not rise >= 0 and (streak > 1 or stopping.tol > 0):
        same = Convergence(
            objective, penalty, gain, remaining if streak > 1 else 0.0, iterations, 0
        )
        return EmState(state.components, state.moments, state.moments, state.counts, same)
    if iterations < 0:
        rise = 0.0
    elif rise <= ROUNDING * stopping.tol:
        remaining = 0.0
    else:
        # Aitken's estimate is right for a steady decay, and too low for the usual slowing one.
        aitken = gain / (gain - rise) if rise < gain * (1 - 1 / HORIZON) else HORIZON
        remaining = rise * max(aitken, iterations + 10.0)
    streak = streak + 1 if stopping.momentum and iterations >= 0 and rise > gain / 8 else 0
    ahead = moments = moments_of(summary.sums, trial)
    if streak > 1:
        ahead = _extrapolate(moments, state.moments, (streak - 1) / (streak + 1))
    objective, penalty = summary.log_likelihood, summary.entropy_penalty
    further = Convergence(objective, penalty, rise, remaining, iterations + 1, streak)
    return EmState(trial, moments, ahead, summary.counts, further)


@kernel
def is_over(now: Convergence, stopping: Stopping) -> bool:
    """Whether the run has converged, is out of iterations, or cannot catch its rival."""
    reach = now.objective + SAFETY * now.gain * (now.iterations + 10)
    beaten = now.iterations > 0 and reach < stopping.rival
    return now.remaining < stopping.tol or now.iterations >= stopping.max_iter or beaten


@kernel
def iterate(
    rows: Rows, state: EmState, family: Family, axes: Floats, stopping: Stopping, out: PerRow
) -> EmState:
    """Iterate on rows that are at hand, without returning to Python between passes."""
    while not is_over(state.convergence, stopping):
        trial = maximise(state.extrapolated, family, axes)
        summary = expect(rows, densities_of(trial, family.domain), out)
        state = step(state, trial, summary, stopping)
    return state


@kernel(inner=True)
def _extrapolate(now: Components, before: Components, momentum: float) -> Components:
    """The moments carried on in their direction, except those that would shrink by half."""
    k, height, d = now.matrices.shape
    sizes, means, matrices = now.sizes.copy(), now.means.copy(), now.matrices.copy()
    shares = now.shares.copy()
    for j in range(k):
        steady = before.sizes[j] < 1.5 * sizes[j]
        for i in range(d):
            variance = matrices[j, min(i, height - 1), i]
            steady &= before.matrices[j, min(i, height - 1), i] <= 1.5 * variance or variance < 0
        if steady:
            sizes[j] += momentum * (sizes[j] - before.sizes[j])
            for b in range(d):
                means[j, b] += momentum * (means[j, b] - before.means[j, b])
            for a in range(height):
                for b in range(d):
                    matrices[j, a, b] += momentum * (matrices[j, a, b] - before.matrices[j, a, b])
            for level in range(shares.shape[1]):
                change = momentum * (shares[j, level] - before.shares[j, level])
                shares[j, level] += max(change, -shares[j, level] / 2)
    return Components(sizes, means, matrices, shares)
