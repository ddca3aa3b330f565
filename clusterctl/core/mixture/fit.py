"""`fit_gmm`: one mixture, from a search, from named starts, or from a given one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import as_rows
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.kmeans.lloyd import too_few_rows
from clusterctl.core.mixture.em.iteration import Stopping
from clusterctl.core.mixture.em.run import Run, converge
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.result import MixtureFit
from clusterctl.core.mixture.search import finish
from clusterctl.core.mixture.search.driver import ModelSearch
from clusterctl.core.mixture.search.split_merge import split
from clusterctl.core.mixture.support import Support
from clusterctl.core.mixture.variational import fit_variational
from clusterctl.core.progress import Progress, silent
from clusterctl.core.selection.mixtures import Comparison
from clusterctl.errors import DataError, UsageError
from clusterctl.settings.methods.mixture import STARTS, MixtureSettings

NAMED_STARTS = 10  # of the kind that --init names, unless --n-init says otherwise
CEILING = 20  # of a Bayesian fit with no k
REPAIRS = 3


def fit_gmm(
    data: ArrayLike | Blocks,
    settings: MixtureSettings = MixtureSettings(),
    *,
    weights: ArrayLike | None = None,
    levels: Sequence[int] = (),
    start: Mixture | ArrayLike | None = None,
    trace: bool = False,
    memory: float = math.inf,
    progress: Progress = silent,
) -> MixtureFit:
    """Fit a mixture to n × d rows, in which NaN is a missing cell, within `memory` bytes.

    The last columns may hold categories, as codes from 0: `levels` says how many each has.
    `start` is a mixture or k × d centres. Without it, a range of k or a list of shapes is settled
    by BIC. With `trace`, the winning run is made on all the rows, and the fit keeps its steps.
    """
    blocks, flattens_at = as_blocks(data, weights, gaps=True), None
    support = Support.of(blocks, levels, memory)
    if start is not None:
        problem, run = _from_start(blocks, settings, support, start)
    elif settings.init not in (None, *STARTS):
        raise UsageError(f"init must be one of {', '.join(STARTS)}; pass other starts as `start`")
    elif settings.chooses:
        comparison = Comparison(blocks, settings, settings.k, "bic", support, progress)
        problem, run = comparison.problem, comparison.candidates[0].run
        flattens_at = comparison.flattens_at
        if settings.init or settings.n_init:
            chosen = replace(settings, k=run.k, covariance=run.shape)
            problem, run = _searched(blocks, chosen, support, progress)
    else:
        problem, run = _searched(blocks, settings, support, progress)

    if settings.bayesian:
        return _bayesian(problem, run, trace, progress)
    if run.convergence.iterations >= 0 and not trace:
        fit = MixtureFit.of(problem, finish.completed(problem, run, progress))
    else:  # a start that the user names gets textbook EM, which can be followed and compared
        stopping = problem.stopping._replace(momentum=start is None and settings.init is None)
        fit = _repaired(problem, problem.run(run.start, run.shape), stopping, trace, progress)
    return replace(fit, flattens_at=flattens_at)


def _from_start(
    blocks: Blocks, settings: MixtureSettings, support: Support, start: Mixture | ArrayLike
) -> tuple[Problem, Run]:
    """A run that has yet to score the user's start."""
    k, d = (len(start.weights), start.width) if isinstance(start, Mixture) else as_rows(start).shape
    if d != blocks.width:
        raise DataError(f"the start has {d} columns, and the data has {blocks.width}")
    if settings.k not in (None, k):
        raise UsageError(f"the start has {k} clusters: use -k {k}, or leave -k out")
    if not isinstance(start, Mixture):
        problem = _problem(blocks, k, settings, support)
        return problem, problem.run(problem.starts.at(as_rows(start)))
    if start.levels != support.levels:
        raise DataError(f"the start's categories have {start.levels} levels, not {support.levels}")
    settings = replace(settings, covariance=settings.covariance or start.covariance)
    problem = _problem(blocks, k, settings, support)
    weight = problem.stats.weight if start.noise_weight else problem.starts.weight
    return problem, problem.run(start.components._replace(sizes=start.weights * weight))


