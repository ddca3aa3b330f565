"""Runs on the search's sample: how they rank, and the work that they take."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Bools
from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.search.split_merge import entropies
from clusterctl.core.mixture.search.tuning import TUNING, Effort
from clusterctl.core.mixture.support import Key

Cost = Callable[[Run], float]  # on the scale of −2 log L; lower is better


@dataclass(frozen=True)
class RankedFit:
    """A run, and what it is worth."""

    run: Run
    collapsed: Bools
    barred: bool  # from winning, by its collapse
    cost: float  # as it would probably be on all the rows
    to_beat: float  # the log-likelihood that another run of this k and shape needs

    @property
    def key(self) -> Key:
        return self.run.k, self.run.shape

    @property
    def rank(self) -> tuple[bool, float]:
        return self.barred, self.cost

    def beats(self, other: "RankedFit | None", margin: float = 0.0) -> bool:
        """Whether it ranks first by more than a margin of cost."""
        return other is None or (self.barred, self.cost + margin) < other.rank


class Trials:
    """Makes ranked fits. If `strict`, any of them beats one that has collapsed."""

    def __init__(self, problem: Problem, cost: Cost, strict: bool) -> None:
        self.problem, self.cost, self.strict = problem, cost, strict
        self.sample = problem.samples[0]
        (d, count), gaps = problem.rows.columns.shape, problem.rows.gaps
        gappy = 0 if gaps is None else np.count_nonzero(gaps.columns[gaps.patterns, 0])
        height = min(d, 6) if problem.starts.diagonal else d
        numbers = float(count + 2 * gappy + 20 * height) * (d + 6) * (height + 6)
        self.pass_work = numbers + TUNING.level_work * problem.rows.levels.size  # of one component
        self.passes: list[int] = []  # of one component; threads may append in any order

    def run(self, run: Run, effort: Effort, rival: float = -math.inf) -> Run:
        """The run after this effort, or as soon as it cannot reach the rival's log-likelihood."""
        usual, (tol, iterations) = self.problem.stopping, effort
        tol, iterations = tol * self.problem.stats.weight, min(usual.max_iter, iterations)
        stopping = usual._replace(tol=max(usual.tol, tol), max_iter=iterations, rival=rival)
        after = run.on(self.sample, stopping)
        self.passes.append(run.k * (after.convergence.iterations - run.convergence.iterations))
        return after

    def challenge(self, holder: RankedFit | None, run: Run, effort: Effort) -> RankedFit | None:
        """The run's fit, unless it falls short of the holder's."""
        run = self.run(run, effort, holder.to_beat if holder else -math.inf)
        return None if holder and run.convergence.objective <= holder.to_beat else self.ranked(run)

    def ranked(self, run: Run) -> RankedFit:
        """The run, valued as if its collapsed components were wider than the average one."""
        problem, components = self.problem, run.state.components
        collapsed, spurious = problem.collapsed(run), 0.0
        if collapsed.any():
            usual = entropies(components.pooled(), problem.floor)
            narrowing = (usual - entropies(components.take(collapsed), problem.floor)).clip(0) + 1
            spurious = float(run.state.moments.sizes[collapsed] @ narrowing)
        barred = self.strict and bool(collapsed.any())
        cost = self.cost(run) + problem.sample_bias(run, self.sample) + 2 * spurious
        to_beat = -math.inf if barred else run.convergence.objective - spurious
        return RankedFit(run, collapsed, barred, cost, to_beat)
