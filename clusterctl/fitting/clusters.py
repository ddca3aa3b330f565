"""One row for each cluster: its size, centre, radius and span of time. It takes three passes."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from clusterctl.core.arrays import NOISE, Columns, Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.outlines import Ring, outline
from clusterctl.core.spatial.distances import Metric
from clusterctl.fitting.result import Result
from clusterctl.settings.metric import Measured

Members = Callable[[Block], tuple[Floats, Floats, Ints]]  # rows, weights, places among the clusters


def cluster_table(result: Result) -> Columns:
    """The columns that --clusters writes. Noise has no row."""
    training, clusters, names = result.training, result.clusters, result.cluster_names
    members, count = _members(result), len(clusters)

    def totals(block: Block) -> list[Any]:
        _, weights, places = members(block)
        return [np.bincount(places, each, count) for each in (None, weights)]

    sizes, weights = training.dataset.blocks.total(totals)
    table: Columns = {"cluster": clusters}
    if names:
        table["cluster_name"] = np.array(list(map(names.get, clusters.tolist())), object)
    table |= {"size": sizes} | ({"weight": weights} if training.options.weighting.weights else {})
    return table | _extents(result, members) | _times(result, members)


def _extents(result: Result, members: Members) -> Columns:
    """The weighted means, and the distance from each to its furthest row in the fit's metric."""
    training, settings, count = result.training, result.settings, len(result.clusters)
    features, geographic = training.features, training.needs.geographic
    metric = Metric("haversine" if geographic else "euclidean")
    if isinstance(settings, Measured):
        metric = Metric(settings.metric, settings.p)
    if metric.name == "precomputed":
        return {}
    timed = bool(training.needs.time)  # then the last feature is the time
    scaling, measured = training.scaling, features.width - len(features.levels) - timed

    def points(rows: Floats) -> Floats:
        """The rows where the fit measured them. Codes of categories have no distance."""
        return metric.embed(scaling.apply(rows)[:, :measured])

    def sums(block: Block) -> list[Any]:
        rows, weights, places = members(block)
        spaces = features.indicated(rows), points(rows)
        return [_sums(each, weights, places, count) for each in spaces]

    moments = training.dataset.blocks.total(sums)
    with np.errstate(invalid="ignore"):  # a cluster may have no rows
        means, centers = (total / weight for total, weight in moments)
        if not metric.by_column:  # the points are directions
            centers /= np.linalg.norm(centers, axis=1, keepdims=True)

    def reach(block: Block) -> Floats:
        rows, _, places = members(block)
        gaps = np.nan_to_num(points(rows) - centers[places])
        return _extremes(np.fmax, np.linalg.norm(gaps, metric.form.power, axis=1), places, count)

    radii = reduce(np.fmax, training.dataset.blocks.each(reach))
    if geographic:
        x, y, z = centers.T
        means[:, :2] = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T
    decoded = list(features.one_hot.decode(means).items())
    table = {f"center_{name}": cells for name, cells in decoded[: -timed or None]}
    radii = radii if metric.by_column else metric.restore(radii**2)
    return table | {"radius_km" if geographic else "radius": radii}


def cluster_outlines(result: Result) -> list[list[Ring]]:
    """The rings around each cluster of latitudes and longitudes."""
    rows, _, places = _members(result)(result.training.dataset.blocks.gather())
    ends = np.cumsum(np.bincount(places, minlength=len(result.clusters)))
    each = np.split(rows[np.argsort(places, kind="stable")], ends)[:-1]
    return [outline(own[:, 0], own[:, 1]) if len(own) else [] for own in each]


def _members(result: Result) -> Members:
    """It may run on a worker, so it holds the model or the labels, and not the result."""
    clusters, known = result.clusters, isinstance(result.columns, dict)
    source = result.model if result.model and not known else result.usable_labels

    def members(block: Block) -> tuple[Floats, Floats, Ints]:
        span = slice(block.start, block.start + len(block.rows))
        labels = source[span] if isinstance(source, np.ndarray) else source.predict(block.rows)
        inside = labels != NOISE
        return block.rows[inside], block.weights[inside], np.searchsorted(clusters, labels[inside])

    return members


def _sums(values: Floats, weights: Floats, places: Ints, count: int) -> Floats:
    """2 × k × d: each cluster's weighted sums, and the weights of the cells that are not gaps."""
    sums = np.zeros((2, count, values.shape[1]))
    for total, cells in zip(sums, (np.nan_to_num(values), ~np.isnan(values)), strict=True):
        np.add.at(total, places, cells * weights[:, None])
    return sums


def _extremes(pick: np.ufunc, values: Floats, places: Ints, count: int) -> Floats:
    found = np.full(count, np.nan)
    pick.at(found, places, values)
    return found


def _times(result: Result, members: Members) -> Columns:
    """Each cluster's first and last time: in ISO 8601 and UTC, unless they are plain numbers."""
    if not result.training.needs.time:
        return {}
    rows, _, places = members(result.training.dataset.blocks.gather())
    values = rows[:, -1] if result.times is None else result.times[result.usable_labels != NOISE]
    first, last = (_extremes(f, values, places, len(result.clusters)) for f in (np.fmin, np.fmax))
    if result.times is not None:
        times = np.rint(np.array([first, last]) * 1000).astype("datetime64[ms]")
        unit: Any = "s" if (times == times.astype("datetime64[s]")).all() else "ms"
        first, last = np.datetime_as_string(times, unit, "UTC")
    return {"first_time": first, "last_time": last}
