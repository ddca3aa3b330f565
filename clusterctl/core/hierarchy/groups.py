"""Between rows, points and groups of them, in ways that the order of the rows cannot change."""

from collections.abc import Iterable, Sequence
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import bare
from clusterctl.core.model import numbers_by_size
from clusterctl.core.spatial.index import Index
from clusterctl.core.threads import in_parallel

MANY = 100_000


def gathered(arrays: Sequence[NDArray[Any]], positions: Ints) -> Iterable[NDArray[Any]]:
    """Each array at the same positions. Random reads are slow, so many share the threads."""
    apply = in_parallel if len(positions) > MANY else map
    return apply(methodcaller("take", positions), arrays)


def point_rows(index: Index, rows: Floats) -> Floats:
    """A row for each of an index's points. Most metrics keep the rows as they are."""
    return rows[index.first] if index.metric.name in ("cosine", "haversine") else index.points


def coordinates(index: Index, rows: Floats) -> Floats:
    """What breaks ties between an index's points, given their `point_rows`."""
    # Which of several rows in one direction comes first must not matter.
    return index.points if index.metric.name == "cosine" else rows


def smallest_rows(rows: Floats, groups: Ints, count: int) -> Floats:
    """The row of each group that sorts first; infinite if it has none. Group -1 is left out."""
    smallest = np.full((count, rows.shape[1]), np.inf)
    _lower(np.ascontiguousarray(rows), groups, smallest)
    return smallest


def number_groups(rows: Floats, weights: Floats, groups: Ints, count: int) -> Ints:
    """Each group's number: the heaviest first, and ties by their smallest rows."""
    sizes = np.bincount(groups + 1, weights, count + 1)[1:]
    return numbers_by_size(sizes, smallest_rows(rows, groups, count))


@bare
def _lower(rows: Floats, groups: Ints, smallest: Floats) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        group, column = groups[row], 0
        if group < 0:
            continue
        while column < width - 1 and rows[row, column] == smallest[group, column]:
            column += 1
        if rows[row, column] < smallest[group, column]:
            for later in range(column, width):
                smallest[group, later] = rows[row, later]
