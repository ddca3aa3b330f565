"""`select_k`: how many clusters a mixture should have, and of what shape.

BIC, AIC and ICL come from the fits themselves. The held-out likelihood and the stability repeat
the search on other weightings of the rows, so neither gains from having seen them all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.blocks import Block, Blocks, as_blocks
from clusterctl.core.kmeans.lloyd import too_few_rows
from clusterctl.core.mixture.em.rows import indicators
from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.result import MixtureCandidate, MixtureFit, Scores
from clusterctl.core.mixture.search.driver import ModelSearch
from clusterctl.core.mixture.search.finish import completed
from clusterctl.core.mixture.search.refits import refits, shortlist
from clusterctl.core.mixture.support import Key, Support
from clusterctl.core.progress import Progress, silent
from clusterctl.core.selection.ranking import INDICES, WIDEST, internal_index, ranked, widening
from clusterctl.core.selection.resampling import held_out, stability
from clusterctl.errors import FitError, UsageError
from clusterctl.settings.methods.mixture import SHAPES, MixtureFitting
from clusterctl.settings.methods.selection import SelectionSettings

USUAL, WIDENING = range(1, 10), 7
INDEX_ROWS = 3_000
RAGGED = 3  # local optima can put the lowest point of a falling curve this far from its end
FLAT_FROM = 0.8  # of a curve's whole fall
LONE_ROW = 1.5  # rows: a smaller cluster is one row on its own


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The candidates, best first, and the winner's fit."""

    criterion: str
    candidates: tuple[MixtureCandidate, ...]
    best: MixtureFit


def select_k(
    data: ArrayLike | Blocks,
    settings: SelectionSettings = SelectionSettings(),
    *,
    weights: ArrayLike | None = None,
    levels: Sequence[int] = (),
    memory: float = math.inf,
    progress: Progress = silent,
) -> Selection:
    """Compare mixtures of each k and shape on rows such as `fit_gmm` takes."""
    if settings.method != "gmm":
        raise UsageError("select_k compares mixtures: for k-means, call fit_kmeans without one k")
    criterion, blocks = settings.deciding, as_blocks(data, weights, gaps=True)
    support = Support.of(blocks, levels, memory)
    comparison = Comparison(blocks, settings, settings.k, criterion, support, progress)
    candidates = comparison.candidates
    if settings.stability:
        keys = {candidates[0].key, *shortlist(comparison.search, [each.run for each in candidates])}
        models = {each.key: each.model for each in candidates if each.key in keys}
        refit = partial(refits, comparison.search, list(models))
        agreements = stability(blocks, models, refit, settings.stability, settings.seed)
        for each in candidates:
            each.measures["stability"] = agreements.get(each.key, math.nan)
    best = MixtureFit.of(comparison.problem, candidates[0].run)
    best = replace(best, flattens_at=comparison.flattens_at)
    return Selection(criterion=criterion, candidates=tuple(candidates), best=best)


