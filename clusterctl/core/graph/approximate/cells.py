"""Cells of nearby points, by k-means within k-means, and the cells near a query: O(n d log n).

The cells need only be compact, so each split takes a few of Lloyd's steps on a sample.
"""

import numpy as np

from clusterctl.core.arrays import Bools, Ints
from clusterctl.core.graph.approximate.candidates import POINT, VACANT, Cells, Words, probe, scan
from clusterctl.core.graph.approximate.codes import Codes
from clusterctl.core.jit.lanes import LANES, bare
from clusterctl.core.threads import in_parallel

FILL = 28  # points in a typical cell
SAMPLE = 32  # points for each centre
STEPS = 2
CHOICES = 4  # of cells, for a point that finds its nearest full
FEW = 256  # centres, which a query scans in full
BEAM = 4  # cells of centres that it probes otherwise


def find_cells(points: Codes, rows: Ints) -> Words:
    """The members of cells for these rows. The first rows are the sample, so shuffle them."""
    if len(rows) <= LANES:
        return np.append(rows, np.full(LANES - len(rows), -1)).astype(np.int32)[None]
    count = -(-len(rows) // FILL)
    if count <= LANES:
        choices = _choices(points, rows, count, CHOICES)
        members, left = np.full((count, LANES), -1, np.int32), np.ones(len(rows), bool)
        _seat(rows, choices, np.argsort(choices[:, 0], kind="stable"), members, left)
        members = members[members[:, 0] >= 0]
        return np.vstack([members, find_cells(points, rows[left])]) if left.any() else members
    nearest = _choices(points, rows, min(2 * count // LANES, LANES), 1)[:, 0] & POINT
    sizes = np.bincount(nearest)
    # Halving bounds the depth where nearly all points are alike.
    ends = [len(rows) // 2] if sizes.max() > 0.9 * len(rows) else sizes.cumsum()[:-1]
    parts = filter(len, np.split(rows[np.argsort(nearest, kind="stable")], ends))
    return np.vstack(list(in_parallel(lambda part: find_cells(points, part), parts)))


def nearest_cells(queries: Codes, rows: Ints, points: Codes, members: Words, count: int) -> Words:
    """About the `count` cells whose centres are nearest to each of these queries."""
    filled = members >= 0
    centres = points.means(members[filled].astype(np.int64), filled.nonzero()[0].copy())
    if len(members) <= FEW:
        lists = scan(queries, rows, Cells.in_order(centres), count)
    else:
        above = find_cells(centres, np.random.default_rng(0).permutation(len(members)))
        probes = nearest_cells(queries, rows, centres, above, BEAM)
        lists = np.full((len(rows), count), VACANT)
        probe(queries, rows, Cells.of(centres, above), probes, lists)
    return (lists & POINT).astype(np.int32)


def _choices(points: Codes, rows: Ints, count: int, size: int) -> Ints:
    """Each row's `size` nearest among about `count` centres, as candidates."""
    centres, sample = points.take(rows[:count]), rows[: count * SAMPLE]
    for _ in range(STEPS):
        nearest = scan(points, sample, Cells.in_order(centres), 1)[:, 0] & POINT
        centres = points.means(sample, nearest)
    return scan(points, rows, Cells.in_order(centres), min(size, len(centres.lengths)))


@bare
def _seat(rows: Ints, choices: Ints, order: Ints, members: Words, left: Bools) -> None:
    """Give each row, in order, a place in its best cell that has one."""
    for choice in range(choices.shape[1]):
        for place in order:
            cell = members[choices[place, choice] & POINT]
            if left[place] and cell[-1] < 0:
                lane = 0
                while cell[lane] >= 0:
                    lane += 1
                cell[lane], left[place] = rows[place], False
