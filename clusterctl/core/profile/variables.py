"""The columns of a table by kind, as a profile describes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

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
    """Columns of n rows, by name. Free text and embeddings are large, so are read by position."""

    numbers: Mapping[str, Floats]  # NaN is a gap
    categories: Mapping[str, TextColumn]
    spellings: Mapping[str, Spelling]  # of the columns that a rule may test
    texts: Mapping[str, Callable[[Ints], list[str]]] = field(default_factory=dict)
    embeddings: Mapping[str, Callable[[Ints], Floats]] = field(default_factory=dict)
    outcomes: Mapping[str, Floats | TextColumn] = field(default_factory=dict)
    value: Floats | None = None  # an amount that the groups share, such as revenue
