"""A local search over mixtures, which keeps the best fit of each candidate: a k and a shape.

Sample: a weighted sample stands in for a large table (`Problem`).
Seed: at each k, every shape gets a short run from k-means.
Improve: in each round the leaders, the best fits at their k, make moves, and a result that
beats its candidate's fit replaces it. A new leader is then tried in the other shapes.
Finish: every fit is scored on all the rows, and those that can win are run to the end.

A round reads only the last round's fits and has its own random numbers, so threads change nothing.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import TypeVar

import numpy as np

from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.search import finish
from clusterctl.core.mixture.search.moves import MOVES, SPLIT, Move
from clusterctl.core.mixture.search.trials import Cost, RankedFit, Trials
from clusterctl.core.mixture.search.tuning import TUNING, Effort
from clusterctl.core.mixture.support import Key
from clusterctl.core.progress import Progress
from clusterctl.core.threads import in_parallel

T = TypeVar("T")
R = TypeVar("R")


class ModelSearch:
    """The fits so far. If `strict`, none that has collapsed may win.

    It may spend a `share` of the usual budget.
    """

    def __init__(
        self, problem: Problem, cost: Cost, progress: Progress, *, strict: bool, share: float = 1.0
    ) -> None:
        self.problem, self.cost, self.progress = problem, cost, progress
        self.trials = Trials(problem, cost, strict)
        self.candidates: list[Key] = []
        self.fits: dict[Key, RankedFit] = {}
        self._share, self._round = share, 0
        self._patience: dict[Key, int] = {}  # rounds that each may yet go without a gain
        self._reshaped: dict[int, RankedFit] = {}  # the fit that each k's shapes last started from
        self._least_gain = TUNING.least_gain * problem.stats.weight

    def seed(self, candidates: Sequence[Key]) -> None:
        """Add candidates, with a short run from k-means at each k.

        Beyond the first range only the leading shapes get one.
        """
        self.progress("searching", self._round, None)
        self.candidates += candidates
        earlier, ks = self.ranked(), sorted({k for k, _ in candidates}, reverse=True)
        order = [*dict.fromkeys([*(fit.run.shape for fit in earlier), *self.problem.shapes])]
        shapes = {k: [shape for shape in order if (k, shape) in candidates] for k in ks}
        if earlier:
            self._share = TUNING.wider_share
            shapes = {k: shapes[k][: TUNING.carried_shapes] for k in ks}
        tol, iterations = TUNING.short_run
        passes = self._budget(candidates) // (2 * sum(k * len(shapes[k]) for k in ks))
        if earlier and passes < iterations:  # moves will reach the others
            ks, passes = ks[::2], 2 * passes

        def attempt(k: int) -> list[RankedFit]:
            problem, rng, effort = (
                self.problem,
                self._rng(k),
                (tol, min(iterations, max(passes, 1))),
            )
            start = problem.starts.draw("merged", k, rng)
            runs = [problem.run(start, shape) for shape in shapes[k]]
            return [self.trials.ranked(self.trials.run(run, effort)) for run in runs]

        for fits in self._map(attempt, ks):
            self._keep(fits)

    def seed_by(self, key: Key, methods: Sequence[str]) -> None:
        """Give a candidate a long run from each of these kinds of start."""

        def attempt(number: int) -> RankedFit | None:
            start = self.problem.starts.draw(methods[number], key[0], self._rng(number))
            return self.trials.challenge(None, self.problem.run(start, key[1]), TUNING.long_run)

        self._keep(self._map(attempt, range(len(methods))))

    def improve(self, enough: float = math.inf) -> None:
        """Make rounds of moves while patience and the budget last, or until k is `enough`."""
        self.trials.passes.clear()
        budget, (tol, longest) = self._budget(self.candidates), TUNING.long_run
        for _ in range(TUNING.rounds):
            due = [(fit.key, move) for fit in self._leaders() for move in self._moves_of(fit)]
            left, sizes = budget - sum(self.trials.passes), [*accumulate(k for (k, _), _ in due)]
            if (
                not (count := bisect(sizes, left / TUNING.usual_passes))
                or self.surest_k() >= enough
            ):
                break
            self._move(due[:count], (tol, min(longest, 2 * left // sizes[count - 1])))
            self._reshape()

    def ascend(self, enough: float) -> None:
        """Split the best fit for as long as that pays, so that no k wins for want of a rival."""
        while SPLIT in self._moves_of(best := self.ranked()[0]) and self.surest_k() < enough:
            self._move([(best.key, SPLIT)] * 2, TUNING.short_run)
            if self.ranked()[0].key == best.key:
                break

    def affords(self, candidates: Sequence[Key]) -> bool:
        """Whether a refit's budget has a short run for each of these."""
        passes = TUNING.refit_share / self._share * self._budget(candidates)
        return passes >= TUNING.short_run[1] * sum(k for k, _ in candidates)

    def finish(self) -> list[Run]:
        """Every fit on all the rows, converged unless it could not win."""
        runs = finish.on_all_rows(self.problem, [fit.run for fit in self.ranked()], self.progress)
        return finish.race(self.problem, runs, self.cost, self.progress)

    def surest_k(self) -> int:
        """The best k, after correcting for the search's overfitting of its sample."""

        def rank(fit: RankedFit) -> tuple[bool, float]:
            bias = self.problem.sample_bias(fit.run, self.trials.sample)
            return fit.barred, fit.cost + TUNING.search_bias * bias

        return min(self.fits.values(), key=rank).run.k

    def ranked(self) -> list[RankedFit]:
        """The fits, best first, as they would probably stand on all the rows."""
        return sorted(self.fits.values(), key=attrgetter("rank"))

    def _leaders(self) -> list[RankedFit]:
        """The best fit at each k, if it is within reach of the best of all."""
        fits = self.ranked()
        best = {fit.run.k: fit for fit in reversed(fits)}
        return [f for f in fits if f is best[f.run.k] and not fits[0].beats(f, TUNING.reach)]

    def _moves_of(self, fit: RankedFit) -> list[Move]:
        """The moves that lead from a fit to a candidate, while it has patience."""
        k, shape = fit.key
        return [
            move
            for move in (MOVES if self._patience_of(fit) > 0 else [])
            if k + move.change > 1 and (k + move.change, shape) in self.candidates
        ]

    def _move(self, due: Sequence[tuple[Key, Move]], effort: Effort) -> None:
        """One round. The fits that move first get as long a run as their challengers will."""
        self._round += 1
        self.progress("searching", self._round, None)
        trials, movers = self.trials, list(dict.fromkeys(key for key, _ in due))
        for run in self._map(lambda key: trials.run(self.fits[key].run, effort), movers):
            self.fits[run.k, run.shape] = trials.ranked(run)
        before = dict(self.fits)

        def attempt(number: int) -> RankedFit | None:
            key, move = due[number]
            run = self.problem.run(move.start(trials, before[key], self._rng(number)), key[1])
            return trials.challenge(before.get((run.k, run.shape)), run, effort)

        self._keep(self._map(attempt, range(len(due))))
        for key in movers:
            gained = self.fits[key].beats(before[key], self._least_gain)
            left = self._patience_of(before[key]) - 1
            self._patience[key] = TUNING.renewed_patience if gained else left

    def _reshape(self) -> None:
        """Start the other shapes at its k from each leader that is new."""
        new = {
            fit.run.k: fit
            for fit in self._leaders()
            if fit.beats(self._reshaped.get(fit.run.k), self._least_gain)
        }
        self._reshaped |= new

        def attempt(key: Key) -> RankedFit | None:
            run = self.problem.run(new[key[0]].run.state.moments, key[1])
            return self.trials.challenge(self.fits.get(key), run, TUNING.short_run)

        others = [key for key in self.candidates if key[0] in new and key != new[key[0]].key]
        self._keep(self._map(attempt, others))

    def _keep(self, fits: Iterable[RankedFit | None]) -> None:
        for fit in filter(None, fits):
            if fit.beats(self.fits.get(fit.key)):
                if fit.beats(self.fits.get(fit.key), self._least_gain):
                    self._patience.pop(fit.key, None)
                self.fits[fit.key] = fit

    def _patience_of(self, fit: RankedFit) -> int:
        entropy = fit.run.convergence.entropy_penalty / self.problem.stats.weight
        first = TUNING.patience if len(self.candidates) > 1 else TUNING.renewed_patience
        return self._patience.get(fit.key, 1 if entropy < TUNING.separated else first)

    def _budget(self, candidates: Sequence[Key]) -> int:
        """The passes of one component that are due to these candidates."""
        earned = TUNING.earned_work * self.problem.blocks.count * sum(k for k, _ in candidates)
        work = self._share * min(TUNING.least_work + earned, TUNING.most_work)
        return int(work / self.trials.pass_work)

    def _map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        is_light = self.trials.pass_work < TUNING.light_work
        return list(map(function, items) if is_light else in_parallel(function, items))

    def _rng(self, number: int) -> np.random.Generator:
        return np.random.default_rng((self.problem.settings.seed, self._round, number))
