"""What sets a group apart, with each fact said once.

Two findings are one fact if their columns have a high rank correlation, and keep some of it within
the groups. Columns that merely differ between the same groups are correlated in the whole table
too, but each is a fact of its own. Correlations are measured on part of the sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.categories import CommonValue
from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.numeric import DIRECTIONS, Contrasts, Distribution
from clusterctl.core.profile.variables import Variables

LEAST_SEPARATION = 0.1  # in a large table, even tiny differences are significant
FAR_SHIFT = 3.0  # standard deviations: enough to mention even in a group too small to test
MOST_CANDIDATES = 48  # of a group's columns, and as many categories
SAME_FACT = np.array([0.65, 0.25])  # the least correlations: overall, and within the groups
BETWEEN = 0.05  # the weight of the groups' means, for columns that do not vary within groups
CORRELATED_ROWS = 4000  # which give a correlation to about 0.02
NEAR_TIE = 0.9
CONCENTRATED = 0.25  # from which a group's share of a column's total is worth saying


@dataclass(frozen=True)
class Trait:
    """A numeric column in one group, against the whole table."""

    column: str
    direction: str  # high, low, mid or extreme
    separation: float
    shift: float  # of the mean, in standard deviations of the whole table
    within: Distribution
    overall: Distribution
    is_flag: bool  # whether the column holds only 0 and 1
    total_share: float | None  # the group's part of the column's sum, if it is an amount
    similar: tuple[str, ...] = ()  # correlated findings that say the same

    @property
    def concentration(self) -> float:
        """0 if the group has no more than its rows' share of the total, and 1 if it has it all."""
        share = self.within.present / self.overall.present
        if self.total_share is None or self.direction != "high" or share == 1:
            return 0.0
        return max(self.total_share - share, 0) / (1 - share)

    @property
    def strength(self) -> float:
        """What findings are ranked by."""
        return max(self.separation, self.concentration)

    @property
    def words(self) -> str:
        """As in `high income`."""
        return f"{self.direction} {self.column}"


Finding = Trait | CommonValue
Subject = tuple[str, str | None]  # a column, and its value if it is a category


class Findings:
    """Finds each group's traits, and merges those that repeat one another."""

    def __init__(self, variables: Variables, contrasts: Contrasts, sample: Groups) -> None:
        self.variables, self.contrasts, self.sample = variables, contrasts, sample
        self.names = list(variables.numbers)
        columns = [column[sample.rows] for column in variables.numbers.values()]
        self.sampled = np.reshape(columns, (-1, len(sample.rows)))  # d × m
        gaps = np.isnan(self.sampled)
        self.sampled[gaps] = np.nan  # Parquet can hold signalling NaNs, which warn in arithmetic
        self.flags = ((self.sampled == 0) | (self.sampled == 1) | gaps).all(axis=1)
        # Columns that add up to something: not differences, and not flags or rates.
        self.amounts = np.array([not (x < 0).any() and (x > 1).any() for x in self.sampled])
        self._scores = cache(self._score)
        self._correlations = cache(
            lambda a, b: np.einsum("ij,ij->i", self._scores(a), self._scores(b))
        )

    def traits(self, group: int) -> list[Trait]:
        """The numeric columns that set a group apart, most separating first."""
        separation = self.contrasts.separation[:, group]
        real = separation > np.maximum(self.contrasts.chance[:, group], LEAST_SEPARATION)
        distance = np.nan_to_num(np.abs(self.contrasts.shift[:, group]))
        ranking = np.lexsort((-distance, -(separation * real).round(2)))
        notable = ranking.compress((real | (distance > FAR_SHIFT))[ranking])
        return [self._trait(column, group) for column in notable[:MOST_CANDIDATES]]

    def distinct(self, findings: Sequence[Finding], most: int) -> list[Finding]:
        """Up to `most` facts of each kind, strongest first. Of near ties, the shortest is shown."""
        rest, facts = sorted(findings, key=lambda each: -round(each.strength, 2)), []
        while rest:
            first = rest[0]
            tied = [each for each in rest if each.strength >= NEAR_TIE * first.strength]
            tied = [each for each in tied if self._agree(each, first)]
            chosen = min(tied, key=lambda each: (not large_share(each), len(each.words)))
            same = [self._agree(each, first) or self._agree(each, chosen) for each in rest]
            similar = (each.words for each in compress(rest, same) if each is not chosen)
            facts.append(replace(chosen, similar=tuple(similar)))
            rest = [each for each, merged in zip(rest, same, strict=True) if not merged]
            if sum(type(each) is type(chosen) for each in facts) == most:
                rest = [each for each in rest if type(each) is not type(chosen)]
        return sorted(facts, key=lambda each: -round(each.strength, 2))

    def _trait(self, column: int, group: int) -> Trait:
        contrasts = self.contrasts
        within = Distribution(*contrasts.within[column, group].tolist())
        overall = Distribution(*contrasts.overall[column].tolist())
        total = overall.present * overall.mean
        return Trait(
            self.names[column],
            DIRECTIONS[int(contrasts.direction[column, group])],
            float(contrasts.separation[column, group]),
            float(contrasts.shift[column, group]),
            within,
            overall,
            bool(self.flags[column]),
            within.present * within.mean / total if self.amounts[column] and total > 0 else None,
        )

    def _agree(self, first: Finding, second: Finding) -> bool:
        """Whether the rows with the one finding tend to have the other."""
        correlations = self._correlations(subject(first), subject(second))
        signs = _sign(first) * _sign(second) or np.sign(correlations[0])
        return first is second or bool((signs * correlations >= SAME_FACT).all())

    def _score(self, subject: Subject) -> Floats:
        """2 × m unit vectors, whose products are correlations: overall, and within the groups."""
        step = max(len(self.sample.rows) // CORRELATED_ROWS, 1)
        ranks = _centred_ranks(self.sample_of(subject)[::step])
        groups = np.arange(len(self.sample.sizes)).repeat(self.sample.sizes)[::step]
        counts = np.bincount(groups, ~np.isnan(ranks)).clip(1)
        means = np.bincount(groups, np.nan_to_num(ranks)) / counts
        scores = np.nan_to_num([ranks, ranks - (1 - BETWEEN) * means[groups]])
        return np.asarray(scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-9))

    def sample_of(self, subject: Subject) -> Floats:
        """A column's numbers in the sample; for a category, 1 and 0."""
        name, value = subject
        if value is None:
            return np.asarray(self.sampled[self.names.index(name)])
        column = self.variables.categories[name]
        return np.asarray(column.codes[self.sample.rows] == column.values.index(value), float)


def subject(finding: Finding) -> Subject:
    """What a finding is about."""
    return finding.column, finding.value if isinstance(finding, CommonValue) else None


def large_share(finding: Finding) -> float | None:
    """The group's share of a column's total, if that is well above its share of the rows."""
    if isinstance(finding, Trait) and finding.concentration >= CONCENTRATED:
        return finding.total_share
    return None


def _sign(finding: Finding) -> int:
    return {"high": 1, "low": -1}.get(finding.direction, 0) if isinstance(finding, Trait) else 1


def _centred_ranks(values: Floats) -> Floats:
    """Mid-ranks less their mean. Gaps stay NaN."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    present = ~np.isnan(values)
    return np.where(present, (counts.cumsum() - counts / 2)[inverse] - present.sum() / 2, np.nan)
