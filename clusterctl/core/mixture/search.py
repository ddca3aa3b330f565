"""The search for good optima, on a sample, for one (k, shape) or for many at once.

Every candidate gets a short run from k-means. Then the few that lead are challenged, round after
round: by fresh starts, by their own fit grown and merged back, and by their neighbours' fits (a
split of k − 1, a merge of k + 1, another shape at k). A challenger stops as soon as it cannot win,
and a candidate is left alone once challenges stop paying. Each round reads only the last round's
results and has its own random numbers, so threads change nothing.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.random import Generator

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.mixture import moves
from clusterctl.core.mixture.em import Run, rows_of
from clusterctl.core.mixture.layout import sizes_of
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.shapes import along_columns
from clusterctl.core.mixture.starts import Starts, pooled
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.settings.mixture import SHAPES

Key = tuple[int, str]  # k and shape
Cost = Callable[[Run], float]  # on the scale of −2 log L; lower is better

# Log-likelihood per row.
GLANCE, CLOSE_LOOK = 1e-2, 3e-4  # the tolerances of short runs and of challengers
WORTHWHILE = 5e-4  # a smaller gain is the same optimum again

SHORT_RUN, LONG_RUN = 12, 150  # iterations
LEADERS = 4
PATIENCE = 2  # fruitless rounds
MOST_ROUNDS = 30
ALONE = ("kmeans", "kmeans++", "breathe", "breathe", "plant", "random")
IN_COMPANY = ("kmeans++", "breathe", "grow", "shrink", "borrow")


@dataclass(frozen=True)
class Entry:
    """The best run of a candidate so far."""

    run: Run
    collapsed: Bools
    merit: float  # its log-likelihood, less what it owes to collapse


class Search:
    """Keeps the best run of each candidate. If `strict`, any run beats one that has collapsed."""

    def __init__(
        self,
        problem: Problem,
        shapes: Iterable[str],
        cost: Cost,
        *,
        strict: bool,
        progress: Progress = silent,
    ) -> None:
        self.problem, self.cost, self.strict, self.progress = problem, cost, strict, progress
        self.sample, self.floor = problem.samples[0], problem.floor
        self.rows, self.weight = rows_of(self.sample), float(self.sample.weights.sum())
        self.starts = Starts(self.sample, self.floor, all(map(along_columns, shapes)))
        self.entries: dict[Key, Entry] = {}
        self.rounds = 0
        self._failures: Counter[Key] = Counter()

    def restart(self, keys: Sequence[Key], methods: Sequence[str]) -> None:
        """Try these kinds of start for every candidate, and nothing else."""
        self._round([(key, method) for key in keys for method in methods])

    def explore(self, keys: Sequence[Key]) -> None:
        """Add candidates, ordered by k, and challenge the leaders until that stops paying."""
        by_k = [list(group) for _, group in groupby(keys, lambda key: key[0])]
        self._spread(by_k, lambda k: self.starts.draw("kmeans", k, self._rng((k, "EII"), 0)))
        for done in range(MOST_ROUNDS):
            ranked = self.ranked()
            firsts = [min(group, key=self._rank) for group in by_k]
            wanted = dict.fromkeys([*ranked[:LEADERS], *(firsts if done < 2 else ())])
            active = [key for key in wanted if key[0] > 1 and self._failures[key] < PATIENCE]
            if not active:
                break
            self.entries |= dict(zip(active, in_parallel(self._resumed, active), strict=True))
            kinds = IN_COMPANY if len(by_k) > 1 else ALONE
            improved = {
                k for k, _ in self._round([(key, kind) for key in active for kind in kinds])
            }
            groups = [group for group in by_k if group[0][0] in improved and len(group) > 1]
            self._spread(groups, lambda k: self._best_at(k)[0].run.climb.moments)

    def ranked(self) -> list[Key]:
        """The candidates, best first, as they would probably stand on all the rows."""
        return sorted(self.entries, key=self._rank)

    def _rank(self, key: Key) -> tuple[bool, float]:
        entry = self.entries[key]
        estimate = self.cost(entry.run) + self.problem.optimism(entry.run, self.sample)
        return bool(entry.collapsed.any()), estimate + 2 * (entry.run.climb.objective - entry.merit)

    def _moments(self, key: Key) -> Floats | None:
        return self.entries[key].run.climb.moments if key in self.entries else None

    def _best_at(self, k: int) -> list[Entry]:
        keys = [key for key in self.entries if key[0] == k]
        return [self.entries[key] for key in sorted(keys, key=self._rank)]

    def _spread(self, groups: Sequence[Sequence[Key]], start_for: Callable[[int], Floats]) -> None:
        """Give every shape in a group a short run from one start."""

        def attempt(group: Sequence[Key]) -> list[tuple[Key, Entry | None]]:
            start = start_for(group[0][0])
            own = {key for key in group if self._moments(key) is start}
            return [
                (key, self._attempt(key, start, GLANCE, SHORT_RUN))
                for key in group
                if key not in own
            ]

        for results in list(in_parallel(attempt, groups[::-1])):
            self.entries |= {key: entry for key, entry in results if entry}

    def _round(self, challenges: Sequence[tuple[Key, str]]) -> set[Key]:
        """Run the challenges, and return the candidates that gained by them."""
        self.rounds += 1
        self.progress("searching", self.rounds, None)

        def attempt(number: int) -> Entry | None:
            key, kind = challenges[number]
            start = self._start(key, kind, self._rng(key, number))
            return None if start is None else self._attempt(key, start, CLOSE_LOOK, LONG_RUN)

        keys = list(dict.fromkeys(key for key, _ in challenges))
        before = dict(self.entries)
        results = list(in_parallel(attempt, range(len(challenges))))
        for (key, _), entry in zip(challenges, results, strict=True):
            if entry and self._beats(entry, self.entries.get(key), 0.0):
                self.entries[key] = entry
        margin = WORTHWHILE * self.weight
        improved = {key for key in keys if self._beats(self.entries[key], before.get(key), margin)}
        for key in keys:
            self._failures[key] = 0 if key in improved else self._failures[key] + 1
        return improved

    def _start(self, key: Key, kind: str, rng: Generator) -> Floats | None:
        """A challenger's start, if the candidates that it needs exist."""
        k = key[0]
        if kind in ("kmeans", "kmeans++", "random"):
            return self.starts.draw(kind, k, rng)
        if kind in ("breathe", "plant"):
            return self._breathed(self.entries[key], kind, rng)
        donors = self._best_at(k + {"grow": -1, "shrink": 1, "borrow": 0}[kind])
        donors = [entry for entry in donors[:3] if entry is not self.entries[key]]
        if not donors:
            return None
        moments = donors[rng.integers(len(donors))].run.climb.moments
        if kind != "grow":
            return moves.merge(moments, k, self.floor)
        if rng.random() < 0.25:
            return moves.plant(moments, self.floor, self.rows, rng)
        return moves.regrow(moments, k, self.floor, rng)

    def _breathed(self, entry: Entry, kind: str, rng: Generator) -> Floats:
        """The fit without its collapsed components, grown, briefly refitted, and merged back."""
        run = entry.run
        grown = run.climb.moments[~entry.collapsed | entry.collapsed.all()]
        extra = 1 if kind == "plant" else int(rng.integers(1, run.k + 1))
        if kind == "plant":
            grown = moves.plant(grown, self.floor, self.rows, rng)
        grown = moves.regrow(grown, run.k + extra, self.floor, rng)
        refitted = self._run(Run.at(grown, run.shape, self.floor.variances), GLANCE, SHORT_RUN)
        return moves.merge(refitted.climb.moments, run.k, self.floor)

    def _attempt(self, key: Key, start: Floats, tol: float, passes: int) -> Entry | None:
        """The result of a run from this start, if it beats the candidate's best."""
        best = self.entries.get(key)
        clean = best is not None and not (self.strict and best.collapsed.any())
        rival = best.merit if best and clean else -math.inf
        run = self._run(Run.at(start, key[1], self.floor.variances), tol, passes, rival)
        if run.climb.objective <= rival:
            return None
        entry = self._entry(run)
        return entry if self._beats(entry, best, 0.0) else None

    def _resumed(self, key: Key) -> Entry:
        entry = self.entries[key]
        run = self._run(entry.run, CLOSE_LOOK, LONG_RUN)
        return entry if run.climb.iterations == entry.run.climb.iterations else self._entry(run)

    def _run(self, run: Run, tol: float, passes: int, rival: float = -math.inf) -> Run:
        pace = self.problem.pace
        tol, passes = max(pace.tol, tol * self.weight), min(pace.max_iter, passes)
        return run.on(self.rows, pace._replace(tol=tol, max_iter=passes, rival=rival))

    def _entry(self, run: Run) -> Entry:
        """The run, valued as if its collapsed components were as wide as the average one."""
        collapsed, components = self.problem.collapsed(run), run.climb.components
        windfall = 0.0
        if collapsed.any():
            usual = moves.log_volumes(pooled(components), self.floor)
            narrowing = (usual - moves.log_volumes(components, self.floor)).clip(0) + 1
            windfall = float((sizes_of(run.climb.moments) * narrowing)[collapsed].sum())
        return Entry(run, collapsed, run.climb.objective - windfall)

    def _beats(self, entry: Entry, other: Entry | None, margin: float) -> bool:
        if other is None:
            return True
        if self.strict and entry.collapsed.any() != other.collapsed.any():
            return bool(other.collapsed.any())
        return entry.merit > other.merit + margin

    def _rng(self, key: Key, number: int) -> Generator:
        stream = (self.problem.settings.seed, self.rounds, key[0], SHAPES.index(key[1]), number)
        return np.random.default_rng(stream)
