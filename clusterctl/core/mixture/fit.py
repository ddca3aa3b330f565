"""`fit_gmm`: one Gaussian mixture, from a search, from named starts, or from a given one."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import as_rows
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.kmeans.lloyd import too_few_rows
from clusterctl.core.mixture import moves
from clusterctl.core.mixture.climb import Pace
from clusterctl.core.mixture.contest import Contest
from clusterctl.core.mixture.em import Run, converge
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.race import arrive, finish
from clusterctl.core.mixture.result import MixtureFit
from clusterctl.core.mixture.search import Search
from clusterctl.core.mixture.support import Support
from clusterctl.core.mixture.variational import fit_variational
from clusterctl.core.progress import Progress, silent
from clusterctl.errors import DataError, UsageError
from clusterctl.settings.mixture import STARTS, MixtureSettings, shapes_named

NAMED_STARTS = 10  # of the kind that --init names, unless --n-init says otherwise
CEILING = 20  # of a Bayesian fit with no k
REPAIRS = 3


def fit_gmm(
    data: ArrayLike | Blocks,
    settings: MixtureSettings = MixtureSettings(),
    *,
    weights: ArrayLike | None = None,
    start: Mixture | ArrayLike | None = None,
    trace: bool = False,
    memory: float = math.inf,
    progress: Progress = silent,
) -> MixtureFit:
    """Fit a mixture to n × d rows, in which NaN is a missing cell.

    `start` is a mixture or k × d centres. Without it, a range of k or a list of shapes is settled
    by BIC. With `trace`, the winning run is made on all the rows, and the fit keeps its steps.
    `memory` is the bytes that it may use.
    """
    blocks = as_blocks(data, weights, gaps=True)
    if start is None and settings.init not in (None, *STARTS):
        raise UsageError(f"init must be one of {', '.join(STARTS)}; pass other starts as `start`")
    if start is None and settings.chooses:
        return _chosen(blocks, settings, trace, memory, progress)
    if start is None:
        problem, run = _searched(blocks, settings, trace, memory, progress)
    else:
        problem, run = _from_start(blocks, settings, start, memory)
    if settings.bayesian:
        return _bayesian(problem, run, trace, progress)
    # A start that the user names gets textbook EM, which can be followed and compared.
    return _completed(problem, run, start is None and settings.init is None, trace, progress)


def _chosen(
    blocks: Blocks, settings: MixtureSettings, trace: bool, memory: float, progress: Progress
) -> MixtureFit:
    """The fit that `select_k` would choose by BIC, or its k and shape from any named starts."""
    contest = Contest.of(blocks, settings, settings.k, "bic", memory, progress)
    while contest.widen((standings := contest.standings())[0].run.k):
        pass
    best = standings[0].run
    if settings.init or settings.n_init:
        named = replace(settings, k=best.k, covariance=best.shape)
        fit = fit_gmm(blocks, named, trace=trace, memory=memory, progress=progress)
    else:
        fit = _completed(contest.problem, best, True, trace, progress)
    losses = [(each.run.k, contest.search.cost(each.run)) for each in standings if not each.flaw]
    return replace(fit, flattens_at=contest.bend(losses))


def _completed(
    problem: Problem, run: Run, momentum: bool, trace: bool, progress: Progress
) -> MixtureFit:
    """A run taken to its end. One that the search has not tested is repaired if it collapses."""
    if trace:
        run = problem.run(run.start, run.shape)
    elif run.climb.iterations >= 0:
        return MixtureFit.of(problem, finish(problem, run, progress))
    pace = problem.pace._replace(momentum=momentum)
    run, history = _followed(problem, run, pace, trace, progress)
    rng = np.random.default_rng(problem.settings.seed)
    for _ in range(REPAIRS if pace.max_iter else 0):
        moments = run.climb.moments
        singular = problem.floor.singular(run.climb.components, moments)
        if not singular.any() or singular.all():
            break
        grown = moves.regrow(moments[~singular], run.k, problem.floor, rng)
        again = problem.run(grown, run.shape)
        again, steps = _followed(problem, again, pace, trace, progress)
        if not problem.collapsed(again).any():
            run, history = again, steps
    return MixtureFit.of(problem, run, history)


def _from_start(
    blocks: Blocks, settings: MixtureSettings, start: Mixture | ArrayLike, memory: float
) -> tuple[Problem, Run]:
    """A run that has yet to score the user's start."""
    centres = start.means if isinstance(start, Mixture) else as_rows(start)
    k, d = centres.shape
    if d != blocks.width:
        raise DataError(f"the start has {d} columns, and the data has {blocks.width}")
    if settings.k not in (None, k):
        raise UsageError(f"the start has {k} clusters: use -k {k}, or leave -k out")
    own = start.covariance if isinstance(start, Mixture) else None
    problem = _problem(blocks, k, settings, own, memory)
    components = start.components if isinstance(start, Mixture) else problem.starts.at(centres)
    return problem, problem.run(components)


