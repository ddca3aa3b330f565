"""Top-down clustering by bisecting k-means (Steinbach, Karypis and Kumar 2000).

A cluster is cut where its principal axis parts it best, and 2-means moves that cut until it rests,
so nothing is random. A cluster's height is √(2 × its sum of squares): for two rows, their distance.
The loosest cluster is thus split first. A whole tree has m - 1 splits, most of them tiny, so the
two-centre iteration is done here, in one kernel. Time is about O(d m log m).
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import bare, step
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.links import Links
from clusterctl.core.threads import in_parallel

POWER_STEPS = 4
BINS = 64  # places along the principal axis at which a cut is tried
MAX_STEPS = 100
TOLERANCE = 1e-5  # of the gain in a step, against what the cut already explains


class _Table(NamedTuple):
    """The points, rearranged so that every cluster is a run of them."""

    points: Floats  # m × d, each about its own cluster's mean
    weights: Floats
    names: Ints  # their numbers in the index
    along: Floats  # where each lies along the normal of its cluster's cut


def divisive_links(index: Index, progress: Progress, highest: int | None = None) -> Links:
    """The splits of an index's points, as merges. Below the `highest` few they may be arbitrary."""
    count = index.count
    table = _Table(index.points.copy(), index.weights.copy(), np.arange(count), np.empty(count))
    runs, ceilings = np.array([[0, count]]), np.array([np.inf])
    cuts, heights = [np.empty(0, np.int64)], [np.empty(0)]
    while (splittable := runs[:, 1] - runs[:, 0] > 1).any():
        runs, ceilings = runs[splittable], ceilings[splittable]
        parts = in_parallel(partial(_split_runs, table), np.array_split(runs, min(len(runs), 16)))
        cut, height = map(np.concatenate, zip(*parts, strict=True))
        cuts.append(cut)
        heights.append(np.minimum(height, ceilings))  # rounding may not put a part above the whole
        runs = np.column_stack([runs[:, 0], cut, cut, runs[:, 1]]).reshape(-1, 2)
        ceilings = heights[-1].repeat(2)
        if highest and len(known := np.concatenate(heights)) >= highest:
            wanted = ceilings >= np.partition(known, -highest)[-highest]
            runs, ceilings = runs[wanted], ceilings[wanted]
        progress("splitting", math.log(sum(map(len, cuts))), math.log(count))
    rest = np.delete(np.arange(count), np.concatenate([[0], *cuts]))
    cut = np.concatenate([rest, *cuts[::-1]])
    height = np.concatenate([np.zeros(len(rest)), *heights[::-1]])
    return Links(table.names[cut - 1], table.names[cut], height).ascending()


@kernel
def _split_runs(table: _Table, runs: Ints) -> tuple[Ints, Floats]:
    """Bisect each run, and return where its second part starts, and its height."""
    cuts, heights = np.empty(len(runs), np.int64), np.empty(len(runs))
    normal, total = np.empty(table.points.shape[1]), np.empty(table.points.shape[1])
    bins = np.empty((BINS, 2))
    for run in range(len(runs)):
        start, stop = runs[run, 0], runs[run, 1]
        part = _Table(
            table.points[start:stop], table.weights[start:stop],
            table.names[start:stop], table.along[start:stop],
        )  # fmt: skip
        weight, squares = _centre(part, normal)
        heights[run], cuts[run] = math.sqrt(2 * squares), start + 1
        if stop - start > 2:
            _principal_axis(part, normal, total)
            threshold = _two_means(part, weight, _best_cut(part, weight, bins), normal, total)
            cuts[run] = start + _partition(part, threshold)
    return cuts, heights


@bare
def _centre(part: _Table, farthest: Floats) -> tuple[float, float]:
    """Subtract the mean, note the farthest point, and return the weight and the sum of squares."""
    mean, weight = farthest, 0.0
    _set(mean, mean, 0.0)
    for i in range(len(part.weights)):
        _add(mean, part.points[i], part.weights[i])
        weight += part.weights[i]
    squares, largest, outermost = 0.0, 0.0, 0
    for i in range(len(part.weights)):
        _add(part.points[i], mean, -1 / weight)
        square = _dot(part.points[i], part.points[i])
        squares += part.weights[i] * square
        if square > largest:
            largest, outermost = square, i
    _set(farthest, part.points[outermost], 1.0)
    return weight, squares


