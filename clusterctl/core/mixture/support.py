"""Which numbers of clusters and shapes a table can support, and memory can hold.

A whole covariance has d² cells, so on a wide table it needs more rows and memory than there may be.
A shape that was not asked for is then left out. One that was is refused before the work.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from clusterctl.core.mixture.shapes import along_columns, rows_needed, simplest_name
from clusterctl.errors import FitError
from clusterctl.settings.mixture import SHAPES, shapes_named

Key = tuple[int, str]  # k and shape

COPIES = 20  # of a mixture that a fit holds at once: its state, a pass's sums, and the model's text


@dataclass(frozen=True)
class Support:
    """The size of a table, and the bytes that a fit of it may use."""

    rows: float
    width: int
    memory: float

    def shapes(self, named: str | None, k: int) -> tuple[str, ...]:
        """The shapes to compare from k clusters up: those named, or all that are possible."""
        shapes = tuple(sorted(shapes_named(named or "all"), key=SHAPES.index))
        if shapes == SHAPES:
            return tuple(shape for shape in shapes if self.allows(k, shape)) or shapes[:1]
        for shape in shapes:
            self.require_memory(k, shape)
        return shapes

    def default_shape(self, k: int) -> str:
        """Full covariances for k clusters, or else diagonal ones."""
        return "VVV" if self.allows(k, "VVV") else "VVI"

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

    def require_memory(self, k: int, shape: str) -> None:
        """Refuse a fit that memory cannot hold."""
        if (needed := self.bytes(k, shape)) > self.memory:
            remedy = "a smaller -k" if along_columns(shape) else "--covariance diag"
            raise FitError(
                f"a {shape} mixture of {self.width:,} columns with k = {k} needs about"
                f" {needed / 2**20:,.0f} MiB: use {remedy}, or raise --memory-limit"
            )