def _searched(
    blocks: Blocks, settings: MixtureSettings, trace: bool, memory: float, progress: Progress
) -> tuple[Problem, Run]:
    """The best run for one k and shape: scored on all the rows, unless it is to be made afresh."""
    k = max(settings.k) if isinstance(settings.k, range) else settings.k or CEILING
    problem = _problem(blocks, k, settings, None, memory)
    key, count = (k, problem.shapes[0]), settings.n_init or NAMED_STARTS
    if count == 1 or k == 1 or settings.bayesian:
        # A Bayesian fit only merges, so its start must not miss a cluster.
        method = settings.init or ("merged" if settings.bayesian else "kmeans")
        rng = np.random.default_rng(settings.seed)
        return problem, problem.run(problem.starts.draw(method, problem.starts.distinct(k), rng))
    search = Search(problem, lambda run: -2 * run.climb.objective, strict=False, progress=progress)
    if settings.init or settings.n_init:
        search.restart(key, [settings.init or STARTS[i % 3] for i in range(count)])
    else:
        search.explore([key])
    run = search.entries[key].run
    return problem, run if trace else arrive(problem, [run], progress)[0]


def _problem(
    blocks: Blocks, k: int, settings: MixtureSettings, own: str | None, memory: float
) -> Problem:
    support = Support(blocks.count, blocks.width, memory)
    usual = support.default_shape(1 if settings.bayesian else k)
    shapes = shapes_named(settings.covariance or own or usual)
    support.require_memory(k, shapes[0])
    if len(shapes) > 1:
        raise UsageError("this fit takes one --covariance: select-k compares several")
    problem = Problem.of(blocks, k, shapes, settings)
    if (distinct := problem.starts.distinct(k)) < k and not settings.bayesian:
        raise too_few_rows(k, distinct)
    return problem


def _followed(
    problem: Problem, run: Run, pace: Pace, trace: bool, progress: Progress
) -> tuple[Run, tuple[Run, ...]]:
    """The run converged on all the rows, and its states on the way if they are wanted."""
    history: list[Run] = []

    def watch(state: Run) -> None:
        progress("fitting all rows", state.climb.iterations, None)
        history.extend([state] * trace)

    return converge(problem.blocks, run, pace, watch), tuple(history)


def _bayesian(problem: Problem, start: Run, trace: bool, progress: Progress) -> MixtureFit:
    """The posterior's mean as an ordinary mixture, with that mixture's own likelihood."""
    pruned = fit_variational(problem, start, progress)
    run, history = _followed(problem, pruned.afresh(), problem.pace, trace, progress)
    fit = MixtureFit.of(problem, _scored(problem, run), tuple(_scored(problem, s) for s in history))
    converged = run.climb.outlook < problem.pace.tol
    scores = replace(fit.scores, iterations=run.climb.iterations, converged=converged)
    return replace(fit, scores=scores, collapsed=fit.collapsed[:0], bound=run.climb.objective)


def _scored(problem: Problem, run: Run) -> Run:
    plain = problem.run(run.climb.components, run.shape)
    return converge(problem.blocks, replace(plain, axes=run.axes.copy()), Pace(0.0, 0))
