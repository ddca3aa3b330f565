"""`select_k`: how many Gaussian clusters, and of what shape.

BIC, AIC and ICL come from the fits themselves. The held-out likelihood and the stability repeat
the whole search on other weightings of the rows, so neither gains from having seen them all.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Block, Blocks, as_blocks
from clusterctl.core.mixture.contest import Contest, Flaw, Standing
from clusterctl.core.mixture.em import Run
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.race import finish
from clusterctl.core.mixture.result import MixtureFit, Scores
from clusterctl.core.mixture.search import Key, Search
from clusterctl.core.progress import Progress, silent
from clusterctl.core.scaling import Scaling
from clusterctl.errors import FitError, UsageError
from clusterctl.settings.selection import HIGHER_IS_BETTER, SelectionSettings

FOLDS = 5
REFIT_ROWS = 50_000
INDEX_ROWS = 3_000


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One k and shape. Its scores belong to real parameters, on all the rows."""

    scores: Scores
    status: Literal["converged", "stopped early"] | Flaw
    measures: dict[str, float] = field(default_factory=dict)  # a further criterion, and stability

    @property
    def eligible(self) -> bool:
        """Whether it may win."""
        return self.status in ("converged", "stopped early")

    def value(self, criterion: str) -> float:
        """Its score by a criterion; NaN where that is undefined."""
        measured = self.measures.get(criterion)
        return float(getattr(self.scores, criterion)) if measured is None else measured

    def loss(self, criterion: str) -> float:
        """The same, turned so that lower is better, and infinite if it may not win."""
        value = self.value(criterion) * (-1 if criterion in HIGHER_IS_BETTER else 1)
        return value if self.eligible and not math.isnan(value) else math.inf

    def unscaled(self, scaling: Scaling, present: Floats) -> "Candidate":
        """The candidate with its likelihoods in the units of the file."""
        scores, measures = self.scores.unscaled(scaling, present), dict(self.measures)
        if "cv" in measures:
            measures["cv"] += (scores.log_likelihood - self.scores.log_likelihood) / scores.weight
        return replace(self, scores=scores, measures=measures)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The candidates, best first, and the winner's fit."""

    criterion: str
    candidates: tuple[Candidate, ...]
    best: MixtureFit


def select_k(
    data: ArrayLike | Blocks,
    settings: SelectionSettings = SelectionSettings(),
    *,
    weights: ArrayLike | None = None,
    memory: float = math.inf,
    progress: Progress = silent,
) -> Selection:
    """Compare mixtures of each k and shape on n × d rows, in which NaN is a missing cell."""
    if settings.method != "gmm":
        raise UsageError("select_k compares mixtures: use select_kmeans for k-means")
    criterion, blocks = settings.deciding, as_blocks(data, weights, gaps=True)
    contest = Contest.of(blocks, settings, settings.k, criterion, memory, progress)
    judge = _Judge(contest, criterion)
    while contest.widen((ranking := judge.ranking())[0][1].k):
        pass
    candidates = tuple(candidate for candidate, _ in ranking)
    if settings.stability:
        agreements = judge.stability([run for _, run in ranking], settings.stability)
        for candidate, agreement in zip(candidates, agreements, strict=True):
            candidate.measures["stability"] = agreement
    bend = contest.bend([(each.scores.k, each.loss(criterion)) for each in candidates])
    best = replace(MixtureFit.of(contest.problem, ranking[0][1]), flattens_at=bend)
    return Selection(criterion=criterion, candidates=candidates, best=best)


