"""The means of groups of rows, in O(n d) and with no copy of the table."""

import math

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.rows import Table
from clusterctl.core.jit import kernel
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.threads import over_ranges

DIGITS = 2  # kept below the typical gap between two near means, so that the model file is short


def group_means(table: Table, rows: Ints, groups: Ints, metric: Metric) -> Floats:
    """The mean point of each group of these rows: for cosine and haversine, of unit vectors."""
    if metric.name == "haversine":
        table = metric.embed(table.astype(np.float64))
    sizes, order = np.bincount(groups), np.argsort(groups, kind="stable")
    sums, starts = np.zeros((len(sizes), table.shape[1])), np.append(0, sizes.cumsum())
    members, directions = rows.take(order), metric.name == "cosine"
    over_ranges(
        lambda a, b: _add(table, members, starts[a : b + 1], directions, sums[a:b]), len(sums), 64
    )
    return sums / sizes[:, None]


def prototypes(table: Table, rows: Ints, groups: Ints, metric: Metric) -> Floats:
    """A row in the middle of each group, to a few digits."""
    means = group_means(table, rows, groups, metric)
    first = table[rows[np.unique(groups, return_index=True)[1]]].astype(np.float64)
    if metric.name == "haversine":
        x, y, z = means.T
        means = np.degrees(np.stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], axis=1))
    if metric.name == "cosine":
        first = metric.embed(first)
        means = np.where(np.square(means).sum(axis=1, keepdims=True) > 1e-4, means, first)
    spreads = np.sqrt(np.square(first - means).mean(axis=1))
    if not (spreads > 0).any():
        return means
    decimals = DIGITS - math.floor(math.log10(np.quantile(spreads[spreads > 0], 0.1)))
    return means.round(decimals) if abs(decimals) < 16 else means


@kernel(fast=True)
def _add(table: Table, members: Ints, starts: Ints, directions: bool, sums: Floats) -> None:
    for group in range(len(sums)):
        for member in members[starts[group] : starts[group + 1]]:
            row, total, square = table[member], sums[group], 0.0
            for column in range(len(row) if directions else 0):
                square += np.float64(row[column]) ** 2
            scale = 1 / math.sqrt(square) if square else 1.0
            for column in range(len(row)):
                total[column] += row[column] * scale
