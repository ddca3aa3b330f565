"""Each query's nearest points so far, and the one kernel that improves them.

A candidate is one integer, with its squared distance in the high half and its point in the low
half. Candidates so have one order, and a list does not depend on the order of the offers.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Ints
from clusterctl.core.graph.approximate.codes import Codes
from clusterctl.core.jit.lanes import LANES, bare, each, step
from clusterctl.core.jit.prefetch import prefetch
from clusterctl.core.jit.products import GROUP, at_most, excesses
from clusterctl.core.spatial.distances import empty_tiles
from clusterctl.core.threads import over_ranges, thread_count

Words = NDArray[np.int32]

POINT = (1 << 32) - 1  # a candidate's low half
VACANT = ((1 << 31) - 1) << 32
NO_CELL = -1
LINE = 16  # words in a cache line


class Cells(NamedTuple):
    """Points in c cells of up to 32, laid out for comparison."""

    members: Words  # c × 32: each cell's points, and then -1
    tiles: Words  # c × (words + 1) × 32

    @classmethod
    def of(cls, points: Codes, members: Words) -> Self:
        """The cells with these members."""
        words = points.values.view(np.int32)
        tiles = empty_tiles(members.size, words.shape[1] + 1, np.float32).view(np.int32)
        over_ranges(
            lambda a, b: _lay_out(words, points.lengths, members[a:b], tiles[a:b]), len(tiles), 512
        )
        return cls(members, tiles)

    @classmethod
    def in_order(cls, points: Codes) -> Self:
        """Cells of consecutive points, for a search that probes them all."""
        count = len(points.lengths)
        members = np.arange(count + -count % LANES, dtype=np.int32)
        members[count:] = -1
        return cls.of(points, members.reshape(-1, LANES))


def scan(queries: Codes, rows: Ints, cells: Cells, size: int) -> Ints:
    """The `size` best candidates of each of these queries, from every cell."""
    lists, count = np.full((len(rows), size), VACANT), len(cells.members)

    def compare(start: int, stop: int) -> None:
        spans = np.tile([0, stop - start], (count, 1))
        _visit(queries, rows, cells, spans, np.arange(start, stop), lists)

    over_ranges(compare, len(rows), max(2**17 // count, 16) * GROUP if count > 1 else 16_384)
    return lists


def probe(queries: Codes, rows: Ints, cells: Cells, probes: Words, lists: Ints) -> None:
    """Offer each query the points of its row of `probes`, which may end in `NO_CELL`."""

    def compare(start: int, stop: int) -> None:
        own = probes[start:stop]
        ends = np.bincount(own.ravel() + 1, minlength=len(cells.members) + 1)[1:].cumsum()
        spans, visitors = np.stack([ends, ends], axis=1), np.empty(ends[-1], np.int64)
        _list_visitors(own, start, spans, visitors)
        _visit(queries, rows, cells, spans, visitors, lists)

    # The more queries share a visit to a cell, the better: so one range for each thread.
    over_ranges(compare, len(rows), -(-len(rows) // thread_count()))


@step
def offer(own: Ints, candidate: int) -> None:
    """Put a candidate in its place in a sorted list, unless it is there already."""
    if candidate >= own[-1]:
        return
    present = False
    for place in range(len(own)):
        present |= own[place] == candidate
    if not present:
        for place in range(len(own)):
            own[place], candidate = min(own[place], candidate), max(own[place], candidate)


def _visit(
    queries: Codes, rows: Ints, cells: Cells, spans: Ints, visitors: Ints, lists: Ints
) -> None:
    room = np.empty(GROUP, np.int64), np.empty(GROUP * LANES, np.int32)
    words = queries.values.view(np.int32)
    _compare(words, queries.lengths, rows, cells, spans, visitors, lists, *room)


@bare
def _compare(
    words: Words, lengths: Ints, rows: Ints, cells: Cells, spans: Ints, visitors: Ints,
    lists: Ints, group: Ints, results: Words,
) -> None:  # fmt: skip
    """Compare each cell with its span of `visitors`, which are places in `rows` and `lists`."""
    width = words.shape[1]
    for cell in range(len(spans)):
        members, last = cells.members[cell], spans[cell, 1]
        filled = ~at_most(members, 0, -1)
        for first in range(spans[cell, 0], last, GROUP):
            for place in range(GROUP):
                group[place] = rows[visitors[min(first + place, last - 1)]]
                coming = visitors[min(first + GROUP + place, len(visitors) - 1)]
                prefetch(lists, (coming + 1) * lists.shape[1] - 1)
                for word in range(0, width, LINE):
                    prefetch(words, rows[coming] * width + word)
            excesses(words, group, cells.tiles[cell], results)
            for place in range(min(GROUP, last - first)):
                own, length = lists[visitors[first + place]], lengths[group[place]]
                near = at_most(results, place * LANES, (own[-1] >> 32) - length)
                for lane in each(near & filled):
                    offer(own, (results[place * LANES + lane] + length) << 32 | members[lane])


@bare
def _list_visitors(probes: Words, first: int, spans: Ints, visitors: Ints) -> None:
    """Fill each cell's span from its end."""
    for query in range(len(probes) - 1, -1, -1):
        for cell in probes[query]:
            if cell != NO_CELL:
                spans[cell, 0] -= 1
                visitors[spans[cell, 0]] = first + query


@bare
def _lay_out(words: Words, lengths: Ints, members: Words, tiles: Words) -> None:
    for cell in range(len(members)):
        for lane in range(LANES):
            point = max(members[cell, lane], 0)
            for word in range(words.shape[1]):
                tiles[cell, word, lane] = words[point, word]
            tiles[cell, -1, lane] = lengths[point]
