"""A finished run, as a model and the figures that describe its fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.support import Key
from clusterctl.core.model import numbers_by_size
from clusterctl.core.scaling import Scaling
from clusterctl.core.selection.ranking import Candidate


@dataclass(frozen=True, kw_only=True)
class Scores:
    """How well some parameters fit all the rows. For the criteria, lower is better."""

    k: int
    covariance: str
    log_likelihood: float  # the total over rows
    parameters: int
    entropy_penalty: float  # −Σ log of each row's largest probability
    weight: float  # of all rows: the n of BIC
    iterations: int
    converged: bool

    @classmethod
    def of(cls, problem: Problem, run: Run) -> "Scores":
        """The scores of a run's best components."""
        end = run.convergence
        return Scores(
            k=run.k,
            covariance=run.shape,
            log_likelihood=end.objective,
            parameters=run.parameters,
            entropy_penalty=end.entropy_penalty,
            weight=problem.stats.weight,
            iterations=end.iterations,
            converged=end.remaining < problem.stopping.tol,
        )

    @property
    def bic(self) -> float:
        return -2 * self.log_likelihood + self.parameters * math.log(self.weight)

    @property
    def aic(self) -> float:
        return -2 * self.log_likelihood + 2 * self.parameters

    @property
    def icl(self) -> float:
        return self.bic + 2 * self.entropy_penalty

    def unscaled(self, scaling: Scaling, present: Floats) -> "Scores":
        """The scores in the file's units. `present` is the weight of each column's cells."""
        stretch = float((present * np.log(scaling.spread)).sum())
        return replace(self, log_likelihood=self.log_likelihood - stretch)


@dataclass(frozen=True, kw_only=True)
class MixtureCandidate(Candidate):
    """One k and shape. Its scores belong to real parameters, on all the rows."""

    scores: Scores
    status: Literal["converged", "stopped early", "collapsed", "outlier"]
    measures: dict[str, float] = field(default_factory=dict)  # a further criterion, and stability
    run: Run = field(repr=False, compare=False)

    @classmethod
    def of(cls, problem: Problem, run: Run) -> "MixtureCandidate":
        scores = Scores.of(problem, run)
        if problem.collapsed(run).any():
            return cls(scores=scores, status="collapsed", run=run)
        return cls(
            scores=scores, status="converged" if scores.converged else "stopped early", run=run
        )

    @property
    def key(self) -> Key:
        return self.run.k, self.run.shape

    @property
    def model(self) -> Mixture:
        return Mixture.of_run(self.run)

    @property
    def eligible(self) -> bool:
        return self.status in ("converged", "stopped early")

    def value(self, criterion: str) -> float:
        measured = self.measures.get(criterion)
        return float(getattr(self.scores, criterion)) if measured is None else measured


@dataclass(frozen=True, kw_only=True)
class Step:
    """A mixture on the way to a fit."""

    model: Mixture
    log_likelihood: float


@dataclass(frozen=True, kw_only=True)
class MixtureFit:
    """A fitted mixture, its scores, and what a user should be told."""

    model: Mixture
    scores: Scores
    sizes: Floats  # k: the share of the weight that each cluster labels
    present: Floats  # d: the weight of the rows that have each column
    collapsed: Ints  # clusters whose covariance the rows do not determine
    redundant: Ints  # columns that are constant, or a linear function of earlier ones
    flattens_at: int | None = None  # a k, if the score still improved at the widest range's end
    bound: float | None = None  # on the log evidence, of a Bayesian fit
    steps: tuple[Step, ...] = ()  # if traced: the start, then every iteration

    @classmethod
    def of(cls, problem: Problem, run: Run, history: Sequence[Run] = ()) -> "MixtureFit":
        """The run's best components, numbered largest first, as are those of its history."""
        best = run.state.components
        numbers = numbers_by_size(run.state.counts, np.hstack([best.means, best.shares]))

        def model(now: Run) -> Mixture:
            return Mixture.of_run(now).renumbered(numbers)

        return cls(
            model=model(run),
            scores=Scores.of(problem, run),
            sizes=run.state.counts[np.argsort(numbers)] / problem.stats.weight,
            present=problem.stats.present,
            collapsed=np.sort(numbers[problem.collapsed(run)]),
            redundant=problem.floor.redundant,
            steps=tuple(
                Step(model=model(s), log_likelihood=s.convergence.objective) for s in history
            ),
        )
