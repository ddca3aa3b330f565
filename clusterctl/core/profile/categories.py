"""The categories that a group has more often than the other rows do.

A value must pass a likelihood-ratio test (Dunning 1993), corrected for the number of values in its
column, so that ids and dates do not come up by chance. The cost is one count of each column.
"""

from collections.abc import Sequence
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
    evidence: float  # the log of the likelihood ratio
    shares: Floats = field(compare=False, repr=False)  # in each of the k groups
    opposite: str | None = None  # the value of all other rows, if the column has just two
    similar: tuple[str, ...] = ()  # correlated findings that say the same

    @property
    def strength(self) -> float:
        """What findings are ranked by."""
        return self.separation

    @property
    def words(self) -> str:
        """As in `city Oslo`."""
        return f"{self.column} {self.value}"


def count_values(column: TextColumn, groups: Groups, most: int) -> tuple[list[str], Ints]:
    """The v commonest values, and their (k + 1) × v counts in the groups and the other rows."""
    codes = column.codes[groups.rows]
    totals = np.bincount(codes + 1, minlength=len(column.values) + 1)[1:]
    kept = np.argsort(-totals, kind="stable")[:most]
    places = np.full(len(totals) + 1, len(kept))  # rare and missing values share the last place
    places[kept] = np.arange(len(kept))
    runs = groups.split(places[codes])
    counts = np.array([np.bincount(run, minlength=len(kept) + 1) for run in runs])
    return [column.values[at] for at in kept], counts[:, :-1]


def common_values(column: TextColumn, groups: Groups) -> list[list[CommonValue]]:
    """For each of the k groups, the over-represented values of a column."""
    values, counts = count_values(column, groups, MOST_VALUES)
    return over_represented(CommonValue, column.name, values, counts, groups, LEAST_RATIO)


def over_represented(
    kind: type[CommonValue],
    column: str,
    values: Sequence[str],
    counts: Ints,
    groups: Groups,
    least_ratio: float,
) -> list[list[CommonValue]]:
    """For each of the k groups, those of v values that it has more of, from (k + 1) × v counts."""
    own, sizes, totals, rows = counts[:-1], groups.sizes[:-1, None], counts.sum(0), len(groups.rows)
    evidence = _log_likelihood(own, sizes) + _log_likelihood(totals - own, rows - sizes)
    evidence -= _log_likelihood(totals, np.array(rows))
    shares, weights = own / sizes, groups.represented / np.maximum(groups.sizes, 1)
    holders, everyone = (weights[:, None] * counts).sum(axis=0), groups.represented.sum()
    others = np.maximum(everyone - groups.represented[:-1, None], 1)
    overall, elsewhere = holders / everyone, (holders - weights[:-1, None] * own) / others
    two_valued = len(values) == 2 and totals.sum() == rows
    notable = evidence > np.log(LEAST_LIKELIHOOD_RATIO * max(len(values), 1))
    notable &= shares >= np.maximum(elsewhere + LEAST_GAIN, elsewhere * least_ratio)
    return [
        [
            kind(
                column,
                values[at],
                float(shares[group, at]),
                float(overall[at]),
                float(shares[group, at] - elsewhere[group, at]),
                float(evidence[group, at]),
                shares[:, at],
                values[1 - at] if two_valued else None,
            )
            for at in np.flatnonzero(notable[group]).tolist()
        ]
        for group in range(len(sizes))
    ]


def _log_likelihood(hits: Ints, tries: Ints) -> Floats:
    """Of so many hits in so many tries, at their own rate."""
    hit, miss, total = (n * np.log(np.maximum(n, 1)) for n in (hits, tries - hits, tries))
    return np.asarray(hit + miss - total)
