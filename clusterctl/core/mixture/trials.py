"""Runs on the search's sample, and which of two is the better."""

import math
from dataclasses import dataclass

from numpy.random import Generator

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.mixture import moves
from clusterctl.core.mixture.em import Run, rows_of
from clusterctl.core.mixture.layout import sizes_of
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.starts import pooled

Effort = tuple[float, int]  # a tolerance per row, and the most iterations

GLANCE: Effort = 1e-2, 12
CLOSE_LOOK: Effort = 3e-4, 150


@dataclass(frozen=True)
class Entry:
    """A run, and what it is worth."""

    run: Run
    collapsed: Bools
    merit: float  # its log-likelihood, less what it owes to collapse


class Trials:
    """Makes and compares entries. If `strict`, any run beats one that has collapsed."""

    def __init__(self, problem: Problem, strict: bool) -> None:
        self.problem, self.strict = problem, strict
        self.floor, self.rows = problem.floor, rows_of(problem.samples[0])

    def at(self, start: Floats, shape: str) -> Run:
        """A run from this start."""
        return Run.at(start, shape, self.floor.variances)

    def challenge(self, best: Entry | None, run: Run, effort: Effort) -> Entry | None:
        """The run's entry, if it beats the best. It stops as soon as it cannot."""
        rival = best.merit if best and not (self.strict and best.collapsed.any()) else -math.inf
        run = self._climbed(run, effort, rival)
        if best and run.climb.objective <= rival:
            return None
        entry = self._entry(run)
        return entry if self.beats(entry, best) else None

    def resumed(self, entry: Entry) -> Entry:
        """The entry after as close a look as its challengers get."""
        run = self._climbed(entry.run, CLOSE_LOOK)
        return entry if run.climb.iterations == entry.run.climb.iterations else self._entry(run)

    def breathed(self, entry: Entry, extra: int, plant: bool, rng: Generator) -> Floats:
        """A start: the fit without its collapsed components, grown, refitted, and merged back."""
        run = entry.run
        grown = run.climb.moments[~entry.collapsed | entry.collapsed.all()]
        if plant:
            grown = moves.plant(grown, self.floor, self.rows, rng)
        grown = moves.regrow(grown, run.k + extra, self.floor, rng)
        refitted = self._climbed(self.at(grown, run.shape), GLANCE)
        return moves.merge(refitted.climb.moments, run.k, self.floor)

    def beats(self, entry: Entry, other: Entry | None, margin: float = 0.0) -> bool:
        """Whether the entry is the better, by more than a margin of log-likelihood per row."""
        if other is None:
            return True
        if self.strict and entry.collapsed.any() != other.collapsed.any():
            return bool(other.collapsed.any())
        return entry.merit > other.merit + margin * self.problem.stats.weight

    def _climbed(self, run: Run, effort: Effort, rival: float = -math.inf) -> Run:
        pace, (tol, iterations) = self.problem.pace, effort
        tol = max(pace.tol, tol * self.problem.stats.weight)
        iterations = min(pace.max_iter, iterations)
        return run.on(self.rows, pace._replace(tol=tol, max_iter=iterations, rival=rival))

    def _entry(self, run: Run) -> Entry:
        """The run, valued as if its collapsed components were wider than the average one."""
        collapsed, components = self.problem.collapsed(run), run.climb.components
        windfall = 0.0
        if collapsed.any():
            usual = moves.log_volumes(pooled(components), self.floor)
            narrowing = (usual - moves.log_volumes(components, self.floor)).clip(0) + 1
            windfall = float((sizes_of(run.climb.moments) * narrowing)[collapsed].sum())
        return Entry(run, collapsed, run.climb.objective - windfall)
