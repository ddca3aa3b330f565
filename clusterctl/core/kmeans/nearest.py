"""Each row's nearest centre, exactly, at the speed of a single-precision matrix product.

The product gives a lower bound on every distance, with its rounding error taken off. A row whose
exact distance to the likeliest centre is under all the other bounds is settled; the few near-ties
are measured in full. Between passes, most rows are settled by their last bound, less the distance
that the centres have moved (Hamerly 2010). The cost is O(n d k) at worst and O(n d) at best.

Exact distances are sums of squared differences in column order, so every route gives the same
bits, and an offset in the data cancels nothing. Ties go to the centre with smaller coordinates.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.jit import kernel

Labels = NDArray[np.int32]
Singles = NDArray[np.float32]

TABLE_CELLS = 2**19  # rows × centres measured at once, to stay in cache
WORTH_SCREENING = 2**17  # rows × centres × columns, below which measuring in full is quicker
TILE = 512  # rows that a kernel finishes while they are in the nearest cache
UNROLL = 4  # columns handled for each load of a row's label
CLIP = np.float32(1e15)  # its square still fits single precision
MARGIN = 1e-10  # covers double-precision rounding in the bounds


class Nearest(NamedTuple):
    """For each of m rows: its centre, its squared distance, and a bound under all the others."""

    labels: Labels
    squares: Floats
    others: Floats  # not squared


class Centres:
    """k × d points, ready to be searched."""

    def __init__(self, points: Floats) -> None:
        self.points = np.array(points, order="C")
        self.columns = by_column(self.points)

    def nearest(self, rows: Floats) -> Nearest:
        """The nearest centres of m × d rows."""
        found = Nearest(np.full(len(rows), -1, np.int32), np.empty(len(rows)), np.empty(len(rows)))
        self._search(by_column(rows), np.arange(len(rows)), found)
        return found

    def assign(self, block: Block) -> Nearest:
        """The same for a block, from the last pass's bounds. The next pass reuses the arrays."""
        found: Nearest
        before, found = block.scratch.pop("nearest", (None, None))
        if before is None or before.shape != self.points.shape:
            found = self.nearest(block.rows)
        elif before is not self.points:
            columns, all_rows = by_column(block.rows), np.arange(len(block.rows))
            measure_own(columns, all_rows, self.columns, found.labels, found.squares)
            self._search(columns, _lower_bounds(found, before, self.points), found)
        block.scratch["nearest"] = self.points, found
        return found

    def _search(self, columns: Floats, which: Ints, found: Nearest) -> None:
        """Bring `found` up to date for the rows at these positions."""
        step = max(TABLE_CELLS // len(self.points), 64)
        for start in range(0, len(which), step):
            unsettled = which[start : start + step]
            if len(unsettled) * self.points.size >= WORTH_SCREENING:
                unsettled = self._screen(columns, unsettled, found)
            if len(unsettled):
                self._measure(columns, unsettled, found)

    def _screen(self, columns: Floats, which: Ints, found: Nearest) -> Ints:
        """Settle rows in single precision, and return the positions of those that are too close."""
        origin, unit, matrix = self._single
        table = matrix @ _pack(columns, which, origin, unit)
        index_bits = 2 ** len(table).bit_length() - 1
        best, second = _two_smallest(table.view(np.int32), index_bits)
        moved = which[best & index_bits != found.labels[which]]
        found.labels[which] = best & index_bits
        measure_own(columns, moved, self.columns, found.labels, found.squares)
        bound = np.maximum((second & ~index_bits).view(np.float32), 0, dtype=np.float64) / unit**2
        found.others[which] = np.sqrt(bound)
        return which.compress(found.squares[which] >= bound)

    def _measure(self, columns: Floats, which: Ints, found: Nearest) -> None:
        """Settle rows by their exact distances to every centre."""
        order, ordered = self._ordered
        _record_nearest(squared_distances(columns.take(which, 1), ordered), order, which, found)

    @cached_property
    def _ordered(self) -> tuple[Ints, Floats]:
        decisive = len(set(self.columns[0].tolist())) == len(self.points)
        order = np.lexsort(self.columns[:1] if decisive else self.columns[::-1])
        return order, self.points[order]

    @cached_property
    def _single(self) -> tuple[Floats, float, Singles]:
        """An origin, a unit, and [−2c, |c|², 1] less all that rounding and underflow could add."""
        few = self.points[:: len(self.points) // 16 + 1]
        origin = np.sort(few, axis=0)[len(few) // 2]  # a median, which no outlier drags away
        unit = 1 / max(float(np.abs(self.points - origin).max()), 1e-100)
        points = (self.points - origin) * unit
        keep = np.full(len(points), 1 - (len(origin) + 6) * 2.0**-22)
        matrix = np.column_stack((-2 * points, keep * np.square(points).sum(axis=1) - 1e-30, keep))
        return origin, unit, matrix.astype(np.float32)


def by_column(rows: Floats) -> Floats:
    """m × d rows as the d × m array that kernels take: a view, if they are stored by column."""
    ready = rows.flags.f_contiguous and rows.flags.writeable
    return rows.T if ready else np.array(rows.T, order="C")


@kernel
def squared_distances(columns: Floats, points: Floats) -> Floats:
    """k × m squared distances, from d × m columns and k × d points."""
    width, count = columns.shape
    squares = np.zeros((len(points), count))
    for start in range(0, count, TILE):
        for f in range(width):
            column = columns[f, start : start + TILE]
            for j in range(len(points)):
                out, at = squares[j, start:], points[j, f]
                for i in range(len(column)):
                    out[i] += (column[i] - at) * (column[i] - at)
    return squares


@kernel
def measure_own(columns: Floats, which: Ints, centres: Floats, labels: Labels, out: Floats) -> None:
    """Set `out[which]` to those rows' squared distances from their own of d × k centres."""
    for i in which:
        out[i] = 0.0
    for first in range(0, len(columns), UNROLL):
        for position in range(len(which)):
            i = np.uint64(which[position])  # unsigned: no test for a negative index
            j, square = np.uint32(labels[i]), out[i]
            for f in range(first, first + UNROLL):
                if f < len(columns):
                    square += (columns[f, i] - centres[f, j]) * (columns[f, i] - centres[f, j])
            out[i] = square


@kernel
def _lower_bounds(found: Nearest, before: Floats, now: Floats) -> Ints:
    """Lower each bound by the longest move of another centre; return the rows left unsettled."""
    labels, squares, others = found
    fastest, longest, next_longest = 0, 0.0, 0.0
    for j in range(len(now)):
        square = 0.0
        for f in range(now.shape[1]):
            square += (now[j, f] - before[j, f]) * (now[j, f] - before[j, f])
        move = np.sqrt(square) * (1 + MARGIN)
        if move > longest:
            fastest, longest, next_longest = j, move, longest
        elif move > next_longest:
            next_longest = move
    unsettled, count = np.empty(len(labels), np.int64), 0
    for i in range(len(labels)):
        bound = others[i] - (next_longest if labels[i] == fastest else longest)
        others[i] = bound
        unsettled[count] = i
        count += squares[i] >= bound * abs(bound)
    return unsettled[:count]


@kernel
def _record_nearest(table: Floats, order: Ints, which: Ints, found: Nearest) -> None:
    """Record the nearest of each column of k × m squared distances to the centres in `order`."""
    labels, squares, others = found
    for position, i in enumerate(which):
        rank, best, second = 0, np.inf, np.inf
        for j in range(len(table)):
            square = table[j, position]
            rank = j if square < best else rank
            best, second = min(square, best), min(second, max(square, best))
        labels[i], squares[i], others[i] = order[rank], best, np.sqrt(second) * (1 - MARGIN)


@kernel
def _pack(columns: Floats, which: Ints, origin: Floats, unit: float) -> Singles:
    """The chosen rows as [x, 1, |x|²] in single precision, one to a column."""
    packed = np.empty((len(columns) + 2, len(which)), np.float32)
    norms = packed[-1]
    for i in range(len(which)):
        packed[-2, i], norms[i] = 1.0, 0.0
    for f in range(len(columns)):
        column, out, at = columns[f], packed[f], origin[f]
        for i in range(len(which)):
            out[i] = (column[np.uint64(which[i])] - at) * unit
        for i in range(len(which)):
            # Clipping prevents overflow, and only brings a row nearer to every centre.
            out[i] = min(max(out[i], -CLIP), CLIP)
            norms[i] += out[i] * out[i]
    return packed


@kernel
def _two_smallest(table: NDArray[np.int32], index_bits: int) -> NDArray[np.int32]:
    """The two least of each column of k × m floats, taken as integers, which sort alike.

    A value's low `index_bits` are replaced by its row number, which only lowers the bound.
    """
    count = table.shape[1]
    found = np.empty((2, count), np.int32)
    for start in range(0, count, TILE):
        best, second = found[0, start : start + TILE], found[1, start : start + TILE]
        for i in range(len(best)):
            best[i] = second[i] = 0x7F000000
        for j in range(len(table)):
            values = table[j, start:]
            for i in range(len(best)):
                key, least = np.int32(values[i] & ~index_bits | j), best[i]
                second[i] = min(second[i], max(key, least))
                best[i] = min(key, least)
    return found
