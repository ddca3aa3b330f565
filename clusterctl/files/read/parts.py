"""A table is read in parts: runs of rows that any thread can parse without the others.

A part is cut alike whichever columns are read, so two passes over a table meet the same parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from clusterctl.core.arrays import Ints
from clusterctl.files.arrow import Array
from clusterctl.files.read.notation import DecimalMark

MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class Cells:
    """Some columns of one part."""

    columns: dict[str, Array]
    count: int
    where: Callable[[int], str]  # a row's place, for a message
    mark: DecimalMark

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if the file or these cells show it."""
        return self.mark.of(list(self.columns.values()))


class Part(ABC):
    """Consecutive rows of one file."""

    @abstractmethod
    def read(self, names: Sequence[str], numeric: Collection[str] = ()) -> Cells:
        """The cells of one or more columns. The text of `numeric` ones may come as floats."""

    @abstractmethod
    def only(self, rows: Ints) -> "Part":
        """A part with just these rows, whose places in the file are forgotten."""

    def verbatim(self, names: Sequence[str], delimiter: str) -> Array | None:
        """Each row's own text, if that is exactly these columns with this delimiter."""
        return None
