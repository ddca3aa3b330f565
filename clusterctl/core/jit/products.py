"""Dot products of 16-bit integers, from a few rows to a tile of 32, all in registers.

Two columns travel as one 32-bit word, which most processors multiply and add in one instruction.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from clusterctl.core.jit.lanes import LANES
from clusterctl.core.jit.vectors import WORD, address, keep_rolled, mask, repeated

GROUP = 6  # rows that share each load from the tile
PIECE = 16
_SUMS = ir.VectorType(ir.IntType(32), PIECE)


@intrinsic  # type: ignore[untyped-decorator]
def excesses(_: Any, words: Any, rows: Any, tile: Any, results: Any) -> Any:
    """`excesses(words, rows, tile, results)`: |y|² − 2 x·y, for 6 rows x and 32 points y.

    `words` is n × w. The tile is (w + 1) × 32, and ends with its points' squared lengths.
    """

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        def at(argument: int, start: Any, count: int = 0) -> Any:
            kind = (words, rows, tile, results)[argument]
            return address(context, builder, kind, arguments[argument], start, count)

        def pieces(column: Any) -> list[Any]:
            starts = [builder.add(builder.mul(column, WORD(LANES)), WORD(lane)) for lane in lanes]
            return [builder.load(at(2, start, PIECE), align=4) for start in starts]

        shape = context.make_array(words)(context, builder, arguments[0]).shape
        width, lanes = builder.extract_value(shape, 1), range(0, LANES, PIECE)
        starts = [builder.mul(builder.load(at(1, WORD(row))), width) for row in range(GROUP)]
        totals = [[cgutils.alloca_once_value(builder, _SUMS(None)) for _ in lanes] for _ in starts]
        with cgutils.for_range(builder, width) as loop:
            column = pieces(loop.index)
            for start, held in zip(starts, totals, strict=True):
                word = repeated(builder, builder.load(at(0, builder.add(start, loop.index))), PIECE)
                for piece, total in zip(column, held, strict=True):
                    products = _pairwise(builder, word, piece)
                    builder.store(builder.add(builder.load(total), products), total)
            body = builder.block
        keep_rolled(body)
        for row, held in enumerate(totals):
            for lane, lengths, total in zip(lanes, pieces(width), held, strict=True):
                excess = builder.sub(lengths, builder.shl(builder.load(total), _SUMS([1] * PIECE)))
                builder.store(excess, at(3, WORD(row * LANES + lane), PIECE), align=4)

    return types.void(words, rows, tile, results), emit


@intrinsic  # type: ignore[untyped-decorator]
def at_most(_: Any, array: Any, start: Any, bound: Any) -> Any:
    """`at_most(array, start, bound)`: a bit for each of 32 integers that is within the bound."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values, first, most = arguments
        numbers = builder.load(address(context, builder, array, values, first, LANES), align=4)
        bounds = repeated(builder, most, LANES)
        return mask(builder, builder.icmp_signed("<=", numbers, bounds))

    return types.int64(array, types.int64, array.dtype), emit


def _pairwise(builder: Any, left: Any, right: Any) -> Any:
    """In each word, the product of the low halves plus that of the high halves."""
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * PIECE) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(v, halves), wide) for v in (left, right)))
    picks = [_SUMS(list(range(first, 2 * PIECE, 2))) for first in (0, 1)]
    return builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))
