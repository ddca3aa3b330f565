"""The columns of a table by kind, as a profile describes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.rules import Spelling


@dataclass(frozen=True)
class TextColumn:
    """A column of text, as n positions in its list of values. -1 is a missing cell."""

    name: str
    codes: Ints
    values: Sequence[str]


@dataclass(frozen=True)
class Variables:
    """Columns of n rows, by name."""

    numbers: Mapping[str, Floats]  # NaN is a gap
    categories: Mapping[str, TextColumn]
    spellings: Mapping[str, Spelling]  # of the columns that a rule may test
