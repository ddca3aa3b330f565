"""The search for good optima, on a sample, for one (k, shape) or for many at once.

Every candidate gets a short run from k-means. Then the few that lead are challenged, round after
round: by fresh starts, by their own fit grown and merged back, and by their neighbours' fits (a
split of k − 1, a merge of k + 1, another shape at k). A challenger stops as soon as it cannot win,
and a candidate is left alone once challenges stop paying. Each round reads only the last round's
results and has its own random numbers, so threads change nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.random import Generator

from clusterctl.core.arrays import Floats
from clusterctl.core.mixture import moves
from clusterctl.core.mixture.em import Run
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.shapes import along_columns
from clusterctl.core.mixture.starts import Starts
from clusterctl.core.mixture.trials import CLOSE_LOOK, GLANCE, Entry, Trials
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.settings.mixture import STARTS

Key = tuple[int, str]  # k and shape
Cost = Callable[[Run], float]  # on the scale of −2 log L; lower is better

WORTHWHILE = 5e-4  # log-likelihood per row; a smaller gain is the same optimum again
CLEAR = 1e-3  # doubt per row; clusters that overlap more than this have many optima
LEADERS = 6
PATIENCE, RENEWED_PATIENCE = 2, 4  # fruitless rounds: at first, and after one that bore fruit
OPEN_ROUNDS = 2  # in which the best shape at every k is challenged too
MOST_ROUNDS = 30
# Rows × clusters × columns², summed over rounds: a few seconds. Wide tables get few rounds or none.
BUDGET, FIRST_BUDGET = 4e8, 2e9
ALONE = ("kmeans", "kmeans", "breathe", "breathe", "plant", "random")
IN_COMPANY = ("kmeans++", "breathe", "grow", "shrink", "borrow")
ASCENTS = 6
NEIGHBOUR = {"ascend": -1, "grow": -1, "shrink": 1, "borrow": 0}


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
        self.problem, self.cost, self.progress = problem, cost, progress
        self.trials = Trials(problem, strict)
        self.starts = Starts(problem.samples[0], problem.floor, all(map(along_columns, shapes)))
        self.entries: dict[Key, Entry] = {}
        self._rounds = 0
        self._shared: dict[int, tuple[bool, float]] = {}  # the rank last shared at each k
        self._patience: dict[Key, int] = {}  # fruitless rounds left

    def restart(self, key: Key, methods: Sequence[str]) -> None:
        """Try these kinds of start for a candidate, and nothing else."""
        self._round([(key, method) for method in methods])

    def explore(self, keys: Sequence[Key]) -> None:
        """Add candidates, ordered by k, and challenge the leaders until that stops paying."""
        if not keys:
            return
        by_k = [list(group) for _, group in groupby(keys, lambda key: key[0])]
        self.progress("searching", self._rounds, None)
        self._spread(by_k)
        kinds = IN_COMPANY if len(by_k) > 1 else ALONE
        work, spent = self._work(), 0
        if len(keys) == 1 and self._deserves_patience(keys[0]):
            self._patience[keys[0]] = RENEWED_PATIENCE
        for done in range(MOST_ROUNDS):
            firsts = [min(group, key=self._rank) for group in by_k if done < OPEN_ROUNDS]
            wanted = dict.fromkeys([*self.ranked()[:LEADERS], *firsts])
            active = [key for key in wanted if key[0] > 1 and self._patience.get(key, 1) > 0]
            spent += sum(k for k, _ in active) * work
            if not active or spent > (BUDGET if done else FIRST_BUDGET):
                break
            resumed = in_parallel(self.trials.resumed, [self.entries[key] for key in active])
            self.entries |= dict(zip(active, resumed, strict=True))
            self._round([(key, kind) for key in active for kind in kinds])
            self._spread([group for group in by_k if self._has_news(group)])
        self._ascend()

    def ranked(self) -> list[Key]:
        """The candidates, best first, as they would probably stand on all the rows."""
        return sorted(self.entries, key=self._rank)

    def _work(self) -> int:
        """What an iteration costs for each cluster: the rows, the M-step, and patterns of gaps."""
        count, width = self.problem.samples[0].rows.shape
        inversions = (self.trials.rows.gaps[:, 0] ** 3).sum()
        return int((count + 20 * width) * (width + 4) ** 2 + 20 * inversions)

    def _ascend(self) -> None:
        """Grow the leader while that pays, so that no k wins by its neighbour's bad luck."""
        tried: set[Key] = set()
        while True:
            k, shape = self.ranked()[0]
            if (above := (k + 1, shape)) in tried or above not in self.entries:
                return
            tried.add(above)
            self._round([(above, "ascend")] * ASCENTS)

    def _rank(self, key: Key) -> tuple[bool, float]:
        entry, problem = self.entries[key], self.problem
        estimate = self.cost(entry.run) + problem.optimism(entry.run, problem.samples[0])
        return bool(entry.collapsed.any()), estimate + 2 * (entry.run.climb.objective - entry.merit)

    def _best_at(self, k: int) -> list[Key]:
        return sorted((key for key in self.entries if key[0] == k), key=self._rank)

    def _deserves_patience(self, key: Key) -> bool:
        """Whether the clusters overlap, and gaps do not make each round several times dearer."""
        overlap = self.entries[key].run.climb.doubt > CLEAR * self.problem.stats.weight
        return overlap and not len(self.trials.rows.patterns)

    def _has_news(self, group: Sequence[Key]) -> bool:
        """Whether the best fit among these shapes is better than it was when last asked."""
        k, (collapsed, cost) = group[0][0], min(map(self._rank, group))
        margin = 2 * WORTHWHILE * self.problem.stats.weight
        if news := k not in self._shared or (collapsed, cost + margin) < self._shared[k]:
            self._shared[k] = collapsed, cost
        return news

    def _spread(self, groups: Sequence[Sequence[Key]]) -> None:
        """Give each group's shapes a short run from the best fit at their k, or from k-means."""

        def attempt(group: Sequence[Key]) -> dict[Key, Entry | None]:
            k, trials = group[0][0], self.trials
            leader = self._best_at(k)[:1]
            if leader:
                start = self.entries[leader[0]].run.climb.moments
            else:
                start = self.starts.draw("kmeans", k, self._rng(k, 0))
            runs = {
                key: trials.at(start, key[1]).turned_like() for key in group if key not in leader
            }
            return {key: trials.challenge(self.entries.get(key), runs[key], GLANCE) for key in runs}

        for results in list(in_parallel(attempt, groups[::-1])):
            self.entries |= {key: entry for key, entry in results.items() if entry}

    def _round(self, challenges: Sequence[tuple[Key, str]]) -> None:
        """Run the challenges, and renew the patience of the candidates that gain by them."""
        self._rounds += 1
        self.progress("searching", self._rounds, None)
        before, trials = dict(self.entries), self.trials

        def attempt(number: int) -> Entry | None:
            (k, shape), kind = challenges[number]
            rng = self._rng(k, number + 1)
            if (start := self._start((k, shape), kind, rng)) is None:
                return None
            run = trials.at(start, shape).turned_like(int(rng.integers(k)))
            return trials.challenge(before.get((k, shape)), run, CLOSE_LOOK)

        results = list(in_parallel(attempt, range(len(challenges))))
        for (key, _), entry in zip(challenges, results, strict=True):
            if entry and trials.beats(entry, self.entries.get(key)):
                self.entries[key] = entry
        for key in {key for key, _ in challenges}:
            gained = trials.beats(self.entries[key], before.get(key), WORTHWHILE)
            left = self._patience.get(key, PATIENCE) - 1
            self._patience[key] = RENEWED_PATIENCE if gained else left

    def _start(self, key: Key, kind: str, rng: Generator) -> Floats | None:
        """A challenger's start, if the candidates that it needs exist."""
        k, floor = key[0], self.problem.floor
        if kind in STARTS:
            scale = None
            if key in self.entries and rng.random() < 0.75:
                scale = self.starts.another_scale(self.entries[key].run.climb.components, rng)
            return self.starts.draw(kind, k, rng, scale)
        if kind not in NEIGHBOUR:
            extra = 1 if kind == "plant" else int(rng.integers(1, k + 1))
            return self.trials.breathed(self.entries[key], extra, kind == "plant", rng)
        donors = [each for each in self._best_at(k + NEIGHBOUR[kind])[:3] if each != key]
        donors = donors[:1] if kind == "ascend" else donors
        if not donors:
            return None
        moments = self.entries[donors[rng.integers(len(donors))]].run.climb.moments
        if len(moments) < k and rng.random() < 0.25:
            return moves.plant(moments, floor, self.trials.rows, rng)
        return moves.merge(moves.regrow(moments, k, floor, rng), k, floor)

    def _rng(self, k: int, number: int) -> Generator:
        return np.random.default_rng((self.problem.settings.seed, self._rounds, k, number))
