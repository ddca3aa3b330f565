"""The innermost loop of every Euclidean search: squared gaps, added up over a tile's columns.

It could be written with the operators of `Lanes`. But each would finish for all 32 lanes before the
next began, and the compiler would unroll the loop, and either needs more registers than AVX2 has.
Eight lanes at a time, in a loop that stays rolled, is twice as fast.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from clusterctl.core.jit.lanes import LANES, LANES_TYPE
from clusterctl.core.jit.vectors import (
    address,
    call,
    keep_rolled,
    maximum,
    minimum,
    on_stack,
    part,
    repeated,
)

PIECE, SINGLES = 8, 16  # lanes taken at a time, in double and in single precision


@intrinsic  # type: ignore[untyped-decorator]
def add_squares(
    _: Any,
    total: Any,
    tiles: Any,
    tile: Any,
    first: Any,
    last: Any,
    low: Any,
    high: Any,
    fused: Any,
) -> Any:
    """Add a tile's squared gaps in columns `first:last` to a total.

    The gaps are to the box `low..high`, or to the point `low` if `high` is None. `fused` allows one
    rounding in place of two, where the processor has that instruction.
    """

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        total, cells, tile, first, last, lows, highs, fused = arguments

        def corner(kind: Any, values: Any, column: Any) -> Any:
            array = context.make_array(kind)(context, builder, values)
            entry = cgutils.get_item_pointer(context, builder, kind, array, [column])
            return repeated(builder, builder.load(entry), PIECE)

        width = builder.extract_value(context.make_array(tiles)(context, builder, cells).shape, 1)
        sums = [
            cgutils.alloca_once_value(builder, part(builder, lane, PIECE, total))
            for lane in range(0, LANES, PIECE)
        ]
        with cgutils.for_range(builder, last, start=first) as loop:
            start = builder.mul(
                builder.add(builder.mul(tile, width), loop.index), width.type(LANES)
            )
            for piece, held in enumerate(sums):
                place = builder.add(start, start.type(piece * PIECE))
                value = builder.load(address(context, builder, tiles, cells, place, PIECE), align=1)
                nearest = corner(low, lows, loop.index)
                if high != types.none:
                    nearest = maximum(builder, value, nearest)
                    nearest = minimum(builder, nearest, corner(high, highs, loop.index))
                gap = builder.fsub(value, nearest)
                builder.store(_plus_square(builder, builder.load(held), gap, fused), held)
            body = builder.block
        keep_rolled(body)
        return _joined(builder, [builder.load(held) for held in sums])

    numbers = [types.int64] * 3
    return LANES_TYPE(total, tiles, *numbers, low, high, types.boolean), emit


@intrinsic  # type: ignore[untyped-decorator]
def single_sums(_: Any) -> Any:
    """`single_sums()`: room on the stack for 32 × 32 sums in single precision."""
    kind = types.float32[::1]
    return kind(), lambda context, builder, *_: on_stack(context, builder, kind, LANES * LANES)


@intrinsic  # type: ignore[untyped-decorator]
def add_single_squares(
    _: Any, sums: Any, queries: Any, leaf: Any, one: Any, other: Any, tiles: Any, tile: Any,
    first: Any, last: Any,
) -> Any:  # fmt: skip
    """The same in single precision, for two queries of a leaf. Column 0 begins their sums."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        totals, asked, leaf, one, other, cells, tile, first, last = arguments
        width = builder.extract_value(context.make_array(tiles)(context, builder, cells).shape, 1)

        def at(kind: Any, array: Any, row: Any, lane: Any, count: int) -> Any:
            start = builder.add(builder.mul(row, row.type(LANES)), lane)
            return address(context, builder, kind, array, start, count)

        zeros = ir.VectorType(ir.FloatType(), SINGLES)(None)
        begun = builder.icmp_signed(">", first, first.type(0))
        parts = [(q, first.type(lane)) for lane in range(0, LANES, SINGLES) for q in (one, other)]
        homes = [at(sums, totals, query, lane, SINGLES) for query, lane in parts]
        starts = [builder.select(begun, builder.load(home, align=4), zeros) for home in homes]
        held = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, last, start=first) as loop:
            own, theirs = (builder.add(builder.mul(n, width), loop.index) for n in (leaf, tile))
            for (query, lane), total in zip(parts, held, strict=True):
                value = builder.load(at(queries, asked, own, query, 0))
                values = builder.load(at(tiles, cells, theirs, lane, SINGLES), align=4)
                gap = builder.fsub(values, repeated(builder, value, SINGLES))
                name = f"llvm.fmuladd.v{SINGLES}f32"
                builder.store(call(builder, name, gap, gap, builder.load(total)), total)
            body = builder.block
        keep_rolled(body)
        for home, total in zip(homes, held, strict=True):
            builder.store(builder.load(total), home, align=4)

    number = types.int64
    return types.void(sums, queries, *[number] * 3, tiles, *[number] * 3), emit


def _plus_square(builder: Any, total: Any, gap: Any, fused: Any) -> Any:
    apart = builder.fadd(total, builder.fmul(gap, gap))
    return builder.select(fused, call(builder, f"llvm.fmuladd.v{PIECE}f64", gap, gap, total), apart)


def _joined(builder: Any, pieces: list[Any]) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    half = len(pieces) // 2
    halves = _joined(builder, pieces[:half]), _joined(builder, pieces[half:])
    return part(builder, 0, len(pieces) * PIECE, *halves)
