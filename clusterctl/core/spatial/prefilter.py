"""The blocked path for wide tables: a leaf against a tile, roughly, before any exact distance.

With many columns, boxes prune little and nearly every pair must be looked at. Single precision
does that four times as fast: twice the lanes, two queries for each load, and columns in runs that
stay in the cache. It only ever rules pairs out, and allows for its own rounding, so no result
depends on it.
"""

import math

from clusterctl.core.arrays import Floats
from clusterctl.core.jit.lanes import LANES, each, load, lowest, scratch, step
from clusterctl.core.jit.squares import add_single_squares, single_sums
from clusterctl.core.spatial.kdtree import Tree

RUN = 64  # columns of both tiles that fit the first cache together


@step
def prefilter(queries: Tree, leaf: int, tree: Tree, tile: int, bounds: Floats, active: int) -> int:
    """Those of the active lanes that may have a point of the tile within their squared bounds."""
    width, limits, sums = tree.tiles.shape[1], scratch(), single_sums()
    for lane in each(active):
        radius = math.sqrt(bounds[lane]) + queries.rounding + tree.rounding
        limit = radius * radius * (1 + (width + 8) * 2.0**-23) + 1e-30
        limits[lane] = limit if limit < 1e38 else math.inf
    for first in range(0, width, RUN):
        rest, last = active, min(first + RUN, width)
        while rest:
            one, rest = lowest(rest), rest & rest - 1
            other, rest = lowest(rest) if rest else one, rest & rest - 1
            add_single_squares(
                sums, queries.singles, leaf, one, other, tree.singles, tile, first, last
            )
        for lane in each(active):
            if not load(sums, lane * LANES) <= limits[lane]:
                active ^= 1 << lane
    return active