@bare
def _principal_axis(part: _Table, axis: Floats, total: Floats) -> None:
    """Turn `axis` towards the widest direction, and measure `along` it."""
    for _ in range(POWER_STEPS + 1):
        _set(total, total, 0.0)
        _set(axis, axis, 1 / _length(axis))
        for i in range(len(part.weights)):
            part.along[i] = _dot(part.points[i], axis)
            _add(total, part.points[i], part.weights[i] * part.along[i])
        _set(axis, total, 1.0)


@bare
def _best_cut(part: _Table, weight: float, bins: Floats) -> float:
    """The value of `along` that leaves the least sum of squares on its two sides (Otsu 1979)."""
    low, high, count = 0.0, 0.0, min(BINS, 4 * len(part.along))
    for place in part.along:
        low, high = min(low, place), max(high, place)
    width = (high - low) / count
    if not width > 0:
        return 0.0
    for slot in range(count):
        bins[slot, 0] = bins[slot, 1] = 0.0
    for i in range(len(part.along)):
        slot = min(int((part.along[i] - low) / width), count - 1)
        bins[slot, 0] += part.weights[i]
        bins[slot, 1] += part.weights[i] * part.along[i]
    before, moment, best, cut = 0.0, 0.0, 0.0, 0.0
    for slot in range(count - 1):
        before, moment = before + bins[slot, 0], moment + bins[slot, 1]
        explained = moment / before * moment / (weight - before)
        if explained > best:
            best, cut = explained, low + (slot + 1) * width
    return cut


@bare
def _two_means(part: _Table, weight: float, cut: float, normal: Floats, total: Floats) -> float:
    """Move the cut to midway between the means of its sides, until that gains nothing."""
    _set(total, total, 0.0)
    beyond, explained = 0.0, 0.0  # with `total`: the weight and the sum of the far side
    for i in range(len(part.weights)):
        if part.along[i] > cut:
            _add(total, part.points[i], part.weights[i])
            beyond += part.weights[i]
    for _ in range(MAX_STEPS):
        length = _length(total)  # the whole has mean 0, so both sides' means lie on this line
        previous, explained = explained, length / beyond * length / (weight - beyond)
        if not explained > previous * (1 + TOLERANCE):
            break
        _set(normal, total, 1 / length)
        old, cut = cut, (length / beyond - length / (weight - beyond)) / 2
        for i in range(len(part.weights)):
            was_beyond, part.along[i] = part.along[i] > old, _dot(part.points[i], normal)
            if was_beyond != (part.along[i] > cut):
                change = -part.weights[i] if was_beyond else part.weights[i]
                _add(total, part.points[i], change)
                beyond += change
    return cut


@bare
def _partition(part: _Table, cut: float) -> int:
    """Put the near side first, and return its length. Neither side is empty, even on underflow."""
    points, weights, names, near = part.points, part.weights, part.names, 0
    for i in range(len(weights)):
        if part.along[i] <= cut:
            for column in range(points.shape[1]):
                points[near, column], points[i, column] = points[i, column], points[near, column]
            weights[near], weights[i] = weights[i], weights[near]
            names[near], names[i] = names[i], names[near]
            near += 1
    return near if 0 < near < len(weights) else len(weights) // 2


@kernel(fast=True)
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for column in range(len(one)):
        total += one[column] * other[column]
    return total


@step
def _length(vector: Floats) -> float:
    """The norm, without squaring anything that is already a square."""
    largest, total = 0.0, 0.0
    for value in vector:
        largest = max(largest, abs(value))
    for value in vector:
        total += (value / largest) ** 2
    return largest * math.sqrt(total)


@step
def _add(total: Floats, vector: Floats, factor: float) -> None:
    for column in range(len(total)):
        total[column] += factor * vector[column]


@step
def _set(target: Floats, vector: Floats, factor: float) -> None:
    for column in range(len(target)):
        target[column] = factor * vector[column] if factor else 0.0
