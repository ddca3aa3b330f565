"""Ward's merges against SciPy, and against the definition where there are ties."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from clusterctl.core.hierarchy.ward import ward_merges
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index


def heights(rows, weights=None):
    return np.sort(ward_merges(Index.of(rows, Metric(), weights))[2])


@pytest.mark.parametrize("shape", [(2, 1), (33, 2), (2000, 1), (2000, 3), (700, 30)])
@pytest.mark.parametrize("tails", [0.3, 3])
def test_heights_equal_scipys(shape, tails):
    rows = np.random.default_rng(0).lognormal(0, tails, shape)
    np.testing.assert_allclose(heights(rows), linkage(rows, "ward")[:, 2], rtol=1e-8)


def test_one_point_has_no_merges():
    assert len(heights(np.ones((4, 2)))) == 0


def test_a_weight_is_that_many_copies():
    rng = np.random.default_rng(1)
    rows, counts = rng.normal(size=(300, 2)), rng.integers(1, 30, 300)
    expected = linkage(rows.repeat(counts, axis=0), "ward")[-299:, 2]
    np.testing.assert_allclose(heights(rows, counts / 1), expected, rtol=1e-9)


def test_an_offset_costs_no_accuracy():
    rows = np.random.default_rng(2).normal(size=(500, 2)) + 1e9
    np.testing.assert_allclose(heights(rows), heights(rows - 1e9), rtol=1e-9)


def test_a_chain_as_long_as_the_table_is_followed():
    rows = -(np.arange(1500.0)[:, None] ** 1.5)
    np.testing.assert_allclose(heights(rows), linkage(rows, "ward")[:, 2], rtol=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_with_ties_each_merge_joins_a_closest_pair(seed):
    rows = np.random.default_rng(seed).integers(6, size=(150, 2 + seed % 2)) / 10
    index = Index.of(rows, Metric())
    first, second, height = ward_merges(index)
    sums, weights = index.points * index.weights[:, None], index.weights.copy()
    cluster = np.arange(index.count)
    for merge in np.argsort(height, kind="stable"):
        a, b, alive = cluster[first[merge]], cluster[second[merge]], np.unique(cluster)
        centroids = sums / weights[:, None]
        costs = cdist(centroids, centroids) * np.sqrt(2 / np.add.outer(1 / weights, 1 / weights))
        np.fill_diagonal(costs, np.inf)
        assert height[merge] == pytest.approx(costs[a, b])
        assert height[merge] == pytest.approx(costs[np.ix_(alive, alive)].min())
        sums[a], weights[a], cluster[cluster == b] = sums[a] + sums[b], weights[a] + weights[b], a
