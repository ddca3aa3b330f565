"""The method and k that `segment` takes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import clusterctl
from benchmarks.data import Data
from clusterctl import SegmentSettings
from tests.segment.tables import blobs, customers, frame_of


def found(result):
    return result.structure, result.method, result.k


def test_round_groups_get_kmeans():
    rows, truth = blobs(4)
    result = clusterctl.segment(frame_of(rows))
    assert found(result) == ("separate", "kmeans", 4)
    assert adjusted_rand_score(truth, result.labels) == 1
    assert result.stability > 0.99


def test_long_groups_get_a_mixture():
    rows = np.random.default_rng(0).standard_normal((600, 2)) * [8, 1]
    truth = np.arange(600) % 2
    rows[:, 1] += 8 * truth
    result = clusterctl.segment(frame_of(rows @ [[1, 1], [-1, 1]]))
    assert (result.method, result.k) == ("gmm", 2)
    assert adjusted_rand_score(truth, result.labels) > 0.98


@pytest.mark.parametrize("k", [None, 2])
def test_curved_groups_get_density_and_no_noise(k):
    rows, truth = make_moons(500, noise=0.06, random_state=0)
    result = clusterctl.segment(frame_of(rows), SegmentSettings(k=k))
    assert found(result) == ("separate", "hdbscan", 2)
    assert adjusted_rand_score(truth, result.labels) == 1


def test_many_groups_are_all_found():
    centres = np.array([(x, y) for x in range(5) for y in range(4)]) * 10
    rows = np.repeat(centres, 60, axis=0) + np.random.default_rng(0).standard_normal((1200, 2))
    assert found(clusterctl.segment(frame_of(rows))) == ("separate", "kmeans", 20)


def test_overlapping_groups_in_many_columns():
    rows, truth = blobs(5, rows=1500, columns=12, distance=4.5)
    result = clusterctl.segment(frame_of(rows))
    assert found(result) == ("overlapping", "kmeans", 5)
    assert adjusted_rand_score(truth, result.labels) > 0.8


def test_overlapping_groups_of_unlike_shapes_get_a_mixture():
    rows, truth = Data(2500, 12, 5, "overlapping", seed=7).draw()
    result = clusterctl.segment(frame_of(rows))
    assert result.method == "gmm"
    assert adjusted_rand_score(truth, result.labels) > 0.85


def test_a_continuum_gets_a_few_segments_of_workable_size():
    rng = np.random.default_rng(0)
    amounts = np.exp(0.5 * rng.standard_normal((1000, 1)) + 0.2 * rng.standard_normal((1000, 4)))
    result = clusterctl.segment(frame_of(amounts))
    assert result.structure == "none"
    assert 3 <= result.k <= 8
    assert np.bincount(result.labels).max() <= 750


def test_segments_that_do_not_repeat_get_a_warning():
    result = clusterctl.segment(frame_of(np.random.default_rng(0).standard_normal((300, 12))))
    assert result.structure == "none"
    assert any("not repeatable" in each for each in result.warnings)


@pytest.mark.parametrize(("k", "expected"), [(2, 2), (6, 6), (range(2, 8), 4), (range(5, 8), 5)])
def test_k_is_obeyed(k, expected):
    result = clusterctl.segment(frame_of(blobs(4)[0]), SegmentSettings(k=k))
    assert result.k == len(set(result.labels)) == expected


def test_categories_and_gaps_are_used_and_outcomes_are_not():
    table, truth = customers()
    result = clusterctl.segment(table, SegmentSettings(outcome="left", value="revenue"))
    assert result.saved.columns == ("age", "visits", "basket", "plan")
    assert result.labels.min() == 0
    assert adjusted_rand_score(truth, result.labels) > 0.9
    assert len(set(result.cluster_names.values())) == 3


def test_a_large_table_is_named_from_a_sample(monkeypatch):
    table = customers()[0].drop(columns=["left", "revenue"])
    whole = clusterctl.segment(table)
    monkeypatch.setattr("clusterctl.fitting.methods.segment.naming.PROFILED_ROWS", 800)
    sampled = clusterctl.segment(table)
    assert sampled.study is None
    for result in whole, sampled:
        assert "low visits" in result.cluster_names[1].lower()


@pytest.mark.parametrize("values", [[1, 2, 9, 10], [1, 5] * 20, ["a", "b"] * 20])
def test_tables_with_few_distinct_rows(values):
    result = clusterctl.segment(pd.DataFrame({"x": values}), columns="x")
    assert 2 <= result.k <= len(set(values))


def test_more_segments_than_distinct_rows_is_refused():
    with pytest.raises(clusterctl.FitError, match="smaller -k"):
        clusterctl.segment(pd.DataFrame({"x": [1.5, 5.5] * 20}), SegmentSettings(k=3))


def test_an_embedding_gets_the_graph():
    rows, truth = blobs(12, rows=600, columns=64)
    rows = rows @ np.linalg.qr(np.random.default_rng(0).standard_normal((64, 64))).Q
    result = clusterctl.segment(pa.table({"embedding": list(rows.astype(np.float32))}))
    assert (result.method, result.k) == ("leiden", 12)
    assert adjusted_rand_score(truth, result.labels) > 0.98
