"""How --memory-limit is shared between the program, its threads and the table's rows."""

import math
from dataclasses import dataclass

from clusterctl.errors import DataError, UsageError

MB = 1 << 20
PROGRAM = 260 * MB  # the interpreter, its libraries, a search's samples and the output's buffer
THREAD = 40 * MB  # the parts of a file that one thread parses, and those that wait for it
LEAST = PROGRAM + THREAD
COMPILER = 220 * MB  # taken by a first run only, so it is kept free but not demanded
DRAWING = 90 * MB  # matplotlib, and a picture
COLUMN = 240_000  # for each feature: three copies of the 10,000 rows that samples can reach
TABLE_COLUMN = 16_000  # for each column of the file: its decoder, survey and encoder
ROW_COPIES = 4  # as read, as scaled, and two for what is kept between passes


@dataclass(frozen=True)
class Budget:
    """The bytes that the whole process may use, and the threads that it can afford."""

    limit: float = math.inf
    threads: int = 1
    fixed: int = PROGRAM  # what is taken whatever the rows

    @classmethod
    def of(cls, limit: int, threads: int, *, drawing: bool = False) -> "Budget":
        """A budget with up to this many threads."""
        fixed = PROGRAM + drawing * DRAWING
        if limit < fixed + THREAD:
            raise UsageError(
                f"a memory limit of {_amount(limit)} is less than the program itself needs"
                f"{' with --plot' * drawing}: give --memory-limit {_amount(fixed + THREAD)} or more"
            )
        return cls(limit, min(threads, max((limit - fixed) // 2 // THREAD, 1)), fixed)

    def row_allowance(self, width: int = 0) -> float:
        """The bytes of one copy of the rows that may stay in memory, beside samples this wide."""
        taken = self.fixed + COMPILER + self.threads * THREAD + width * COLUMN
        return max(self.limit - taken, 0) / ROW_COPIES

    def require(self, size: int, what: str, remedy: str) -> None:
        """Refuse work that holds `size` bytes at once, if that is too much."""
        if (need := size + self.fixed) > self.limit:
            raise DataError(
                f"{what} needs about {_amount(need)} of memory, and the limit is "
                f"{_amount(self.limit)}: raise --memory-limit, or {remedy}"
            )


def _amount(size: float) -> str:
    """A size as --memory-limit takes it, rounded up."""
    return f"{math.ceil(size / MB)}M" if size < 1 << 30 else f"{math.ceil(size / MB / 102.4) / 10}G"
