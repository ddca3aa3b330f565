"""The moves of the search. Each makes a start from a fit, with the same k or one more or less."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.search import split_merge
from clusterctl.core.mixture.search.trials import RankedFit, Trials
from clusterctl.core.mixture.search.tuning import TUNING


class Move(NamedTuple):
    """A way to a new start, and the change in k that it makes."""

    start: Callable[[Trials, RankedFit, Generator], Components]
    change: int = 0


def split(trials: Trials, fit: RankedFit, rng: Generator) -> Components:
    """Halve a component, and more of them in place of any that have collapsed."""
    return split_merge.split(_sound(fit), fit.run.k + 1, trials.problem.floor, rng)


def merge(trials: Trials, fit: RankedFit, rng: Generator) -> Components:
    """Join the two components that are most alike."""
    return split_merge.merge(fit.run.state.moments, fit.run.k - 1, trials.problem.floor)


def insert(trials: Trials, fit: RankedFit, rng: Generator) -> Components:
    """Add a component where the rows are badly explained."""
    problem = trials.problem
    return split_merge.insert(fit.run.state.moments, problem.labelled(fit.run), problem.rows, rng)


def split_and_merge(trials: Trials, fit: RankedFit, rng: Generator) -> Components:
    """Split any number of components, run briefly, and merge as many (Ueda et al. 2000)."""
    k, problem = fit.run.k, trials.problem
    grown = split_merge.split(_sound(fit), k + int(rng.integers(1, k + 1)), problem.floor, rng)
    run = trials.run(problem.run(grown, fit.run.shape), TUNING.short_run)
    return split_merge.merge(run.state.moments, k, problem.floor)


def restart(trials: Trials, fit: RankedFit, rng: Generator) -> Components:
    """Start afresh from k-means."""
    return trials.problem.starts.draw("kmeans", fit.run.k, rng)


def reseed(trials: Trials, fit: RankedFit, rng: Generator) -> Components:
    """Start afresh from k-means++ alone, which varies more."""
    return trials.problem.starts.draw("kmeans++", fit.run.k, rng)


SPLIT = Move(split, +1)
# In the order in which a short budget keeps them.
MOVES = [
    SPLIT,
    Move(split_and_merge),
    Move(merge, -1),
    Move(restart),
    Move(insert, +1),
    Move(split_and_merge),
    Move(reseed),
]


def _sound(fit: RankedFit) -> Components:
    """The moments of the components that have not collapsed, if there are any."""
    return fit.run.state.moments.take(~fit.collapsed | fit.collapsed.all())
