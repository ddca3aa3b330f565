"""From the sample to all the rows: every run is scored there, and those that can win go on."""

from collections.abc import Sequence
from itertools import count

from clusterctl.core.mixture.em.iteration import is_over
from clusterctl.core.mixture.em.run import Run, advance, blocks_of, converge
from clusterctl.core.mixture.problem import SLOW_RUN, Problem
from clusterctl.core.mixture.search.trials import Cost
from clusterctl.core.mixture.search.tuning import TUNING
from clusterctl.core.progress import Progress
from clusterctl.core.threads import in_parallel

STAGE = "fitting all rows"


def on_all_rows(problem: Problem, runs: Sequence[Run], progress: Progress) -> list[Run]:
    """The search's runs, given best first, scored in one pass."""
    if not problem.sampled:
        return list(runs)
    progress(STAGE, 0, None)
    runs = [_refined(problem, run) if i < TUNING.refined else run for i, run in enumerate(runs)]
    return advance(problem.blocks, [run.afresh() for run in runs], problem.stopping)


def race(problem: Problem, runs: Sequence[Run], cost: Cost, progress: Progress) -> list[Run]:
    """Scored runs, after each has converged or lost its chance of the lowest cost."""
    runs, sample = list(runs), problem.samples[0]
    sound = [not problem.collapsed(run).any() for run in runs]
    for passes in count(1):
        costs = [cost(run) for run in runs]
        counted = [each for each, ok in zip(costs, sound, strict=True) if ok]
        best, rules = min(counted or costs), {}
        order = sorted(range(len(runs)), key=lambda i: (not sound[i], costs[i]))
        for i in order[: max(TUNING.finalists // passes, 2)]:
            run = runs[i]
            now, behind = run.convergence, costs[i] - best - TUNING.close
            rule = problem.stopping._replace(rival=now.objective + behind / 2)
            hopeless = now.iterations == 0 and behind > 2 * problem.sample_bias(run, sample)
            if (sound[i] or not counted) and not hopeless and not is_over(now, rule):
                rules[i] = rule
        if not rules:
            break
        progress(STAGE, passes, None)
        if problem.sampled:
            further = advance(problem.blocks, [runs[i] for i in rules], problem.stopping)
        else:
            further = list(in_parallel(lambda i: runs[i].on(sample, rules[i]), rules))  # noqa: B023
        for i, run in zip(rules, further, strict=True):
            runs[i], sound[i] = run, not problem.collapsed(run).any()
    return runs


def completed(problem: Problem, run: Run, progress: Progress) -> Run:
    """A scored run, converged if it ever will."""

    def watch(now: Run) -> None:
        progress(STAGE, now.convergence.iterations, None)

    for most in min(SLOW_RUN, problem.stopping.max_iter), problem.stopping.max_iter:
        stopping = problem.stopping._replace(max_iter=most)
        if problem.underdetermined(run).any():
            break
        if problem.sampled:
            run = converge(problem.blocks, run, stopping, watch)
        else:
            run = run.on(problem.samples[0], stopping)
    return run


def _refined(problem: Problem, run: Run) -> Run:
    """The run fitted to each larger sample, as closely as that sample's noise makes useful."""
    usual = problem.stopping
    for sample in problem.samples[1:]:
        tol = max(usual.tol, problem.sample_bias(run, sample) / 20)
        most = TUNING.refining_passes * problem.blocks.count // len(sample.rows)
        stopping = usual._replace(tol=tol, max_iter=min(usual.max_iter, most))
        run = converge(blocks_of(sample), run.afresh(), stopping)
    return run
