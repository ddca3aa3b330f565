"""Probing cells until the recall is enough.

A point first probes the cells with the nearest centres. Then, since a neighbour's neighbour is
likely a neighbour, it probes the cells that hold most of those. The rounds are limited, so the cost
is O(n d) beyond the cells.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.approximate.candidates import (
    NO_CELL,
    POINT,
    VACANT,
    Cells,
    Words,
    offer,
    probe,
    scan,
)
from clusterctl.core.graph.approximate.cells import find_cells, nearest_cells
from clusterctl.core.graph.approximate.codes import Codes
from clusterctl.core.jit.lanes import bare
from clusterctl.core.progress import Progress
from clusterctl.core.threads import over_ranges

RECALL = 0.95
AUDITED = 240  # points whose true neighbours are found, to measure the recall
FIRST_PROBES = 12
MOST_PROBES = (24, 32, 48, 48)  # in each later round
HALVING = 10  # probes that halve the misses at first: later ones find less
VOTERS = 16  # the nearest of a longer list
BALLOT = 12  # of each voter's own nearest


class Found(NamedTuple):
    """The neighbours of n points, which are renumbered so that near ones lie together."""

    order: Ints  # n: the point that has each new number
    points: Words  # n × k, nearest first
    distances: Floats  # n × k, squared, in steps
    recall: float


def search(codes: Codes, size: int, progress: Progress) -> Found:
    """About the `size` nearest others of each point. The points are in random order."""
    numbers = np.arange(len(codes.lengths))
    members = find_cells(codes, numbers)
    filled = members >= 0
    order, homes = members[filled].astype(np.int64), filled.nonzero()[0].astype(np.int32)
    first = min(FIRST_PROBES + size // 8, len(members))
    probed = probes = nearest_cells(codes, order, codes, members, first)
    cells = Cells.of(codes, members)
    cells.members[filled] = numbers
    audited = np.linspace(0, len(order) - 1, AUDITED).astype(np.int64)
    farthest = scan(codes, order[audited], cells, size + 1)[:, -1:] | POINT

    lists = np.full((len(order), size + 1), VACANT)
    for done, most in enumerate((*MOST_PROBES, 0)):
        probe(codes, order, cells, probes, lists)
        _offer_in_return(lists)
        recalls = (lists[audited, 1:] <= farthest).mean(axis=1)
        progress("finding neighbours", min(recalls.mean(), RECALL), RECALL)
        misses = 1 - recalls.mean() + 2 * recalls.std() / np.sqrt(AUDITED)  # at worst
        if not most or misses <= 1 - RECALL:
            break
        wanted = round(HALVING * max(done, 1) * (np.log2(misses / (1 - RECALL)) + 0.5))
        probes = _most_voted(lists, homes, probed, min(wanted, most), far=done >= 2)
        probed = np.hstack([probed, probes])
    _drop_selves(lists)
    points, distances = (lists[:, 1:] & POINT).astype(np.int32), (lists[:, 1:] >> 32).astype(float)
    return Found(order, points, distances, float(recalls.mean()))


def _most_voted(lists: Ints, homes: Words, probed: Words, count: int, *, far: bool) -> Words:
    """Each point's `count` unprobed cells that hold most of its neighbours' neighbours."""
    voters = (lists[:, :VOTERS] & POINT).astype(np.int32)
    ballots = homes.take(voters[:, :BALLOT])
    if far:  # those run out, so go a step further
        ballots = np.hstack([homes.take(voters), ballots.take(voters[:, -1], 0)])
    probes = np.full((len(lists), count), NO_CELL, np.int32)

    def vote(start: int, stop: int) -> None:
        most = VOTERS * ballots.shape[1] + 1
        room = np.zeros(homes[-1] + 2, np.int32), np.empty(most, np.int32), np.empty(most, np.int32)
        _vote(voters[start:stop], ballots, probed[start:stop], *room, probes[start:stop])

    over_ranges(vote, len(lists), 8192)
    return probes


@bare
def _vote(
    voters: Words, ballots: Words, probed: Words,
    votes: Words, named: Words, histogram: Words, probes: Words,
) -> None:  # fmt: skip
    for point in range(len(voters)):
        count = 0
        for voter in voters[point]:
            for cell in ballots[np.uint32(voter)]:
                before = votes[np.uint32(cell)]
                named[np.uint32(count)], votes[np.uint32(cell)] = cell, before + 1
                count += before == 0
        for cell in probed[point]:
            votes[cell] = 0  # `NO_CELL` has a spare place at the end
        for level in range(len(histogram)):
            histogram[level] = 0
        least = 1
        for cell in named[:count]:
            histogram[votes[cell]] += 1
            least = max(least, votes[cell])
        ties, taken = probes.shape[1], 0  # cells that are wanted at the least number of votes
        while least > 1 and histogram[least] < ties:
            ties, least = ties - histogram[least], least - 1
        for cell in named[:count]:
            if votes[cell] > least or (votes[cell] == least and ties):
                probes[point, taken], taken = cell, taken + 1
                ties -= votes[cell] == least
            votes[cell] = 0


@bare
def _offer_in_return(lists: Ints) -> None:
    """Offer each point to itself and to its neighbours."""
    for point in range(len(lists)):
        offer(lists[point], point)
        for candidate in lists[point]:
            if candidate != VACANT:
                offer(lists[candidate & POINT], candidate & ~POINT | point)


@bare
def _drop_selves(lists: Ints) -> None:
    """Leave only other points after the first place, which a copy may have taken."""
    for point in range(len(lists)):
        for place in range(1, lists.shape[1]):
            if lists[point, place] == point:
                lists[point, place] = lists[point, 0]
