"""The linkages that need every distance: complete, average, weighted, centroid and median.

The upper triangle of the distance matrix is held once and updated in place by the formulas of Lance
and Williams (1967). Each row keeps a lower bound on its least distance, and is searched again only
when that bound comes up (Müllner 2011). Unlike a chain of nearest neighbours, this searches rows
only, which are contiguous, and allows inversions. Memory is at most 4m² bytes, and time
typically O(m²). Ward comes here too when the table is too wide for a kd-tree to help.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.hierarchy.pairs import Clusters, measure, merge_mutual_pairs, singletons
from clusterctl.core.jit.lanes import bare, step
from clusterctl.core.jit.prefetch import AHEAD, prefetch
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.links import Links
from clusterctl.core.threads import in_parallel

MATRIX_LINKAGES = ("complete", "average", "weighted", "ward", "centroid", "median")
COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(6)
BATCH = 256  # rows filled, or merges made, between reports of progress
ROUND, CELL = 10, 250  # what a pair costs in a round besides its columns, and in the matrix
FEW = 500  # points, whose whole matrix costs less than a round does


class _State(NamedTuple):
    """A cluster lives in the row and column of its last point."""

    cells: Floats  # the distance between i < j is at starts[i] + j; infinite once j is gone
    starts: Ints
    sizes: Floats
    bounds: Floats  # at most the least distance in each row
    nearest: Ints  # the column at which that bound was set
    living: Ints  # ascending; each merge leaves one fewer in use


def matrix_bytes(count: int) -> int:
    """The most memory that the distances between so many points can take."""
    return 4 * count * (count - 1)


def matrix_links(index: Index, linkage: str, progress: Progress) -> Links:
    """The merges of an index's points."""
    rule, rounds = MATRIX_LINKAGES.index(linkage), []
    clusters = singletons(index, farthest=rule == COMPLETE)
    # Rounds go on while they save more cells of the matrix than they cost.
    cost = (ROUND + index.points.shape[1]) * index.count**2 / CELL
    saved = index.count**2 / 3 if rule < WARD and index.count > FEW else 0
    while saved > cost and len(clusters.sizes) > 1:
        progress("merging", index.count - len(clusters.sizes), index.count)
        before = len(clusters.sizes)
        clusters, links = merge_mutual_pairs(clusters, by_size=rule == AVERAGE)
        saved = before**2 - len(clusters.sizes) ** 2
        rounds.append(links)
    last = _merge_all(clusters, rule, progress)
    if rule >= CENTROID:
        return last
    return Links._make(map(np.concatenate, zip(*rounds, last, strict=True))).ascending()


def _merge_all(clusters: Clusters, rule: int, progress: Progress) -> Links:
    count = len(clusters.sizes)
    rows, cells = np.arange(count), np.empty(count * (count - 1) // 2 + 1)
    starts = np.cumsum(count - 1 - rows) - count + 1
    state = _State(cells, starts, clusters.sizes.copy(), np.empty(count), rows.copy(), rows)

    def fill(first: int) -> int:
        measure(clusters, first, cells, starts[first : first + BATCH])
        if rule == WARD and clusters.sizes.max() > 1:
            for row in range(first, min(first + BATCH, count)):
                factors = np.sqrt(2 / (1 / state.sizes[row] + 1 / state.sizes[row + 1 :]))
                cells[starts[row] + row + 1 : starts[row] + count] *= factors
        _search_rows(state, first, min(first + BATCH, count))
        return first

    for done in in_parallel(fill, range(0, count, BATCH)):
        progress("measuring distances", done, count)
    links = Links(np.empty(count - 1, np.int64), np.empty(count - 1, np.int64), np.empty(count - 1))
    for done in range(0, count, BATCH):
        progress("merging", done, count)
        _merge(state, rule, links, done)
    leaders = clusters.names[clusters.starts[:-1]]
    return Links(leaders[links.first], leaders[links.second], links.height)


@bare
def _merge(state: _State, rule: int, links: Links, start: int) -> None:
    for merge in range(start, min(start + BATCH, len(links.height))):
        gone = _least(state.bounds)
        while state.cells[state.starts[gone] + state.nearest[gone]] > state.bounds[gone]:
            _search_rows(state, gone, gone + 1)
            gone = _least(state.bounds)
        kept, height = state.nearest[gone], state.bounds[gone]
        links.first[merge], links.second[merge], links.height[merge] = gone, kept, height
        _absorb(state, rule, gone, kept, len(state.living) - merge)
        state.bounds[gone] = math.inf
        _search_rows(state, kept, kept + 1)


@step
def _absorb(state: _State, rule: int, gone: int, kept: int, remaining: int) -> None:
    """Make `kept` the union of itself and `gone`, which comes before it."""
    cells, starts, living = state.cells, state.starts, state.living
    total, apart = state.sizes[gone] + state.sizes[kept], state.bounds[gone]
    share = 0.5 if rule in (WEIGHTED, MEDIAN) else state.sizes[gone] / total
    state.sizes[kept], place = total, 0
    for position in range(remaining):
        other, coming = living[position], living[min(position + AHEAD, remaining - 1)]
        living[place] = other
        place += other != gone
        prefetch(cells, _cell(starts, coming, gone))
        prefetch(cells, _cell(starts, coming, kept))
        if other in (gone, kept):
            continue
        to_gone, to_kept = _cell(starts, other, gone), _cell(starts, other, kept)
        distance = _combine(
            rule, cells[to_gone], cells[to_kept], apart, share, state.sizes[other] / total
        )
        cells[to_gone], cells[to_kept] = math.inf, distance
        if other < kept and distance < state.bounds[other]:
            state.bounds[other], state.nearest[other] = distance, kept


@step
def _cell(starts: Ints, one: int, other: int) -> int:
    return starts[min(one, other)] + max(one, other)  # type: ignore[no-any-return]


@step
def _combine(
    rule: int, one: float, other: float, apart: float, share: float, third: float
) -> float:
    """A third cluster's distance to a union, from those to its two parts.

    The first part weighs `share` times as much as the union, and the cluster `third` times.
    """
    if rule == COMPLETE:
        return max(one, other)
    if rule < WARD:
        return other + share * (one - other)
    if rule == WARD:
        square = (share + third) * one**2 + (1 - share + third) * other**2 - third * apart**2
        return math.sqrt(max(square / (1 + third), 0.0))
    return math.sqrt(max(share * one**2 + (1 - share) * (other**2 - share * apart**2), 0.0))


@bare
def _search_rows(state: _State, first: int, last: int) -> None:
    count = len(state.starts)
    state.bounds[count - 1] = math.inf
    for row in range(first, min(last, count - 1)):
        start = state.starts[row]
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
