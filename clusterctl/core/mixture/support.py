"""Which numbers of clusters and shapes a table can support, and memory can hold.

A whole covariance has d² cells, so on a wide table it needs more rows and memory than there may be.
A shape that was not asked for is then left out. One that was is refused before the work.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clusterctl.core.blocks import Blocks
from clusterctl.core.mixture.shapes import along_columns, rows_needed, simplest_name
from clusterctl.errors import FitError, UsageError
from clusterctl.settings.methods.mixture import SHAPES, shapes_named

Key = tuple[int, str]  # k and shape

MOST_CORRELATED = 100  # columns, beyond which whole covariances are fitted only if named
COPIES = 20  # of a mixture that a fit holds at once: its state, a pass's sums, and the model's text


@dataclass(frozen=True)
class Support:
    """The size of a table, and the bytes that a fit of it may use."""

    rows: float
    width: int  # of the numbers
    levels: tuple[int, ...]  # of each category
    memory: float

    @classmethod
    def of(cls, blocks: Blocks, levels: Sequence[int], memory: float) -> "Support":
        if len(levels) > blocks.width or min(levels, default=1) < 1:
            raise UsageError("`levels` needs a positive count for each of the last few columns")
        return cls(blocks.count, blocks.width - len(levels), tuple(levels), memory)

    def shapes(self, named: str | None, k: int) -> tuple[str, ...]:
        """The shapes to compare from k clusters up: those named, or all that are possible."""
        if not self.width:
            return SHAPES[:1]
        shapes = tuple(sorted(shapes_named(named or "all"), key=SHAPES.index))
        if shapes == SHAPES:
            usual = [shape for shape in shapes if named or self._suits(shape)]
            return tuple(shape for shape in usual if self.allows(k, shape)) or shapes[:1]
        for shape in shapes:
            self._require_memory(k, shape)
        return shapes

    def shape(self, named: str | None, k: int, fewest: int) -> str:
        """The shape for `fewest` to k clusters: that named, or full if possible, or diagonal."""
        full = (
            self._suits("VVV")
            and self.allows(fewest, "VVV")
            and self.bytes(k, "VVV") <= self.memory
        )
        shapes = self.shapes(named or ("VVV" if full else "VVI"), k)
        if len(shapes) > 1:
            raise UsageError("this fit takes one --covariance: select-k compares several")
        return shapes[0]

    def candidates(self, ks: Iterable[int], shapes: tuple[str, ...]) -> list[Key]:
        """The pairs that have enough rows, for as long as memory holds them together."""
        keys, left = [], self.memory
        for k in ks:
            for shape in shapes:
                simplest = simplest_name(shape, k, self.width)
                repeated = simplest != shape and simplest in shapes
                if not repeated and self.allows(k, shape) and self.bytes(k, shape) <= left:
                    keys.append((k, shape))
                    left -= self.bytes(k, shape)
        return keys

    def allows(self, k: int, shape: str) -> bool:
        """Whether there are the rows and the memory for this one mixture."""
        shared = k if along_columns(shape) else k + self.width + 2
        needed = max(shared, k * rows_needed(shape, self.width))
        return round(self.rows) >= needed and self.bytes(k, shape) <= self.memory

    def bytes(self, k: int, shape: str) -> int:
        """The most memory that a fit takes."""
        return COPIES * 8 * k * self.width * (3 if along_columns(shape) else self.width + 2)

    def _suits(self, shape: str) -> bool:
        return along_columns(shape) or self.width <= MOST_CORRELATED

    def _require_memory(self, k: int, shape: str) -> None:
        """Refuse a fit that memory cannot hold."""
        if (needed := self.bytes(k, shape)) > self.memory:
            remedy = "a smaller -k" if along_columns(shape) else "--covariance diag"
            raise FitError(
                f"a {shape} mixture of {self.width:,} columns with k = {k} needs about"
                f" {needed / 2**20:,.0f} MiB: use {remedy}, or raise --memory-limit"
            )
