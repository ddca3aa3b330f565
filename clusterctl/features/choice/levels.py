"""The levels of a categorical column: its distinct values, counted, with the rare ones pooled."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterctl.features.categories import level_key
from clusterctl.features.survey import MAX_LEVELS, Piece, Survey

RARE = 0.005  # of the rows: too few to place a value among the clusters
FEW = 30  # values, of which the commonest must cover nearly all rows for `auto` to take a column
NEARLY_ALL = 0.9
FEWEST_ROWS = 10  # in fewer, a column may have two values by chance


@dataclass(frozen=True)
class Levels:
    """A column's values in their usual spellings, commonest first, and how often each occurs."""

    names: tuple[str, ...]
    counts: tuple[int, ...]

    @classmethod
    def of(cls, survey: Survey, name: str) -> "Levels | None":
        """The levels of a surveyed column, unless there are over MAX_LEVELS."""
        if survey.tallies[name].varied:
            return None
        spellings = survey.total(partial(_counted, name))
        usual: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for spelling, count in sorted(spellings.items(), key=lambda each: (-each[1], each[0])):
            counts[usual.setdefault(level_key(spelling), spelling)] += count
        if len(counts) > MAX_LEVELS:
            return None
        ranked = counts.most_common()
        return cls(tuple(name for name, _ in ranked), tuple(count for _, count in ranked))

    @property
    def common(self) -> int:
        """How many values keep a level of their own. A single rare one has none to pool with."""
        common = sum(count >= RARE * sum(self.counts) for count in self.counts)
        return common if common < len(self.counts) - 1 else len(self.counts)

    @property
    def are_few(self) -> bool:
        """Whether the values are categories, and not names or free text."""
        total = sum(self.counts)
        return 2 <= len(self.names) <= total / 2 and sum(self.counts[:FEW]) >= NEARLY_ALL * total


def is_two_valued(survey: Survey, name: str) -> bool:
    """Whether a column of numbers has only its lowest and its highest value."""
    tally = survey.tallies[name]
    if tally.strays or tally.widths or tally.numbers < FEWEST_ROWS or not tally.low < tally.high:
        return False
    # Were it so, this would count the high ones. That spares most columns a pass.
    highs = (tally.sum - tally.numbers * tally.low) / (tally.high - tally.low)
    if abs(highs - round(highs)) > 1e-3:
        return False
    ends = survey.total(lambda piece: np.isin(piece.column(name), (tally.low, tally.high)).sum())
    return bool(ends == tally.numbers)


def _counted(name: str, piece: Piece) -> Counter[str]:
    column = piece.levels(name)
    counts = np.bincount(column.codes + 1, minlength=len(column.names) + 1)[1:]
    spellings: Counter[str] = Counter()
    for spelling, count in zip(column.names[: MAX_LEVELS + 1], counts.tolist(), strict=False):
        spellings[spelling] += count
    return +spellings
