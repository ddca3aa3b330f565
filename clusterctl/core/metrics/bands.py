"""The distances between a band of one cluster's rows and all rows from there on, summed both ways.

Narrow rows are measured directly. Wide ones take their squared distances from a matrix product,
and only pairs so close that it would cancel are measured directly.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES
from clusterctl.core.metrics.groups import Groups
from clusterctl.core.spatial.distances import Form, Metric, as_tiles, distances_to_tiles

WIDE = 128  # columns, from which a product is quicker
CACHED_CELLS = 3072  # of the tiles that a band is measured against at a time
CHUNK = 1024  # rows in one product
CANCELLING = 1e-4  # a squared distance, as a share of the squared norms


class Band(NamedTuple):
    """Consecutive rows of one cluster."""

    cluster: int
    start: int
    stop: int


class Sums(NamedTuple):
    """Weighted distances from a band of m rows, and the n weights and k + 1 edges behind them."""

    by_cluster: Floats  # m × k
    by_row: Floats  # n: from each row to the band
    weights: Floats
    edges: Ints

    @classmethod
    def blank(cls, groups: Groups, band: Band) -> "Sums":
        """Sums of nothing yet."""
        by_cluster = np.zeros((band.stop - band.start, len(groups.names)))
        return cls(by_cluster, np.zeros(len(groups.rows)), groups.weights, groups.edges)


def band_measure(groups: Groups, metric: Metric) -> Callable[[Band], Sums]:
    """The function that gives a band's sums."""
    points = metric.embed(groups.rows)
    if metric.form.power == 2 and points.shape[1] >= WIDE:
        centred = points - points.mean(axis=0)
        norms = np.einsum("ij,ij->i", centred, centred)
        return partial(_by_products, groups, metric, points, centred, norms)
    tiles = as_tiles(points)
    return lambda band: _by_tiles(points, tiles, metric.form, band, Sums.blank(groups, band))


def _by_products(
    groups: Groups, metric: Metric, points: Floats, centred: Floats, norms: Floats, band: Band
) -> Sums:
    sums = Sums.blank(groups, band)
    for base in range(band.start, len(points), CHUNK):
        table = centred[band.start : band.stop] @ centred[base : base + CHUNK].T
        _to_squares(table, points, norms, band.start, base)
        _add_table(metric.restore(table), base, band, sums)
    return sums


@kernel(fast=True)
def _to_squares(table: Floats, points: Floats, norms: Floats, start: int, base: int) -> None:
    """Turn the products of rows from `start` with rows from `base` into squared distances."""
    for row in range(len(table)):
        for other in range(table.shape[1]):
            a, b = start + row, base + other
            square = norms[a] + norms[b] - 2 * table[row, other]
            if square <= CANCELLING * (norms[a] + norms[b]):
                square = 0.0
                for f in range(points.shape[1]):
                    square += (points[a, f] - points[b, f]) * (points[a, f] - points[b, f])
            table[row, other] = square


@kernel(fast=True)
def _add_table(table: Floats, base: int, band: Band, sums: Sums) -> None:
    cluster = _cluster_at(sums.edges, base, band.cluster)
    for row in range(band.start, band.stop):
        _add_to_sums(table[row - band.start], base, base + table.shape[1], row, cluster, band, sums)


@kernel(fast=True)
def _by_tiles(points: Floats, tiles: Floats, form: Form, band: Band, sums: Sums) -> Sums:
    stride, cluster = max(CACHED_CELLS // (LANES * points.shape[1]), 1), band.cluster
    distances = np.empty(stride * LANES)
    for first in range(band.start // LANES, len(tiles), stride):
        last = min(first + stride, len(tiles))
        base, end = first * LANES, min(last * LANES, len(points))
        cluster = _cluster_at(sums.edges, base, cluster)
        for row in range(band.start, band.stop):
            distances_to_tiles(points[row], tiles, first, last, form, distances)
            _add_to_sums(distances, base, end, row, cluster, band, sums)
    return sums


@kernel(inline=True)
def _cluster_at(edges: Ints, row: int, cluster: int) -> int:
    """The row's cluster, or `cluster` if that is later."""
    while edges[cluster + 1] <= row:
        cluster += 1
    return cluster


@kernel(inline=True)
def _add_to_sums(
    distances: Floats, base: int, end: int, row: int, cluster: int, band: Band, sums: Sums
) -> None:
    """Add a row's distances to rows `base:end`, from `cluster` and the band onwards."""
    low, weight = max(base, band.start), sums.weights[row]
    while low < end:
        high, total = min(sums.edges[cluster + 1], end), 0.0
        for i in range(low, high):  # indices are unsigned, so that it vectorises
            total += sums.weights[np.uint64(i)] * distances[np.uint64(i - base)]
        for i in range(low, high):
            sums.by_row[np.uint64(i)] += weight * distances[np.uint64(i - base)]
        sums.by_cluster[row - band.start, cluster] += total
        low, cluster = high, cluster + 1
