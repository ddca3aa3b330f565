"""The linkages that need every distance: complete, average, weighted, centroid and median.

The upper triangle of the distance matrix is held once and updated in place by the formulas of Lance
and Williams (1967). Each row keeps a lower bound on its least distance, and is searched again only
when that bound comes up (Müllner 2011). Unlike a chain of nearest neighbours, this searches rows
only, which are contiguous, and allows inversions. Memory is 4m² bytes, and time typically O(m²).
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.hierarchy.merges import Links
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.distances import Form, distances_to_tiles
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.lanes import LANES, bare, step
from clusterctl.core.threads import in_parallel

MATRIX_LINKAGES = ("complete", "average", "weighted", "centroid", "median")
COMPLETE, AVERAGE, WEIGHTED, CENTROID, MEDIAN = range(5)
BATCH = 256  # rows filled, or merges made, between reports of progress


class _State(NamedTuple):
    """A cluster lives in the row and column of its last point."""

    cells: Floats  # the distance between i < j is at starts[i] + j; infinite once j is gone
    starts: Ints
    sizes: Floats
    bounds: Floats  # at most the least distance in each row
    nearest: Ints  # the column at which that bound was set
    living: Ints  # ascending; each merge leaves one fewer in use


def matrix_bytes(count: int) -> int:
    """The memory that the distances between so many points take."""
    return 4 * (count + LANES) * (count + 2 * LANES)


def matrix_links(index: Index, linkage: str, progress: Progress) -> Links:
    """The merges of an index's points."""
    count, rule = index.count, MATRIX_LINKAGES.index(linkage)
    state = _allocate(index)
    batches = range(0, count, BATCH)
    fill = partial(_fill, state, index.points, index.tree.tiles, index.metric.form)
    for start, _ in zip(batches, in_parallel(fill, batches), strict=True):
        progress("measuring distances", start, count)
    links = Links(np.empty(count - 1, np.int64), np.empty(count - 1, np.int64), np.empty(count - 1))
    for start in batches:
        _merge(state, rule, links, start)
        progress("merging", start, count)
    if rule < CENTROID:  # these have no inversions but those of rounding
        np.maximum.accumulate(links.height, out=links.height)
    return links


def _allocate(index: Index) -> _State:
    """Each row runs from the start of its own tile, so that whole tiles can be written."""
    rows = np.arange(index.count)
    width = len(index.tree.tiles) * LANES
    ends = np.cumsum(width - rows // LANES * LANES)
    bounds, nearest = np.empty(index.count), np.empty_like(rows)
    return _State(np.empty(ends[-1]), ends - width, index.weights.copy(), bounds, nearest, rows)


@bare
def _fill(state: _State, points: Floats, tiles: Floats, form: Form, start: int) -> None:
    stop = min(start + BATCH, len(points))
    stride = 1 + 1024 // tiles.shape[1]  # as many tiles as stay in the cache
    for first in range(start // LANES, len(tiles), stride):
        last = min(first + stride, len(tiles))
        for row in range(start, min(stop, last * LANES)):
            own = max(first, row // LANES)
            out = state.cells[state.starts[row] + own * LANES :]
            distances_to_tiles(points[row], tiles, own, last, form, out)
    for row in range(start, stop):
        _search(state, row)


@bare
def _merge(state: _State, rule: int, links: Links, start: int) -> None:
    for merge in range(start, min(start + BATCH, len(links.height))):
        gone = _least(state.bounds)
        while state.cells[state.starts[gone] + state.nearest[gone]] > state.bounds[gone]:
            _search(state, gone)
            gone = _least(state.bounds)
        kept, height = state.nearest[gone], state.bounds[gone]
        links.first[merge], links.second[merge], links.height[merge] = gone, kept, height
        _absorb(state, rule, gone, kept, len(state.living) - merge)
        state.bounds[gone] = math.inf
        _search(state, kept)


@step
def _absorb(state: _State, rule: int, gone: int, kept: int, remaining: int) -> None:
    """Make `kept` the union of itself and `gone`, which comes before it."""
    cells, starts, living = state.cells, state.starts, state.living
    total, apart = state.sizes[gone] + state.sizes[kept], state.bounds[gone]
    share = state.sizes[gone] / total if rule in (AVERAGE, CENTROID) else 0.5
    state.sizes[kept], place = total, 0
    for position in range(remaining):
        other = living[position]
        living[place] = other
        place += other != gone
        if other in (gone, kept):
            continue
        to_gone = starts[other] + gone if other < gone else starts[gone] + other
        to_kept = starts[other] + kept if other < kept else starts[kept] + other
        distance = _combine(rule, cells[to_gone], cells[to_kept], apart, share)
        cells[to_gone], cells[to_kept] = math.inf, distance
        if other < kept and distance < state.bounds[other]:
            state.bounds[other], state.nearest[other] = distance, kept


@step
def _combine(rule: int, one: float, other: float, apart: float, share: float) -> float:
    """The distance to a union, from those to its parts. The first has `share` of its weight."""
    if rule == COMPLETE:
        return max(one, other)
    if rule < CENTROID:
        return other + share * (one - other)
    square = share * one * one + (1 - share) * (other * other - share * apart * apart)
    return math.sqrt(max(square, 0.0))


@bare
def _search(state: _State, row: int) -> None:
    start, count = state.starts[row], len(state.starts)
    if row + 1 == count:
        state.bounds[row] = math.inf
    else:
        state.nearest[row] = row + 1 + _least(state.cells[start + row + 1 : start + count])
        state.bounds[row] = state.cells[start + state.nearest[row]]


@bare
def _least(values: Floats) -> int:
    """The first position of the least value. Distances sort as their bits do, which vectorises."""
    bits = values.view(np.int64)
    least, position = bits[0], 0
    for start in range(0, len(bits), 512):
        block, lowest = bits[start : start + 512], least
        for i in range(len(block)):
            lowest = min(lowest, block[i])
        if lowest < least:
            least, position = lowest, start
    while bits[position] != least:
        position += 1
    return position
