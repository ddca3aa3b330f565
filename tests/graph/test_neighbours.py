"""Exact and approximate neighbours, against all pairs."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clusterctl.core import threads
from clusterctl.core.graph import neighbours
from clusterctl.core.graph.approximate import cells
from clusterctl.core.progress import silent
from clusterctl.errors import DataError
from clusterctl.settings.methods.leiden import LeidenSettings


@pytest.fixture
def approximate(monkeypatch):
    """Small tables take the way of large ones."""
    monkeypatch.setattr(neighbours, "FEW", 0)
    monkeypatch.setattr(neighbours, "QUICK", 0)
    monkeypatch.setattr(cells, "FEW", 64)


def table(count, width=33, rank=10):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count, rank)) @ random.normal(size=(rank, width))
    return rows + 2 * random.normal(size=(8, width))[random.integers(8, size=count)]


def search(rows, metric, size=15):
    settings = LeidenSettings(metric=metric, neighbors=size)
    return neighbours.nearest_neighbours(rows, np.arange(len(rows)), settings, silent)


def recall(rows, found, metric):
    by_node = rows[np.argsort(found.nodes)]
    distances = cdist(by_node[::5], by_node, metric.replace("manhattan", "cityblock"))
    size = found.points.shape[1]
    farthest = np.partition(distances, size, axis=1)[:, size, None]
    assert (found.points != np.arange(len(rows))[:, None]).all()
    assert (np.diff(np.sort(found.points)) > 0).all()
    return (np.take_along_axis(distances, found.points[::5], 1) <= farthest).mean()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_small_table_has_exact_neighbours(metric):
    found = search(rows := table(500), metric)
    assert recall(rows, found, metric) == found.recall == 1


@pytest.mark.parametrize(("metric", "size"), [("euclidean", 15), ("cosine", 15), ("cosine", 100)])
def test_a_large_table_has_the_recall_that_is_reported(approximate, metric, size):
    found = search(rows := table(6000), metric, size)
    assert 0.95 <= recall(rows, found, metric) < 1
    assert found.recall == pytest.approx(recall(rows, found, metric), abs=0.015)


def test_the_recall_is_reached_where_neighbours_say_little(approximate):
    rows = np.random.default_rng(0).normal(size=(8000, 24))
    assert recall(rows, search(rows, "euclidean"), "euclidean") >= 0.95


def test_far_rows_and_a_far_origin_do_not_blur_the_rest(approximate):
    rows = table(4000) + 1e9
    rows[:2] *= 100
    found = search(rows, "euclidean")
    assert found.recall < 1
    assert recall(rows, found, "euclidean") >= 0.95


def test_groups_too_tight_for_the_rounding_are_searched_exactly(approximate):
    rows = table(1000) + 1e6 * (np.arange(1000) % 2)[:, None]
    assert recall(rows, search(rows, "euclidean"), "euclidean") == 1


def test_rows_that_round_alike_are_not_their_own_neighbours(approximate):
    rows = table(20).repeat(100, axis=0) + 1e-9 * table(2000)
    found = search(rows, "cosine")
    groups = np.argsort(found.nodes) // 100
    assert (found.points != np.arange(2000)[:, None]).all()
    assert (groups[found.points] == groups[:, None]).all()


def test_a_row_of_zeros_has_no_cosine(approximate):
    rows = table(500)
    rows[77] = 0
    with pytest.raises(DataError, match="row of zeros"):
        search(rows, "cosine")


def test_threads_change_nothing(approximate, monkeypatch):
    found = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "_threads", count)
        found.append(search(table(5000), "cosine"))
    assert all(map(np.array_equal, *found))