class _Judge:
    """Measures a contest's candidates by criteria that take more than their own likelihood."""

    def __init__(self, contest: Contest, criterion: str) -> None:
        self.contest, self.problem, self.criterion = contest, contest.problem, criterion
        self.held_out: dict[Key, float] = {}

    def ranking(self) -> list[tuple[Candidate, Run]]:
        """The candidates and their runs, best first. The best has been run to the end."""
        standings = self.contest.standings()
        if self.criterion == "cv":
            self._cross_validate(
                [key for key in self.contest.search.entries if key not in self.held_out]
            )
        ranking = [(self._candidate(standing), standing.run) for standing in standings]
        while True:
            ranking.sort(key=lambda pair: (not pair[0].eligible, pair[0].loss(self.criterion)))
            leader, run = ranking[0]
            if math.isinf(leader.loss(self.criterion)):
                raise FitError(
                    f"no candidate has a {self.criterion} score: try another --criterion"
                )
            finished = finish(self.problem, run, self.contest.search.progress)
            if finished.climb.iterations == run.climb.iterations:
                ranking[0] = self._candidate(Standing(finished, None)), finished
                return ranking
            flaw: Flaw | None = "collapsed" if self.problem.collapsed(finished).any() else None
            ranking[0] = self._candidate(Standing(finished, flaw)), finished

    def stability(self, runs: list[Run], count: int) -> list[float]:
        """How well each run's labels agree with those of `count` refits."""
        from clusterctl.core.selection.stability import stability

        models = {(run.k, run.shape): _model(run) for run in runs}
        refit = partial(self._refits, list(models))
        return stability(self.problem.blocks, models, refit, count, self.problem.settings.seed)

    def _candidate(self, standing: Standing) -> Candidate:
        run, scores = standing.run, Scores.of(self.problem, standing.run)
        measures = {}
        if self.criterion == "cv":
            measures["cv"] = self.held_out[run.k, run.shape]
        elif not hasattr(scores, self.criterion):
            measures[self.criterion] = self._index(run)
        status = standing.flaw or ("converged" if scores.converged else "stopped early")
        return Candidate(scores=scores, status=status, measures=measures)

    def _cross_validate(self, keys: list[Key]) -> None:
        """Find each candidate's log-likelihood per row on rows that its fit did not see."""
        seed = self.problem.settings.seed
        sample = self.problem.blocks.sample(REFIT_ROWS, seed)
        folds = np.random.default_rng(seed).permutation(len(sample.rows)) % FOLDS
        totals: dict[Key, list[float]] = {key: [] for key in keys}
        for fold in range(FOLDS):
            rows, weights = sample.rows[folds == fold], sample.weights[folds == fold]
            training = Block(sample.rows[folds != fold], sample.weights[folds != fold])
            for key, model in self._refits(keys, training):
                totals[key].append(float((weights * model.score(rows)).sum()))
        for key, each in totals.items():
            self.held_out[key] = (
                sum(each) / sample.weights.sum() if len(each) == FOLDS else math.nan
            )

    def _refits(self, keys: list[Key], block: Block) -> Iterator[tuple[Key, Mixture]]:
        """A search from scratch on other rows, for the candidates that they allow."""
        if not (block.weights @ ~np.isnan(block.rows)).all():
            return
        first, blocks = self.contest.search, as_blocks(block.rows, block.weights, gaps=True)
        problem = Problem.of(blocks, self.contest.top, self.problem.shapes, self.problem.settings)
        search = Search(problem, first.cost, strict=True, progress=first.progress)
        distinct = problem.starts.distinct(self.contest.top)
        search.explore([key for key in keys if key[0] <= distinct])
        for key, entry in search.entries.items():
            yield key, _model(entry.run)

    def _index(self, run: Run) -> float:
        """A distance-based index of the run's labels, on the complete rows of a sample."""
        from clusterctl.core.metrics import internal

        complete = ~np.isnan(self._index_rows.rows).any(axis=1)
        rows, weights = self._index_rows.rows[complete], self._index_rows.weights[complete]
        labels = _model(run).predict(rows)
        with suppress(FitError):
            if self.criterion == "silhouette":
                return internal.silhouette(rows, labels, weights=weights).mean
            if self.criterion == "davies-bouldin":
                return internal.davies_bouldin(rows, labels, weights=weights)
            return internal.calinski_harabasz(rows, labels, weights=weights)
        return math.nan

    @cached_property
    def _index_rows(self) -> Block:
        return self.problem.blocks.sample(INDEX_ROWS, self.problem.settings.seed)


def _model(run: Run) -> Mixture:
    return Mixture.of(run.climb.components, run.shape)
