"""How each numeric column is distributed in each group, and how far that is from the other rows.

Separation is Kuiper's statistic (1960): the most by which the share of a group's rows inside any
range differs from the share of the other rows there. It runs from 0 to 1, ignores units and
outliers, and notices a group that lies between others, which a difference of means does not.
The cost is two sorts of each column.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.groups import Groups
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


def contrast_columns(columns: Iterable[Floats], groups: Groups) -> Contrasts:
    """The contrasts of d columns, in which NaN is a gap."""
    each, k = list(in_parallel(partial(_contrast, groups), columns)), len(groups.labels)
    shapes = (6,), (k, 6), (k,), (k,)
    return Contrasts(*(np.reshape([c[at] for c in each], (-1, *s)) for at, s in enumerate(shapes)))


def _contrast(groups: Groups, column: Floats) -> tuple[Any, ...]:
    """The fields of `Contrasts` for one column."""
    values = column[groups.rows]
    runs = [_sorted(run) for run in groups.split(values)[:-1]]
    everyone = _sorted(values)
    ranks = np.linspace(0, len(everyone) - 1, min(len(everyone), CUTS)).round().astype(np.int64)
    cuts = np.append(everyone[ranks], np.inf)
    own = np.array([run.searchsorted(cuts, "right") for run in runs])
    separations = _separation(own, everyone.searchsorted(cuts, "right") - own)
    return _distribution(everyone), list(map(_distribution, runs)), *separations


def _sorted(values: Floats) -> Floats:
    """The values in ascending order, without the gaps."""
    ordered = np.sort(values)
    return ordered[: ordered.searchsorted(np.inf)]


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


def _separation(own: Ints, others: Ints) -> tuple[Floats, Ints]:
    """k separations and directions, from cumulative counts whose last entries are the totals."""
    excess = own / np.maximum(own[:, -1:], 1) - others / np.maximum(others[:, -1:], 1)
    excess *= (own[:, -1:] > 0) & (others[:, -1:] > 0)
    lower, higher = excess.max(axis=1), -excess.min(axis=1)
    mid = excess.argmin(axis=1) < excess.argmax(axis=1)
    direction = np.select([higher > 3 * lower, lower > 3 * higher, mid], [0, 1, 2], 3)
    return lower + higher, direction
