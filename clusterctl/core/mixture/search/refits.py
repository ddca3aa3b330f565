"""A search made again on other rows, for a fold of cross-validation or a bootstrap resample."""

from collections.abc import Iterator, Sequence

import numpy as np

from clusterctl.core.blocks import Block, as_blocks
from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.problem import Problem
from clusterctl.core.mixture.result import MixtureCandidate
from clusterctl.core.mixture.search.driver import ModelSearch
from clusterctl.core.mixture.search.tuning import TUNING
from clusterctl.core.mixture.support import Key
from clusterctl.core.selection.ranking import ranked


def shortlist(search: ModelSearch, runs: Sequence[Run]) -> list[Key]:
    """The candidates to refit: all, or if that is dear, each k's best by BIC and by AIC."""
    if search.affords(keys := [(run.k, run.shape) for run in runs]):
        return keys
    sound = [each for run in runs if (each := MixtureCandidate.of(search.problem, run)).eligible]
    best = ({c.scores.k: c.key for c in reversed(ranked(sound, by))} for by in ("bic", "aic"))
    return sorted({key for each in best for key in each.values()})


def refits(first: ModelSearch, keys: list[Key], block: Block) -> Iterator[tuple[Key, Mixture]]:
    """A brief search from scratch, for those of the candidates that the rows allow."""
    if not keys or not (block.weights @ ~np.isnan(block.rows)).all():
        return
    like, blocks = first.problem, as_blocks(block.rows, block.weights, gaps=True)
    problem = Problem(blocks, like.domain.levels, max(keys)[0], like.shapes, like.settings)
    search = ModelSearch(problem, first.cost, first.progress, strict=True, share=TUNING.refit_share)
    distinct = problem.starts.distinct(max(keys)[0])
    if allowed := [key for key in keys if key[0] <= distinct]:
        search.seed(allowed)
        search.improve()
    for key, fit in search.fits.items():
        yield key, Mixture.of_run(fit.run)
