"""The blocked path for wide tables: a leaf against a tile, roughly, before any exact distance.

With many columns, boxes prune little and nearly every pair must be looked at. Single precision
does that four times as fast: twice the lanes, two queries for each load, and columns in runs that
stay in the cache. It only ever rules pairs out, and allows for its own rounding, so no result
depends on it.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from clusterctl.core.arrays import Floats
from clusterctl.core.jit.lanes import LANES, each, load, lowest, scratch, step
from clusterctl.core.spatial.kdtree import Tree
from clusterctl.core.spatial.vectors import address, call, keep_rolled, on_stack, repeated

RUN = 64  # columns of both tiles that fit the first cache together
PIECE = 16


@step
def sift(queries: Tree, leaf: int, tree: Tree, tile: int, bounds: Floats, asking: int) -> int:
    """Those of the asking lanes that may have a point of the tile within their squared bounds."""
    width, limits, sums = tree.tiles.shape[1], scratch(), _sums()
    for lane in each(asking):
        radius = math.sqrt(bounds[lane]) + queries.blur + tree.blur
        limit = radius * radius * (1 + (width + 8) * 2.0**-23) + 1e-30
        limits[lane] = limit if limit < 1e38 else math.inf
    for first in range(0, width, RUN):
        rest, last = asking, min(first + RUN, width)
        while rest:
            one, rest = lowest(rest), rest & rest - 1
            other, rest = lowest(rest) if rest else one, rest & rest - 1
            _add_pair(sums, queries.rough, leaf, one, other, tree.rough, tile, first, last)
        for lane in each(asking):
            if not load(sums, lane * LANES) <= limits[lane]:
                asking ^= 1 << lane
    return asking


@intrinsic  # type: ignore[untyped-decorator]
def _sums(_: Any) -> Any:
    kind = types.float32[::1]
    return kind(), lambda context, builder, *_: on_stack(context, builder, kind, LANES * LANES)


@intrinsic  # type: ignore[untyped-decorator]
def _add_pair(
    _: Any, sums: Any, queries: Any, leaf: Any, one: Any, other: Any, tiles: Any, tile: Any,
    first: Any, last: Any,
) -> Any:  # fmt: skip
    """Add two queries' squared gaps in columns `first:last` to their sums, or begin those."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        totals, asked, leaf, one, other, cells, tile, first, last = arguments
        width = builder.extract_value(context.make_array(tiles)(context, builder, cells).shape, 1)

        def at(kind: Any, array: Any, row: Any, lane: Any, count: int) -> Any:
            start = builder.add(builder.mul(row, row.type(LANES)), lane)
            return address(context, builder, kind, array, start, count)

        zeros = ir.VectorType(ir.FloatType(), PIECE)(None)
        begun = builder.icmp_signed(">", first, first.type(0))
        parts = [(q, first.type(lane)) for lane in range(0, LANES, PIECE) for q in (one, other)]
        homes = [at(sums, totals, query, lane, PIECE) for query, lane in parts]
        starts = [builder.select(begun, builder.load(home, align=4), zeros) for home in homes]
        held = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, last, start=first) as loop:
            own, theirs = (builder.add(builder.mul(n, width), loop.index) for n in (leaf, tile))
            for (query, lane), total in zip(parts, held, strict=True):
                value = builder.load(at(queries, asked, own, query, 0))
                values = builder.load(at(tiles, cells, theirs, lane, PIECE), align=4)
                gap = builder.fsub(values, repeated(builder, value, PIECE))
                name = f"llvm.fmuladd.v{PIECE}f32"
                builder.store(call(builder, name, gap, gap, builder.load(total)), total)
            body = builder.block
        keep_rolled(body)
        for home, total in zip(homes, held, strict=True):
            builder.store(builder.load(total), home, align=4)

    number = types.int64
    return types.void(sums, queries, *[number] * 3, tiles, *[number] * 3), emit
