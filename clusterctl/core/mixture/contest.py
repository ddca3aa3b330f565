"""Mixtures of every k and shape that the data can support, ranked by a penalised likelihood."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from clusterctl.core.blocks import Blocks
from clusterctl.core.kmeans.lloyd import too_few_rows
from clusterctl.core.mixture.em import Run
from clusterctl.core.mixture.layout import sizes_of
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.race import arrive, race
from clusterctl.core.mixture.search import Key, Search
from clusterctl.core.mixture.support import Support
from clusterctl.core.mixture.trials import Entry
from clusterctl.core.progress import Progress
from clusterctl.errors import FitError
from clusterctl.settings.mixture import SHAPES, MixtureFitting

Flaw = Literal["collapsed", "outlier"]

FIRST_TOP, WIDENING, LAST_TOP = 9, 7, 30  # the default range of k
RAGGED = 3  # local optima can put the lowest point of a falling curve this far from its end
MOST_OF_IT = 0.8  # of a curve's whole fall: it is flat from there on
STRAY = 1.5  # rows: a smaller cluster is one row on its own


@dataclass(frozen=True)
class Standing:
    """A candidate's run on all the rows, and the reason that it may not win."""

    run: Run
    flaw: Flaw | None


@dataclass
class Contest:
    """The candidates so far. The range of k widens only if the user gave none."""

    search: Search
    memory: float
    bottom: int
    top: int  # the largest k so far
    limit: int  # the largest that k may become
    eager: bool  # whether the search ranks by the criterion, so that its leader may widen the range
    widened: bool = False
    _raced: dict[Key, tuple[Entry, Run]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        blocks: Blocks,
        settings: MixtureFitting,
        k: int | range | None,
        criterion: str,
        memory: float,
        progress: Progress,
    ) -> "Contest":
        """The first range of k, searched. Criteria other than AIC and ICL search by BIC."""
        ks = range(k, k + 1) if isinstance(k, int) else k or range(1, FIRST_TOP + 1)
        shapes = Support(blocks.count, blocks.width, memory).shapes(settings.covariance, ks[0])
        problem = Problem.of(blocks, ks[-1], shapes, settings)
        price = 2.0 if criterion == "aic" else math.log(problem.stats.weight)

        def cost(run: Run) -> float:
            doubt = run.climb.doubt if criterion == "icl" else 0.0
            return 2 * (doubt - run.climb.objective) + price * run.parameters

        search = Search(problem, cost, strict=True, progress=progress)
        limit = problem.starts.distinct(LAST_TOP if k is None else ks[-1])
        if limit < ks[0]:
            raise too_few_rows(ks[0], limit)
        contest = cls(
            search, memory, ks[0], min(ks[-1], limit), limit, criterion in ("bic", "aic", "icl")
        )
        # A request that nothing supports is still tried, and then fails for its real reason.
        keys = contest._supported(range(ks[0], contest.top + 1))
        contest._explore(keys or [(ks[0], shape) for shape in shapes])
        return contest

    @property
    def problem(self) -> Problem:
        return self.search.problem

    def widen(self, winner: int) -> bool:
        """Search more values of k if the winner has the largest, and say whether there were any."""
        if winner != self._edge:
            return False
        ks = self._next_range
        self.top, self.widened = ks[-1], True
        self._explore(self._supported(ks))
        return True

    def standings(self) -> list[Standing]:
        """Every candidate on all the rows, best first, and the flawed ones last."""
        problem, search, entries = self.problem, self.search, self.search.entries
        known = {key: run for key, (entry, run) in self._raced.items() if entry is entries[key]}
        new = [key for key in search.ranked() if key not in known]
        runs = [entries[key].run for key in new]
        arrived = arrive(problem, [*map(self._rematched, runs[:1]), *runs[1:]], search.progress)
        known |= dict(zip(new, arrived, strict=True))
        standings = self._ranked(race(problem, list(known.values()), search.cost, search.progress))
        self._raced = {
            (s.run.k, s.run.shape): (entries[s.run.k, s.run.shape], s.run) for s in standings
        }
        # One group and a far row are one group. Beside several groups, the row may keep a cluster.
        if (strays := self._strays(standings[0].run)) and standings[0].run.k - strays == 1:
            standings = [
                replace(each, flaw=each.flaw or "outlier") if self._strays(each.run) else each
                for each in standings
            ]
            standings.sort(key=lambda each: each.flaw is not None)
        if standings[0].flaw:
            raise FitError(
                "in every candidate a cluster collapsed onto a few rows or a repeated value:"
                " try a smaller -k, more --covariance shapes, or a floor such as --reg 0.001"
            )
        return standings

    def bend(self, losses: list[tuple[int, float]]) -> int | None:
        """Where a curve of (k, loss), best first, flattens, if it was still falling at the end."""
        if not self.widened or losses[0][0] < LAST_TOP - RAGGED:
            return None
        best = {k: loss for k, loss in reversed(losses) if math.isfinite(loss)}
        ks, curve = np.array(sorted(best.items())).T
        return int(ks[np.argmax(curve[0] - curve >= MOST_OF_IT * (curve[0] - curve.min()))])

    def _explore(self, keys: list[Key]) -> None:
        self.search.explore(keys, self._edge if self.eager else None)
        if self.eager:
            self.widen(self.search.sure_leader()[0])

    @property
    def _edge(self) -> int | None:
        """The largest k so far, if the range can still widen."""
        return self.top if self._supported(self._next_range) else None

    @property
    def _next_range(self) -> range:
        return range(self.top + 1, min(self.top + WIDENING, self.limit) + 1)

    def _rematched(self, run: Run) -> Run:
        """The leader, challenged again on more rows if it is at the end of the range.

        It then has fewer clusters than the data wants, and there are many ways to share them out,
        too close for a small sample to tell apart.
        """
        unsettled = self.search.sure_leader()[0] >= self.top - 1 and self.problem.overlaps(run)
        if not unsettled or not (larger := self.problem.enlarged()):
            return run
        search = Search(larger, self.search.cost, strict=True, progress=self.search.progress)
        search.entries[key := (run.k, run.shape)] = search.trials.adopted(run)
        search.explore([key])
        return search.entries[key].run

    def _ranked(self, runs: list[Run]) -> list[Standing]:
        standings = [
            Standing(run, "collapsed" if self.problem.collapsed(run).any() else None)
            for run in runs
        ]
        return sorted(
            standings,
            key=lambda s: (bool(s.flaw), self.search.cost(s.run), SHAPES.index(s.run.shape)),
        )

    def _strays(self, run: Run) -> int:
        return int((sizes_of(run.climb.moments) < STRAY * self.problem.floor.row).sum())

    def _supported(self, ks: range) -> list[Key]:
        """The candidates that have enough rows, and that memory holds with those before them."""
        rows = self.problem.stats.weight / self.problem.floor.row
        support = Support(rows, self.problem.blocks.width, self.memory)
        every = support.candidates(range(self.bottom, ks.stop), self.problem.shapes)
        return [key for key in every if key[0] in ks]
