"""Between rows, points and groups of them, in ways that the order of the rows cannot change."""

import numpy as np

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.jit.lanes import bare
from clusterctl.core.model import numbers_by_size
from clusterctl.core.spatial.index import Index


def coordinates(index: Index) -> Floats:
    """What breaks ties between an index's points."""
    # Which of several rows in one direction comes first must not matter.
    return index.points if index.metric.name == "cosine" else index.rows


def smallest_rows(rows: Floats, groups: Ints, count: int) -> Floats:
    """The row of each group that sorts first; infinite if it has none. Group -1 is left out."""
    smallest = np.full((count, rows.shape[1]), np.inf)
    _lower(np.ascontiguousarray(rows), groups, smallest)
    return smallest


def number_groups(index: Index, groups: Ints) -> Ints:
    """The points' groups, numbered from 0: the heaviest first, and ties by their smallest rows."""
    sizes = np.bincount(groups + 1, index.weights)
    present = np.flatnonzero(sizes[1:])
    numbers = np.full(len(sizes), NOISE)  # noise reads the last entry
    numbers[present] = np.arange(len(present))
    smallest = smallest_rows(coordinates(index), numbers.take(groups), len(present))
    numbers[present] = numbers_by_size(sizes[present + 1], smallest)
    return numbers.take(groups)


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
