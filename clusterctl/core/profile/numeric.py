"""How each numeric column is distributed in each group, and how far that is from the other rows.

Separation is Kuiper's statistic (1960): the most by which the share of a group's rows inside any
range differs from the share of the other rows there. It runs from 0 to 1, ignores units and
outliers, and notices a group that lies between others, which a difference of means does not.
The cost is two sorts of each column.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.groups import Groups
from clusterctl.core.threads import over_ranges

CUTS = 256  # ranges end at this many quantiles, which costs separation at most about 0.01
CHUNK_CELLS = 1 << 20
CHANCE = 2.0  # Kuiper's statistic passes this, over √(rows), once in a hundred times by chance
MOST_CUT_COLUMNS = 16  # in one chunk, which holds groups × columns × cuts counts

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
    direction: Floats  # d × k: a position in DIRECTIONS

    @cached_property
    def shift(self) -> Floats:
        """d × k: how many of the table's standard deviations a group's mean is above its mean."""
        _, mean, sd = self.overall.T[:3, :, None]
        return np.asarray((self.within[..., 1] - mean) / np.where(sd > 0, sd, np.inf))

    @property
    def chance(self) -> Floats:
        """d × k: the separation that a random group of the same size rarely passes."""
        own, everyone = self.within[..., 0], self.overall[:, :1]
        return np.asarray(CHANCE * np.sqrt(everyone / np.maximum(own * (everyone - own), 1)))


def contrast_columns(rows: Floats, groups: Groups) -> Contrasts:
    """The contrasts of n × d rows, in which NaN is a gap."""
    count, width = rows.shape

    def chunk(start: int, stop: int) -> tuple[Floats, ...]:
        return _contrast(np.ascontiguousarray(rows.T[start:stop]), groups)

    size = int(np.clip(CHUNK_CELLS // count, 1, MOST_CUT_COLUMNS))
    chunks = over_ranges(chunk, width, size) or [chunk(0, 0)]
    return Contrasts(*map(np.concatenate, zip(*chunks, strict=True)))


def _contrast(columns: Floats, groups: Groups) -> tuple[Floats, ...]:
    """The fields of `Contrasts` for c × n columns."""
    ordered = np.sort(columns)
    overall = _distributions(ordered)
    ranks = np.linspace(0, 1, CUTS) * np.maximum(overall[:, :1] - 1, 0)
    cuts = np.take_along_axis(ordered, ranks.astype(np.int64), axis=1)
    everyone = _counts(ordered, cuts)
    within, counts = [], []
    for members in groups.members[:-1]:
        ordered = columns.take(members, axis=1)
        ordered.sort()
        within.append(_distributions(ordered))
        counts.append(_counts(ordered, cuts))
    own = np.stack(counts, axis=1)
    return overall, np.stack(within, axis=1), *_separation(own, everyone[:, None] - own)


def _distributions(ordered: Floats) -> Floats:
    """c × 6 fields of a Distribution, from c sorted columns, which have their gaps last."""
    present = np.array([column.searchsorted(np.nan) for column in ordered], dtype=np.int64)
    ranks = np.maximum(present[:, None] - 1, 0) * np.array([0.25, 0.5, 0.75])
    below, above = (
        np.take_along_axis(ordered, rounded(ranks).astype(np.int64), axis=1)
        for rounded in (np.floor, np.ceil)
    )
    quartiles = below + (above - below) * (ranks % 1)
    offsets = ordered - quartiles[:, 1:2]  # about the median, sums of squares do not cancel
    if (present < ordered.shape[1]).any():
        offsets[np.isnan(offsets)] = 0.0
    count = np.where(present > 0, present, np.nan)
    lean = offsets.sum(axis=1) / count
    variance = np.einsum("ij,ij->i", offsets, offsets) / count - lean**2
    sd = np.sqrt(np.maximum(variance, 0))
    return np.column_stack([present, quartiles[:, 1] + lean, sd, quartiles])


def _counts(ordered: Floats, cuts: Floats) -> Floats:
    """c × 2·CUTS: the values of c sorted columns that are below, and then up to, each cut."""
    counts = np.zeros((*cuts.shape, 2))
    for index, column in enumerate(ordered):
        counts[index, :, 0] = column.searchsorted(cuts[index], "left")
        counts[index, :, 1] = column.searchsorted(cuts[index], "right")
    return counts.reshape(len(cuts), 2 * CUTS)


def _separation(own: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Separations and directions, from cumulative counts whose last entries are the totals."""
    comparable = (own[..., -1:] > 0) & (others[..., -1:] > 0)
    lead = own / np.maximum(own[..., -1:], 1) - others / np.maximum(others[..., -1:], 1)
    lead *= comparable
    lower, higher = lead.max(axis=-1), -lead.min(axis=-1)
    starts_late = lead.argmin(axis=-1) < lead.argmax(axis=-1)
    direction = np.select([higher > 3 * lower, lower > 3 * higher, starts_late], [0, 1, 2], 3)
    return lower + higher, direction
