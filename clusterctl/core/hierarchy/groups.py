"""Numbering groups of rows in a way that the order of the rows cannot change."""

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.model import numbers_by_size
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.lanes import bare


def coordinates(index: Index, rows: Floats) -> Floats:
    """The values by which ties between an index's m points are broken, given a row for each."""
    # On the globe, the smallest latitude is not the smallest coordinate of a point.
    return rows if index.metric.name == "haversine" else index.points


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
