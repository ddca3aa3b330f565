"""Choosing k: fit each candidate, and rank them by an internal index or by the elbow.

Every index is at its best when a few far rows are split from all the rest, which tells nobody
anything. So a candidate is *lopsided*, and ranks last, if one cluster has nearly every row. A large
table is represented by a coreset, so the cost of a candidate does not grow with the rows.
"""

import math
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.kmeans.coreset import coresets
from clusterctl.core.kmeans.lloyd import too_few_rows
from clusterctl.core.kmeans.nearest import Centres
from clusterctl.core.kmeans.starts import finish, starts
from clusterctl.core.progress import Progress, silent
from clusterctl.core.selection.ranking import (
    INDICES,
    WIDEST,
    Candidate,
    internal_index,
    ranked,
    widening,
)
from clusterctl.settings.methods.kmeans import Criterion, KMeansSettings

USUAL = range(2, 11)
PATIENCE = 4  # a range that was not given grows until this many k lie beyond the best
SAMPLE_ROWS, SAMPLE_CELLS = 5000, 2**19
ROWS_PER_CENTRE = 40
LOPSIDED = 0.99  # the largest cluster's share
HANDFUL = 5  # rows; so few outside the largest cluster are lopsided too, unless the table is tiny


@dataclass(frozen=True)
class KMeansCandidate(Candidate):
    """One k and its scores. A score that is undefined is None."""

    k: int
    inertia: float
    silhouette: float | None
    calinski_harabasz: float | None
    davies_bouldin: float | None
    elbow: float | None
    smallest_share: float
    largest_share: float
    lopsided: bool

    def score(self, criterion: str) -> float | None:
        """The criterion's value."""
        value: float | None = getattr(self, criterion.replace("-", "_"))
        return value

    @property
    def eligible(self) -> bool:
        return not self.lopsided

    def value(self, criterion: str) -> float:
        if criterion == "calinski-harabasz" and self.silhouette and not self.inertia:
            return math.inf  # no spread is left
        score = self.score(criterion)
        return math.nan if score is None else score


@dataclass(frozen=True)
class Ranking:
    """Candidates, best first, and the number of rows on which they were judged."""

    criterion: Criterion
    candidates: list[KMeansCandidate]
    rows: int
    warnings: tuple[str, ...]

    @property
    def best(self) -> KMeansCandidate:
        """The winner."""
        return self.candidates[0]


def rank_ks(
    blocks: Blocks, settings: KMeansSettings, criterion: Criterion, progress: Progress = silent
) -> Ranking:
    """Rank the settings' range of k, or else one that widens until the best is well inside."""
    asked = range(settings.k, settings.k + 1) if isinstance(settings.k, int) else settings.k
    ks = asked or range(USUAL[0], WIDEST + 1)
    size = max(min(SAMPLE_ROWS, SAMPLE_CELLS // blocks.width), ROWS_PER_CENTRE * ks[-1])
    rng = np.random.default_rng(settings.seed)
    (sample,) = coresets(blocks, [size], ks[-1], rng)
    rows = sample.gather()
    distinct = len(np.unique(rows.rows[rows.weights > 0], axis=0))
    if distinct < ks[0]:
        raise too_few_rows(ks[0], distinct)
    margin = int(criterion == "elbow")  # a bend needs a neighbour on each side
    tried: list[KMeansCandidate] = []
    once, limit = replace(settings, n_init=settings.n_init or 1), min(ks[-1] + margin, distinct)
    first = range(max(ks[0] - margin, 1), min((asked or USUAL)[-1] + margin, distinct) + 1)
    for more in widening(first, limit, 1, lambda: _is_inside(_scored(tried, ks), criterion)):
        for k in more:
            progress(f"trying k = {k}", k - ks[0], len(asked) if asked else None)
            tried.append(_candidate(sample, rows, k, once))
    # One start is enough to compare, but the winner's scores must be those of the real fit.
    refitted = set()
    while (k := (order := ranked(_scored(tried, ks), criterion))[0].k) not in refitted:
        tried[k - tried[0].k] = _candidate(sample, rows, k, settings)
        refitted.add(k)
    warnings = _warnings(order[0], at_end=len(ks) > 1 and order[0].k == ks[-1] < distinct)
    return Ranking(criterion, order, sample.count, warnings)


def _candidate(sample: Blocks, rows: Block, k: int, settings: KMeansSettings) -> KMeansCandidate:
    beginnings, searched = starts(sample, k, settings, silent), settings.init == "kmeans"
    runs = (finish(sample, each, settings, searched=searched) for each in beginnings)
    best = min(runs, key=attrgetter("inertia"))
    labels = Centres(best.centres).nearest(rows.rows).labels
    silhouette, variance_ratio, separation = (internal_index(i, rows, labels) for i in INDICES)
    shares = best.sizes / best.sizes.sum()
    lopsided = k > 1 and _is_lopsided(shares, labels != shares.argmax(), rows.weights)
    smallest, largest = float(shares.min()), float(shares.max())
    return KMeansCandidate(
        k, best.inertia, silhouette, variance_ratio, separation, None, smallest, largest, lopsided
    )


def _is_lopsided(shares: Floats, outside: Bools, weights: Floats) -> bool:
    """Whether the rows outside the largest cluster are a sliver, a handful, or mostly alone."""
    counts = np.where(weights > 0, np.maximum(weights, 1.0), 0.0)
    fewest = max(2 * (len(shares) - 1), min(HANDFUL, counts.sum() / 10))
    return bool(shares.max() > LOPSIDED or counts[outside].sum() < fewest)


def _scored(tried: list[KMeansCandidate], ks: range) -> list[KMeansCandidate]:
    """Those of consecutive candidates that are in `ks`, with the bend of log inertia on log k.

    Without clusters inertia falls as a power of k, which on these axes does not bend at all.
    """
    floor = tried[0].inertia * 1e-12 or 1.0
    falls = np.diff(np.log([max(each.inertia, floor) for each in tried]))
    slopes = falls / np.diff(np.log([each.k for each in tried]))
    if not tried[-1].inertia:
        slopes = np.append(slopes, 0.0)  # nothing is left to gain
    bends = [None, *np.diff(slopes).tolist(), None]
    return [
        replace(each, elbow=bend) for each, bend in zip(tried, bends, strict=False) if each.k in ks
    ]


def _is_inside(candidates: list[KMeansCandidate], criterion: Criterion) -> bool:
    """Whether the criterion, and the silhouette too, peak well before the last k."""
    peaks = [ranked(candidates, each)[0] for each in (criterion, "silhouette")]
    return all(peak.k + PATIENCE <= candidates[-1].k and not peak.lopsided for peak in peaks)


def _warnings(best: KMeansCandidate, *, at_end: bool) -> tuple[str, ...]:
    said = []
    if at_end:
        said.append(
            f"the best k, {best.k}, is the largest that was tried: "
            "there may be no clear k, or a larger one. Try a wider -k"
        )
    if best.lopsided and best.largest_share > 0.9:  # a table of three rows cannot help it
        said.append(
            f"one cluster has {best.largest_share:.1%} of the rows: "
            "look for outliers, or try --log on amounts"
        )
    return tuple(said)
