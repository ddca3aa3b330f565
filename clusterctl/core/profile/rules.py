"""A short rule that picks out a group, such as `income > 70 and age <= 40`, and its measurement."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Condition:
    """A test of one cell. A missing number fails it."""

    column: str
    operator: Literal[">", "<=", "==", "!="]
    value: float | str

    def __str__(self) -> str:
        name = self.column if self.column.isidentifier() else f"`{self.column}`"
        return f"{name} {self.operator} {self.spelt_value}"

    @property
    def spelt_value(self) -> str:
        """The value in full: text in quotes, and a whole number without its point."""
        return repr(self.value).removesuffix(".0")


@dataclass(frozen=True)
class Rule:
    """Conditions that all hold, and how well they do on the whole table."""

    conditions: tuple[Condition, ...]
    precision: float  # of the rows that match, the share that are in the group
    coverage: float  # of the group's rows, the share that match

    def __str__(self) -> str:
        """The rule as pandas' `query` reads it, with both ends of a range in one clause."""
        clauses = []
        for _, tests in groupby(self.conditions, key=lambda condition: condition.column):
            first, *others = tests
            if first.operator == ">" and others:
                clauses.append(f"{first.spelt_value} < {others[0]}")
            else:
                clauses += map(str, (first, *others))
        return " and ".join(clauses)


@dataclass(frozen=True, eq=False)
class Feature:
    """What a rule may test: a column of numbers, or whether a column of text has one value."""

    column: str
    cells: Floats | Ints  # of every row, arranged by group
    places: Ints  # of the sample
    text: tuple[int, str] | None = None  # the value's code and spelling

    def at(self, places: Ints | slice) -> Floats:
        """The numbers at these rows; for text, 1 where it has the value and otherwise 0."""
        cells = self.cells[places]
        return np.asarray(cells if self.text is None else cells == self.text[0], dtype=np.float64)

    @cached_property
    def sampled(self) -> Floats:
        """The numbers in the sample."""
        return self.at(self.places)

    @cached_property
    def ranked(self) -> tuple[Floats, Ints]:
        """The sample's distinct numbers, and each row's place among them. Gaps come after all."""
        distinct, ranks = np.unique(self.sampled, return_inverse=True)
        return distinct[~np.isnan(distinct)], ranks


@dataclass(frozen=True)
class Bound:
    """One side of a box."""

    feature: Feature
    is_lower: bool
    value: float

    def admits(self, numbers: Floats) -> Bools:
        """Which of the feature's numbers are inside."""
        return numbers > self.value if self.is_lower else numbers <= self.value

    @property
    def condition(self) -> Condition:
        """The bound, as the reader sees it."""
        if self.feature.text is None:
            return Condition(self.feature.column, ">" if self.is_lower else "<=", self.value + 0.0)
        return Condition(self.feature.column, "==" if self.is_lower else "!=", self.feature.text[1])


def measure(box: Sequence[Bound], own: slice) -> Rule | None:
    """The box as a rule for the group whose rows are at these places, tried on all rows."""
    if not box:
        return None
    first, *others = box
    matches = np.flatnonzero(first.admits(first.feature.at(slice(None))))
    for bound in others:
        matches = matches[bound.admits(bound.feature.at(matches))]
    hits = int(np.ptp(matches.searchsorted([own.start, own.stop])))
    conditions = tuple(bound.condition for bound in box)
    return Rule(conditions, hits / max(len(matches), 1), hits / (own.stop - own.start))
