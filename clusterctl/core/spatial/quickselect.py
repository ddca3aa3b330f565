"""Quickselect (Hoare 1961): the lowest keys first, in expected linear time. Members move too."""

import math

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import bare, step


@bare
def select_lowest(
    keys: Floats, members: Ints, start: int, stop: int, cut: int, pivot: float
) -> tuple[int, int]:
    """Put the lowest keys before `cut`. Returns the run of equal keys across it."""
    while start < cut < stop:
        edge = _partition(keys, members, start, stop, pivot)
        if edge == start:
            edge = _partition(keys, members, start, stop, math.nextafter(pivot, math.inf))
            if cut < edge:
                return start, edge
        start, stop = (start, edge) if cut <= edge else (edge, stop)
        if start < cut < stop:
            pivot = _pivot(keys, start, stop, cut)
    return cut, cut


@step
def _pivot(keys: Floats, start: int, stop: int, cut: int) -> float:
    """The cut is usually near one end, and so is the most extreme of a few scattered keys."""
    size, side = stop - start, 1.0 if cut - start < stop - cut else -1.0
    pivot, place = math.inf, start * 7919 + stop * 104729
    for _ in range(min(size // (2 * min(cut - start, stop - cut)), 16)):
        place = (place * 1664525 + 1013904223) & 0xFFFFFFFF
        pivot = min(pivot, side * keys[start + (place * size >> 32)])
    return side * pivot


@step
def _partition(keys: Floats, members: Ints, start: int, stop: int, pivot: float) -> int:
    """Put the keys below the pivot first, with no branch to mispredict."""
    edge = np.uint64(start)  # unsigned, which spares the test for a negative index
    for i in range(np.uint64(start), np.uint64(stop)):
        key, member = keys[i], members[i]
        keys[i], members[i] = keys[edge], members[edge]
        keys[edge], members[edge] = key, member
        edge += np.uint64(key < pivot)
    return np.int64(edge)  # type: ignore[return-value]
