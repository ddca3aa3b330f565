"""How each numeric column is distributed in each group, and how far that is from the other rows.

Separation is Kuiper's statistic (1960): the most by which the share of a group's rows inside any
range differs from the share of the other rows there. It runs from 0 to 1, ignores units and
outliers, and notices a group that lies between others, which a difference of means does not.
The cost is one sort of each column.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.groups import Groups, Sample
from clusterctl.core.threads import in_parallel

CUTS = 256  # ranges end at this many quantiles, which costs separation at most about 0.01
QUARTILES = np.array([0.25, 0.5, 0.75])
CHANCE = 2.0  # Kuiper's statistic passes this, over √(rows), once in a hundred times by chance

DIRECTIONS = ("high", "low", "mid", "extreme")


class Distribution(NamedTuple):
    """A column among some rows, in the file's units. NaN where the rows have no value."""

    present: float  # the cells that are not missing
    mean: float
    sd: float
    lower_quartile: float
    median: float
    upper_quartile: float


@dataclass(frozen=True)
class Contrasts:
    """k groups against the other rows, in d columns."""

    overall: Floats  # d × 6: the fields of a Distribution
    within: Floats  # d × k × 6
    separation: Floats  # d × k
    direction: Ints  # d × k: a position in DIRECTIONS

    @cached_property
    def shift(self) -> Floats:
        """d × k: how many of the table's standard deviations a group's mean is above its mean."""
        _, mean, sd = self.overall.T[:3, :, None]
        return np.asarray((self.within[..., 1] - mean) / np.where(sd > 0, sd, np.inf))

    @cached_property
    def chance(self) -> Floats:
        """d × k: the separation that a random group of the same size rarely passes."""
        own, everyone = self.within[..., 0], self.overall[:, :1]
        return np.asarray(CHANCE * np.sqrt(everyone / np.maximum(own * (everyone - own), 1)))


def contrast_columns(columns: Iterable[Floats], groups: Groups, sample: Sample) -> Contrasts:
    """The contrasts of d columns, in which NaN is a gap."""
    each, k = list(in_parallel(partial(_contrast, groups, sample), columns)), len(groups.labels)
    shapes = (6,), (k, 6), (k,), (k,)
    return Contrasts(*(np.reshape([c[at] for c in each], (-1, *s)) for at, s in enumerate(shapes)))


def _contrast(groups: Groups, sample: Sample, column: Floats) -> tuple[Any, ...]:
    """The fields of `Contrasts` for one column."""
    ordered, cuts = column[groups.rows], _cuts(column[sample.rows])
    runs = np.split(ordered, groups.sizes[:-1].cumsum())
    for run in runs:
        run.sort()
    counts = np.array([run.searchsorted(cuts, "right") for run in runs])  # up to each cut
    within = np.array([_distribution(run[:n]) for run, n in zip(runs, counts[:, -1], strict=True)])
    everyone = counts.sum(axis=0)
    quartiles = _quartiles(ordered, cuts, everyone) if everyone[-1] else [np.nan] * 3
    overall = np.array([*_pooled(within), *quartiles])
    return overall, within[:-1], *_separation(counts[:-1], everyone - counts[:-1])


def _cuts(sampled: Floats) -> Floats:
    """Ascending quantiles of the sample, between -inf and inf."""
    ordered = np.sort(sampled[~np.isnan(sampled)])
    ranks = np.linspace(0, len(ordered) - 1, min(len(ordered), CUTS)).round().astype(np.int64)
    return np.concatenate([[-np.inf], ordered[ranks], [np.inf]])


def _distribution(ordered: Floats) -> list[float]:
    """The fields of a Distribution, from sorted values."""
    if not (count := len(ordered)):
        return [0, *[np.nan] * 5]
    ranks = (count - 1) * QUARTILES
    below, above = ordered[ranks.astype(int)], ordered[np.ceil(ranks).astype(int)]
    quartiles = below + (above - below) * (ranks % 1)
    offsets = ordered - quartiles[1]  # so that the squares do not cancel
    mean = offsets.sum() / count
    sd = max(offsets @ offsets / count - mean**2, 0) ** 0.5
    return [count, quartiles[1] + mean, sd, *quartiles]


def _pooled(within: Floats) -> tuple[float, float, float]:
    """The count, mean and standard deviation of all the groups together."""
    counts, means, sds = within[within[:, 0] > 0, :3].T
    if not len(counts):
        return 0, np.nan, np.nan
    mean = means[0] + np.average(means - means[0], weights=counts)  # exact for a constant column
    return counts.sum(), mean, np.sqrt(np.average(sds**2 + (means - mean) ** 2, weights=counts))


def _quartiles(column: Floats, cuts: Floats, counts: Ints) -> Iterator[float]:
    """The exact quartiles, sorting only the values between the cuts that bracket each."""
    for rank in (counts[-1] - 1) * QUARTILES:
        ranks = np.array([np.floor(rank), np.ceil(rank)], dtype=np.int64)
        first, last = counts.searchsorted(ranks, "right")
        near = np.sort(column[(column > cuts[first - 1]) & (column <= cuts[last])])
        below, above = near[ranks - counts[first - 1]]
        yield below + (above - below) * (rank % 1)


def _separation(own: Ints, others: Ints) -> tuple[Floats, Ints]:
    """k separations and directions, from cumulative counts whose last entries are the totals."""
    lead = own / np.maximum(own[:, -1:], 1) - others / np.maximum(others[:, -1:], 1)
    lead *= (own[:, -1:] > 0) & (others[:, -1:] > 0)
    lower, higher = lead.max(axis=1), -lead.min(axis=1)
    starts_late = lead.argmin(axis=1) < lead.argmax(axis=1)
    direction = np.select([higher > 3 * lower, lower > 3 * higher, starts_late], [0, 1, 2], 3)
    return lower + higher, direction
