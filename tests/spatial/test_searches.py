"""The engine against brute force, on tables with ties, duplicates, heavy tails and many columns."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from clusterctl.core import threads
from clusterctl.core.spatial.distances import EARTH_RADIUS, Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.nearest import nearest
from clusterctl.core.spatial.neighbours import core_distances
from clusterctl.core.spatial.spanning import spanning_tree
from clusterctl.errors import DataError

EUCLIDEAN = Metric()
METRICS = [
    EUCLIDEAN,
    Metric("manhattan"),
    Metric("chebyshev"),
    Metric("minkowski", 3.0),
    Metric("cosine"),
    Metric("haversine"),
]
each_metric = pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)


def table(seed, metric=EUCLIDEAN):
    rng = np.random.default_rng(seed)
    width = 2 if metric.name == "haversine" else rng.choice([1, 2, 3, 7, 40])
    shape = rng.choice([1, 2, 31, 32, 33, 200, 500]), width
    rows = [
        rng.normal(size=shape) + 8 * rng.integers(3, size=(shape[0], 1)),
        rng.integers(1, 7, size=shape).astype(float),
        rng.lognormal(0, 3, size=shape),
        (rng.random(shape) < 0.1) + 1.0,
    ][seed % 4]
    return rows % 90 if metric.name == "haversine" else rows


def weights_for(seed, count):
    rng = np.random.default_rng(seed)
    return [np.ones(count), rng.integers(1, 5, count) / 1, rng.integers(1, 40, count) / 32][
        seed % 3
    ]


def brute_core(distances, weights, min_samples):
    order = np.argsort(distances, axis=1)
    places = (np.cumsum(weights[order], axis=1) < min_samples).sum(axis=1)
    return np.sort(distances, axis=1)[np.arange(len(order)), places.clip(max=len(weights) - 1)]


def prim(reach):
    best, left, lengths = reach[0].copy(), np.arange(len(reach)) > 0, []
    while left.any():
        point = np.flatnonzero(left)[best[left].argmin()]
        lengths.append(best[point])
        best, left[point] = np.minimum(best, reach[point]), False
    return np.sort(lengths)


@each_metric
def test_distances_equal_the_oracles(metric):
    rows = np.random.default_rng(0).uniform(-90, 90, (70, 2 if metric.name == "haversine" else 5))
    if metric.name == "haversine":
        expected = EARTH_RADIUS * haversine_distances(np.radians(rows))
    else:
        name = metric.name.replace("manhattan", "cityblock")
        expected = cdist(rows, rows, name, **({"p": metric.p} if metric.p else {}))
    np.testing.assert_allclose(metric.between(rows, rows), expected, rtol=1e-10, atol=1e-14)
    assert metric.restore(np.array(metric.reduce(1.25))) == pytest.approx(1.25, rel=1e-12)


def test_one_place_on_the_globe_is_one_point():
    rows = np.array([[90, 0], [90, 77], [10, -180], [10, 180], [5, -20], [5, 340]], dtype=float)
    assert Index.of(rows, Metric("haversine")).count == 3


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        (Metric("cosine"), [[1, 2], [0, 0]], "row of zeros"),
        (Metric("haversine"), [[120, 30]], "latitude 120"),
        (Metric("haversine"), [[1, 2, 3]], "two columns"),
        (Metric("minkowski", 9.0), [[1e40, 0], [0, 0]], "out of range"),
    ],
)
def test_rows_that_a_metric_cannot_measure_are_refused(metric, rows, message):
    with pytest.raises(DataError, match=message):
        Index.of(np.array(rows, dtype=float), metric)


@pytest.mark.parametrize("seed", range(24))
def test_an_index_holds_the_distinct_rows_in_an_order_of_its_own(seed):
    rows = table(seed)
    weights = np.random.default_rng(seed).random(len(rows))
    shuffle = np.random.default_rng(seed).permutation(len(rows))
    index = Index.of(rows, EUCLIDEAN, weights)
    shuffled = Index.of(rows[shuffle], EUCLIDEAN, weights[shuffle])
    assert index.count == len(np.unique(rows, axis=0))
    np.testing.assert_array_equal(index.points[index.inverse], rows)
    np.testing.assert_array_equal(rows[index.first], index.points)
    np.testing.assert_array_equal(shuffled.points, index.points)
    np.testing.assert_array_equal(shuffled.weights, index.weights)


def test_zero_has_no_sign():
    assert Index.of(np.array([[0.0], [-0.0]]), EUCLIDEAN).count == 1


def test_min_samples_counts_the_row_itself():
    index = Index.of(np.array([[0.0], [1], [3], [7]]), EUCLIDEAN)
    assert core_distances(index, 2)[index.inverse].tolist() == [1, 1, 2, 4]


def test_ten_tenths_make_one():
    index = Index.of(np.arange(20.0)[:, None], EUCLIDEAN, np.full(20, 0.1))
    assert core_distances(index, 1)[index.inverse[0]] == 9


@each_metric
def test_core_distances_match_the_definition(metric):
    for seed in range(24):
        rows, need = table(seed, metric), [1, 2, 5, 17, 70][seed % 5]
        weights, queries = weights_for(seed, len(rows)), rows[::3] * 0.5
        index = Index.of(rows, metric, weights)
        np.testing.assert_array_equal(
            core_distances(index, need)[index.inverse],
            brute_core(metric.between(rows, rows), weights, need),
        )
        np.testing.assert_array_equal(
            core_distances(index, need, queries),
            brute_core(metric.between(queries, rows), weights, need),
        )


@each_metric
def test_the_spanning_tree_is_minimal(metric):
    for seed in range(36):
        rows, need = table(seed, metric), [0, 2, 5, 17, 70][seed % 5]
        index = Index.of(rows, metric, weights_for(seed, len(rows)))
        tree, found = spanning_tree(index, need)
        distances = metric.between(rows[index.first], rows[index.first])
        core = brute_core(distances, index.weights, need)
        reach = np.maximum(distances, np.maximum.outer(core, core))
        np.testing.assert_array_equal(found, core)
        np.testing.assert_array_equal(tree.height, reach[tree.first, tree.second])
        np.testing.assert_array_equal(np.sort(tree.height), prim(reach))
        edges = np.full_like(reach, np.inf)
        edges[tree.first, tree.second] = edges[tree.second, tree.first] = 1
        assert np.isfinite(prim(edges)).all()


@pytest.mark.parametrize("min_samples", [0, 6])
def test_threads_do_not_change_a_tree_full_of_ties(min_samples, monkeypatch):
    rows = np.random.default_rng(0).integers(45, size=(40_000, 3)).astype(float)
    trees = []
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "_threads", count)
        trees.append(spanning_tree(Index.of(rows, EUCLIDEAN), min_samples))
    np.testing.assert_equal(trees[1], trees[0])
    np.testing.assert_equal(trees[2], trees[0])


@pytest.mark.parametrize("metric", METRICS[:3], ids=lambda metric: metric.name)
def test_the_nearest_of_equally_near_points_has_the_smallest_coordinates(metric):
    for seed in range(24):
        rows = np.unique(table(seed), axis=0)
        queries = np.vstack([rows + 0.5, rows])
        index, distances = Index.of(rows, metric), metric.between(queries, rows)
        points, found = nearest(index, queries)
        np.testing.assert_array_equal(index.first[points], distances.argmin(axis=1))
        np.testing.assert_array_equal(found, distances.min(axis=1))
        np.testing.assert_array_equal(nearest(index, queries, 0.5)[0] >= 0, found <= 0.5)


@pytest.mark.parametrize(
    ("offset", "unit"), [(0, 1), (1e4, 0.1), (1e9, 1), (0, 1e-11), (0, 1e-30), (0, 1e13), (0, 1e30)]
)
def test_the_rounding_of_the_single_precision_prefilter_loses_no_neighbour(offset, unit):
    rng = np.random.default_rng(0)
    rows = offset + unit * (rng.integers(2, size=(400, 150)) + rng.normal(0, 1e-8, (400, 150)))
    index, queries = Index.of(rows, EUCLIDEAN), np.vstack([rows[:50] + unit / 2, rows[:1] * 9])
    expected = np.sort(EUCLIDEAN.between(rows, rows), axis=1)[:, 4]
    np.testing.assert_array_equal(core_distances(index, 5)[index.inverse], expected)
    least = EUCLIDEAN.between(queries, rows).min(axis=1)
    np.testing.assert_array_equal(nearest(index, queries)[1], least)


def test_the_range_of_queries_is_judged_together_with_the_points():
    index = Index.of(np.array([[0.0], [1]]), Metric("minkowski", 9.0))
    assert nearest(index, np.array([[1e-50], [2e-50]]))[1].max() < 1e-9
    with pytest.raises(DataError, match="out of range"):
        core_distances(index, 2, np.array([[1e40]]))
