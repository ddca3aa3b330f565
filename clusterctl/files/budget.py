"""How --memory-limit is shared between the program, its threads and the table's rows."""

import math
from dataclasses import dataclass

from clusterctl.errors import DataError, UsageError

MB = 1 << 20
PROGRAM = 260 * MB  # the interpreter, its libraries, a search's samples and the output's buffer
THREAD = 40 * MB  # the parts of a file that one thread parses, and those that wait for it
LEAST = PROGRAM + THREAD
SHELVES = 4  # rows as read, rows as scaled, and twice their size in what the passes remember


@dataclass(frozen=True)
class Budget:
    """The bytes that the whole process may use, and the threads that it can afford."""

    limit: float = math.inf
    threads: int = 1

    @classmethod
    def of(cls, limit: int, threads: int) -> "Budget":
        """A budget with up to this many threads."""
        if limit < LEAST:
            raise UsageError(
                f"a memory limit of {_amount(limit)} is less than the program itself needs: "
                f"give --memory-limit {_amount(LEAST)} or more"
            )
        return cls(limit, min(threads, max((limit - PROGRAM) // 2 // THREAD, 1)))

    @property
    def shelf(self) -> float:
        """The bytes of one copy of the rows that may stay in memory."""
        return (self.limit - PROGRAM - self.threads * THREAD) / SHELVES

    def require(self, size: int, what: str, remedy: str) -> None:
        """Refuse work that holds `size` bytes at once, if that is too much."""
        if (need := size + PROGRAM) > self.limit:
            raise DataError(
                f"{what} needs about {_amount(need)} of memory, and the limit is "
                f"{_amount(self.limit)}: raise --memory-limit, or {remedy}"
            )


def _amount(size: float) -> str:
    """A size as --memory-limit takes it, rounded up."""
    return f"{math.ceil(size / MB)}M" if size < 1 << 30 else f"{math.ceil(size / MB / 102.4) / 10}G"