class Comparison:
    """The `candidates` that a table supports, best first. The best has been run to the end.

    The range of k widens only if the user gave none. Criteria other than AIC and ICL search by BIC.
    """

    def __init__(
        self,
        blocks: Blocks,
        settings: MixtureFitting,
        k: int | range | None,
        criterion: str,
        support: Support,
        progress: Progress,
    ) -> None:
        first = range(k, k + 1) if isinstance(k, int) else k or USUAL
        shapes = support.shapes(settings.covariance, first[0])
        self.problem = problem = Problem(blocks, support.levels, first[-1], shapes, settings)
        self.criterion, self.progress = criterion, progress
        self._held_out: dict[Key, float] = {}
        if (limit := problem.starts.distinct(first[-1] if k else WIDEST)) < first[0]:
            raise too_few_rows(first[0], limit)
        support = replace(support, rows=problem.stats.weight / problem.floor.row)
        # A request that nothing supports is still tried, and then fails for its real reason.
        keys = support.candidates(range(first[0], limit + 1), shapes) or [(first[0], shapes[0])]
        self.search = search = ModelSearch(problem, self._cost, progress, strict=True)
        self.candidates: list[MixtureCandidate] = []
        limit = keys[-1][0]

        def is_settled() -> bool:
            # A best k near the end is sure to widen the range, and so is not worth improving.
            enough = top - top // 10 if top < limit and criterion not in INDICES else math.inf
            search.improve(enough)
            search.ascend(enough)
            if search.surest_k() >= enough:
                return False
            self.candidates = self._ranked(search.finish())
            return self.candidates[0].scores.k < top or top == limit

        for ks in widening(first, limit, WIDENING, is_settled):
            top = ks[-1]
            search.seed([key for key in keys if key[0] in ks])
        self.flattens_at = None if k else self._flattening()

    def _cost(self, run: Run) -> float:
        criterion = self.criterion if self.criterion in ("aic", "icl") else "bic"
        return float(getattr(Scores.of(self.problem, run), criterion))

    def _ranked(self, runs: list[Run]) -> list[MixtureCandidate]:
        """Candidates from runs on all the rows. Of equals, the simplest shape comes first."""
        problem, criterion = self.problem, self.criterion
        runs.sort(key=lambda run: SHAPES.index(run.shape))
        if criterion == "cv":
            new = [key for key in shortlist(self.search, runs) if key not in self._held_out]
            refit = partial(refits, self.search, new)
            self._held_out |= held_out(problem.blocks, new, refit, problem.settings.seed)
        candidates = [self._candidate(run) for run in runs]
        while True:
            best, *others = self._without_outliers(ranked(candidates, criterion))
            if best.loss(criterion) == math.inf:
                raise FitError(f"no candidate has a {criterion} score: try another --criterion")
            if not best.eligible:
                raise FitError(
                    "in every candidate a cluster collapsed onto a few rows or a repeated value:"
                    " try a smaller -k, more --covariance shapes, or a floor such as --reg 0.001"
                )
            run = completed(problem, best.run, self.progress)
            candidates = [self._candidate(run), *others]
            if run.convergence.iterations == best.scores.iterations:
                return candidates

    def _candidate(self, run: Run) -> MixtureCandidate:
        candidate = MixtureCandidate.of(self.problem, run)
        if self.criterion == "cv":
            candidate.measures["cv"] = self._held_out.get(candidate.key, math.nan)
        elif self.criterion in INDICES:
            sample = self.problem.blocks.sample(INDEX_ROWS, self.problem.settings.seed)
            complete = ~np.isnan(sample.rows).any(axis=1)
            rows, edges = sample.rows[complete], self.problem.domain.edges
            numbers, codes = np.hsplit(rows, [len(self.problem.floor.scale)])
            points = Block(np.hstack([numbers, indicators(codes, edges)]), sample.weights[complete])
            index = internal_index(self.criterion, points, candidate.model.predict(rows))
            candidate.measures[self.criterion] = math.nan if index is None else index
        return candidate

    def _without_outliers(self, candidates: list[MixtureCandidate]) -> list[MixtureCandidate]:
        """One group and a far row are one group. Beside several, the row may keep a cluster."""

        def lone_rows(each: MixtureCandidate) -> int:
            return int((each.run.state.moments.sizes < LONE_ROW * self.problem.floor.row).sum())

        if not 0 < lone_rows(candidates[0]) == candidates[0].scores.k - 1:
            return candidates
        marked = (
            replace(c, status="outlier") if c.eligible and lone_rows(c) else c for c in candidates
        )
        return ranked(marked, self.criterion)

    def _flattening(self) -> int | None:
        """The k from which the criterion is flat, if it was still falling at the widest k."""
        if self.candidates[0].scores.k < WIDEST - RAGGED:
            return None
        losses = {c.scores.k: c.loss(self.criterion) for c in self.candidates[::-1] if c.eligible}
        ks, curve = np.array(sorted(pair for pair in losses.items() if pair[1] < math.inf)).T
        return int(ks[np.argmax(curve[0] - curve >= FLAT_FROM * (curve[0] - curve.min()))])
