"""A short rule that picks out a group, such as `income > 70 and age <= 40`, and its measurement.

Rules are written for pandas' `DataFrame.query`.
"""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import groupby
from keyword import iskeyword
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.profile.groups import Groups

Cells = Floats | Bools
Value = float | bool | str


@dataclass(frozen=True)
class Spelling:
    """A column as pandas holds it."""

    name: str
    values: Mapping[str, Value] = field(default_factory=dict)  # of the categories that it keeps
    threshold: Callable[[float], float] = float  # a bound, as it acts on the column's type

    def is_testable(self, category: str | None) -> bool:
        """Whether `query` can parse the name, and the category's value if there is one."""
        name = self.name
        if not (name.isprintable() and unicodedata.is_normalized("NFKC", name)):
            return False
        if category is not None and str(self.values.get(category, "\\")).endswith("\\"):
            return False
        return name not in ("", "inf", "Inf")


@dataclass(frozen=True)
class Condition:
    """A test of one cell. A missing cell fails it."""

    column: str
    operator: Literal[">", "<=", "=="]
    value: Value

    def __str__(self) -> str:
        bare = self.column.isidentifier() and not iskeyword(self.column)
        name = self.column if bare else f"`{self.column.replace('`', '``')}`"
        return f"{name} {self.operator} {self.literal}"

    @property
    def literal(self) -> str:
        """The value in full: text in quotes, and a whole number without its point."""
        return repr(self.value).removesuffix(".0")


@dataclass(frozen=True)
class Rule:
    """Conditions that all hold, and how well they do on the whole table."""

    conditions: tuple[Condition, ...]
    precision: float  # of the rows that match, the share that are in the group
    coverage: float  # of the group's rows, the share that match

    def __str__(self) -> str:
        """A range is one clause, unless it would start with a minus, as a formula does."""
        clauses = []
        for _, tests in groupby(self.conditions, key=lambda condition: condition.column):
            first, *others = tests
            if first.operator == ">" and others and not first.literal.startswith("-"):
                clauses.append(f"{first.literal} < {others[0]}")
            else:
                clauses += map(str, (first, *others))
        return " and ".join(clauses)


class Feature:
    """What a rule may test: n numbers, or n flags for whether a row is in a category."""

    def __init__(
        self, spelling: Spelling, cells: Cells, sample: Groups, category: str | None = None
    ) -> None:
        self.spelling, self.cells, self.category = spelling, cells, category
        self.sampled = cells[sample.rows].astype(np.float64)
        distinct, self.ranks = np.unique(self.sampled, return_inverse=True)  # gaps rank last
        self.distinct = distinct[~np.isnan(distinct)]
        self.weights_below = np.append(0, np.bincount(self.ranks, sample.weights).cumsum())


@dataclass(frozen=True)
class Bound:
    """One side of a box. A category has only a lower one."""

    feature: Feature
    is_lower: bool
    value: float

    def admits(self, numbers: Cells) -> Bools:
        """Which of the feature's numbers are inside."""
        threshold = self.feature.spelling.threshold(self.value)
        return numbers > threshold if self.is_lower else numbers <= threshold

    @cached_property
    def inside(self) -> Bools:
        """Which rows of the sample are inside."""
        return self.admits(self.feature.sampled)

    @property
    def condition(self) -> Condition:
        """The bound, as the reader sees it."""
        spelling, category = self.feature.spelling, self.feature.category
        if category is None:
            return Condition(spelling.name, ">" if self.is_lower else "<=", self.value + 0.0)
        return Condition(spelling.name, "==", spelling.values[category])


def measure(box: Sequence[Bound], members: Ints) -> Rule | None:
    """The box as a rule for the group with these rows, tried on every row of the table."""
    if not box:
        return None
    matches = reduce(np.logical_and, (bound.admits(bound.feature.cells) for bound in box))
    hits, everyone = int(np.count_nonzero(matches[members])), int(np.count_nonzero(matches))
    conditions = tuple(bound.condition for bound in box)
    return Rule(conditions, hits / max(everyone, 1), hits / len(members))
