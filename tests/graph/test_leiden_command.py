"""`clusterctl leiden` on a table of embeddings, and its map."""

import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy.spatial import KDTree

from clusterctl.plots import map as maps
from clusterctl.settings.methods.leiden import LeidenSettings

SIZES = [300, 200, 100]


def embeddings(sizes, seed=0):
    """Groups that differ in direction, with lengths that would mislead any other metric."""
    random = np.random.default_rng(seed)
    truth = random.permutation(np.arange(len(sizes)).repeat(sizes))
    rows = np.eye(len(sizes), 24)[truth] + random.normal(0, 0.08, (len(truth), 24))
    return (rows * 100.0 ** random.integers(3, size=(len(rows), 1))).astype(np.float32), truth


def write(path, sizes, seed=0):
    rows, truth = embeddings(sizes, seed)
    vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), 24)
    parquet.write_table(pa.table({"embedding": vectors}), path)
    return truth


def test_fit_then_predict_score_and_align(cli, tmp_path):
    truth = write(tmp_path / "old.parquet", SIZES)
    run = cli("leiden", "old.parquet", "-m", "m.json", "--summary", "s.json", "--plot", "map.png")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert (run.column("cluster") == truth).all()
    assert run.column("cluster_strength", float).min() > 0.9
    assert summary["fit"]["metric"] == "cosine"
    assert f"Chose --resolution {summary['fit']['resolution']:g}, which gives 3 clusters" in run.err
    assert f"finer: --resolution {summary['alternatives']['finer']['resolution']:g} " in run.err
    assert "warning" not in run.err

    truth = write(tmp_path / "new.parquet", SIZES[::-1], seed=1)
    assert (cli("predict", "m.json", "new.parquet").column("cluster") == truth).all()
    assert cli("score", "m.json", "new.parquet").column("cluster_distance", float).max() < 0.3
    aligned = cli("leiden", "new.parquet", "--align-to", "m.json", "-k", 3)  # overrules the model's
    assert (aligned.column("cluster") == truth).all()


def test_rows_without_groups_get_a_warning(cli, write_csv):
    run = cli("leiden", write_csv(np.random.default_rng(0).normal(size=(400, 20))))
    assert "not stable" in run.err


def test_k_and_a_resolution_are_refused_together(cli, samples):
    run = cli("leiden", samples / "moons.csv", "-k", 2, "--resolution", 1, status=2)
    assert "only one" in run.err


@pytest.mark.parametrize("sizes", [[3], [2000, 500, 5], [40] * 24])
def test_the_map_shows_every_cluster_apart(monkeypatch, sizes):
    monkeypatch.setattr(maps, "MOST_DOTS", 1000)
    rows, truth = embeddings(sizes)
    (axes,) = maps.cluster_map(rows, truth, LeidenSettings(metric="cosine")).axes
    places, paints = axes.collections[0].get_offsets(), axes.collections[0].get_facecolors()
    nearest = KDTree(places).query(places, 2)[1][:, 1]
    assert len(places) < 1050
    assert (paints == paints[nearest]).all(axis=1).mean() > 0.98
    assert sorted(int(text.get_text()) for text in axes.texts) == list(range(len(sizes)))
