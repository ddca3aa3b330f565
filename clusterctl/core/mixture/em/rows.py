"""Rows as the kernels take them: numbers by column, categories as levels, like gaps together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.errors import DataError

Positions = NDArray[np.uint32]  # unsigned, so that indexing needs no test for a negative


class Gaps(NamedTuple):
    """Which numbers each row lacks."""

    patterns: Ints  # n indices into `columns`
    columns: Positions  # for each pattern: how many columns it lacks, then which


class Rows(NamedTuple):
    """n rows of d numbers and m categories."""

    columns: Floats  # d × n
    levels: Positions  # n × m, among the levels of all categories; a gap is one past the last
    weights: Floats  # n
    gaps: Gaps | None  # without any, their kernels are not even compiled


def by_pattern(rows: Floats, weights: Floats, edges: Ints) -> tuple[Rows, Ints | slice]:
    """Rows whose last columns are the codes of categories, and the order that they were put in."""
    d = rows.shape[1] - len(edges) + 1
    columns = np.require(rows[:, :d].T, requirements=["C", "W"])
    weights, levels = np.require(weights, requirements=["C", "W"]), levels_of(rows[:, d:], edges)
    missing = np.isnan(columns)
    if not missing.any():
        return Rows(columns, levels, weights, None), slice(None)
    keys = np.packbits(missing, axis=0)
    order = np.lexsort(keys[::-1])
    keys = keys[:, order]
    opens = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0))
    lacks = missing.T[order[opens]]
    counts = lacks.sum(axis=1)
    which = np.argsort(~lacks, axis=1, kind="stable")[:, : counts.max()]
    lacked = np.ascontiguousarray(np.column_stack((counts, which)), np.uint32)
    gaps = Gaps(np.cumsum(opens) - 1, lacked)
    return Rows(columns.take(order, axis=1), levels[order], weights[order], gaps), order


def levels_of(codes: Floats, edges: Ints) -> Positions:
    """n × m codes as positions among all levels. Category c has those from `edges[c]` on."""
    if ((codes < 0) | (codes >= np.diff(edges)) | (codes > np.floor(codes))).any():
        raise DataError("a category's codes must be whole numbers, from 0 to one under its levels")
    return np.ascontiguousarray(np.fmin(codes + edges[:-1], edges[-1]), np.uint32)


def indicators(codes: Floats, edges: Ints) -> Floats:
    """n × m codes as a 0/1 column for each level. A gap has none of its category's."""
    ones = np.zeros((len(codes), edges[-1] + 1))
    np.put_along_axis(ones, levels_of(codes, edges), 1.0, axis=1)
    return ones[:, :-1]
