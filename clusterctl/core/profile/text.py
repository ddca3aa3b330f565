"""The values of text columns that a group has more often than the other rows do.

A value must pass a likelihood-ratio test (Dunning 1993), corrected for the number of values in its
column, so that ids and dates do not come up by chance. The cost is one count of each column.
"""

from dataclasses import dataclass, field

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.variables import TextColumn

MOST_VALUES = 1000  # the commonest of each column
LEAST_LIKELIHOOD_RATIO = 20
LEAST_GAIN = 0.05  # in share: in a large table, even tiny differences are significant
LEAST_RATIO = 1.1


@dataclass(frozen=True)
class CommonValue:
    """A value that is over-represented in a group."""

    column: str
    value: str
    share: float  # of the group's rows
    overall_share: float
    separation: float  # the group's share less that of the other rows
    shares: Floats = field(compare=False, repr=False)  # in each of the k groups

    @property
    def words(self) -> str:
        """As in `city Oslo`."""
        return f"{self.column} {self.value}"


def common_values(column: TextColumn, groups: Groups) -> list[list[CommonValue]]:
    """For each of the k groups, the over-represented values of a column."""
    codes = column.codes[groups.rows]
    totals = np.bincount(codes + 1, minlength=len(column.values) + 1)[1:]
    kept = np.argsort(-totals, kind="stable")[:MOST_VALUES]
    places = np.full(len(totals) + 1, len(kept))  # rare and missing values share the last place
    places[kept] = np.arange(len(kept))
    shape = len(groups.sizes), len(kept) + 1
    cells = (np.arange(shape[0]) * shape[1]).repeat(groups.sizes) + places[codes]
    own = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)[:-1, :-1]

    count, sizes, totals = len(cells), groups.sizes[:-1, None], totals[kept]
    share, elsewhere = own / sizes, (totals - own) / np.maximum(count - sizes, 1)
    evidence = (
        _log_likelihood(own, sizes)
        + _log_likelihood(totals - own, count - sizes)
        - _log_likelihood(totals, np.array(count))
    )
    notable = evidence > np.log(LEAST_LIKELIHOOD_RATIO * max(len(column.values), 1))
    notable &= share >= np.maximum(elsewhere + LEAST_GAIN, elsewhere * LEAST_RATIO)
    return [
        [
            CommonValue(
                column.name,
                column.values[kept[place]],
                float(share[group, place]),
                float(totals[place] / count),
                float(share[group, place] - elsewhere[group, place]),
                share[:, place],
            )
            for place in np.flatnonzero(notable[group])
        ]
        for group in range(len(sizes))
    ]


def _log_likelihood(hits: Ints, tries: Ints) -> Floats:
    """The log-likelihood of so many hits in so many tries, at their own rate."""
    hit, miss, total = (
        count * np.log(np.maximum(count, 1)) for count in (hits, tries - hits, tries)
    )
    return np.asarray(hit + miss - total)