def _searched(
    blocks: Blocks, settings: MixtureSettings, support: Support, progress: Progress
) -> tuple[Problem, Run]:
    """The best run for one k and shape, scored on all the rows. A lone start is not yet scored."""
    k = max(settings.k) if isinstance(settings.k, range) else settings.k or CEILING
    problem = _problem(blocks, k, settings, support)
    key, count = (k, problem.shapes[0]), settings.n_init or NAMED_STARTS
    if count == 1 or k == 1 or settings.bayesian:
        # A Bayesian fit only merges, so its start must not miss a cluster.
        method = settings.init or ("merged" if settings.bayesian else "kmeans")
        rng = np.random.default_rng(settings.seed)
        return problem, problem.run(problem.starts.draw(method, problem.starts.distinct(k), rng))
    search = ModelSearch(
        problem, lambda run: -2 * run.convergence.objective, progress, strict=False
    )
    if settings.init or settings.n_init:
        search.seed_by(key, [settings.init or STARTS[i % 3] for i in range(count)])
    else:
        search.seed([key])
        search.improve()
    return problem, finish.on_all_rows(problem, [search.fits[key].run], progress)[0]


def _problem(blocks: Blocks, k: int, settings: MixtureSettings, support: Support) -> Problem:
    shape = support.shape(settings.covariance, k, fewest=1 if settings.bayesian else k)
    problem = Problem(blocks, support.levels, k, (shape,), settings)
    if (distinct := problem.starts.distinct(k)) < k and not settings.bayesian:
        raise too_few_rows(k, distinct)
    return problem


def _repaired(
    problem: Problem, run: Run, stopping: Stopping, trace: bool, progress: Progress
) -> MixtureFit:
    """A run from its start. If components go singular, others are split to replace them."""
    run, history = _followed(problem, run, stopping, trace, progress)
    rng = np.random.default_rng(problem.settings.seed)
    for _ in range(REPAIRS if stopping.max_iter else 0):
        singular = problem.floor.singular(run.state.components, run.state.moments)
        if not singular.any() or singular.all():
            break
        start = split(run.state.moments.take(~singular), run.k, problem.floor, rng)
        again, steps = _followed(problem, problem.run(start, run.shape), stopping, trace, progress)
        if not problem.collapsed(again).any():
            run, history = again, steps
    return MixtureFit.of(problem, run, history)


def _followed(
    problem: Problem, run: Run, stopping: Stopping, trace: bool, progress: Progress
) -> tuple[Run, list[Run]]:
    """The run converged on all the rows, and its states on the way if they are wanted."""
    history: list[Run] = []

    def watch(now: Run) -> None:
        progress(finish.STAGE, now.convergence.iterations, None)
        history.extend([now] * trace)

    return converge(problem.blocks, run, stopping, watch), history


def _bayesian(problem: Problem, start: Run, trace: bool, progress: Progress) -> MixtureFit:
    """The posterior's mean as an ordinary mixture, with that mixture's own likelihood."""

    def scored(run: Run) -> Run:
        plain = replace(problem.run(run.state.components, run.shape), axes=run.axes.copy())
        return converge(problem.blocks, plain, Stopping(0.0, 0))

    pruned = fit_variational(problem, start, progress)
    run, history = _followed(problem, pruned.afresh(), problem.stopping, trace, progress)
    fit, end = MixtureFit.of(problem, scored(run), [*map(scored, history)]), run.convergence
    converged = end.remaining < problem.stopping.tol
    scores = replace(fit.scores, iterations=end.iterations, converged=converged)
    return replace(fit, scores=scores, collapsed=fit.collapsed[:0], bound=end.objective)
