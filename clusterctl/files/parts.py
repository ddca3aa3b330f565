"""A table is read as parts: runs of rows that any thread can parse without the others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from clusterctl.files.arrow import Array

MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class Cells:
    """Some columns of one part, as the file has them: all text, if it is a CSV file."""

    columns: dict[str, Array]
    count: int
    decimal: str | None  # the decimal mark, if anything has shown it
    where: Callable[[int], str]  # a row's place, for a message


class Part(ABC):
    """Consecutive rows of one file."""

    @abstractmethod
    def read(self, names: Sequence[str]) -> Cells:
        """The cells of these columns, of which there is at least one."""

    def verbatim(self, names: Sequence[str], delimiter: str) -> Array | None:
        """Each row's own text, if that is exactly these columns with this delimiter."""
        return None
