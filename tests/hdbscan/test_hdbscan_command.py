"""`clusterctl hdbscan`, and its saved models."""

import json

import numpy as np
import pytest

from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.plots.canvas import render
from clusterctl.plots.density.condensed import condensed_tree
from clusterctl.plots.density.spanning import spanning_tree
from clusterctl.settings.methods.hdbscan import HdbscanSettings


def test_the_saved_model_reproduces_a_scaled_fit(cli, samples):
    data = samples / "cross.csv"
    fit = cli("hdbscan", data, "--scale", "standard", "-m", "m.json", "--plot", "tree.png")
    assert "Chose --min-cluster-size" in fit.err
    assert set(fit.column("cluster")) == {-1, 0, 1, 2}
    assert (cli("predict", "m.json", data).column("cluster") == fit.column("cluster")).all()
    scores = cli("score", "m.json", data).column("cluster_outlier_score", str)
    assert (scores == fit.column("cluster_outlier_score", str)).all()
    assert cli("hdbscan", data, "--align-to", "m.json").out == fit.out


def test_the_merge_distance_survives_saving(cli, write_csv):
    centres = np.add.outer([0, 100], [0, 4, 8]).repeat(40)
    data = write_csv(np.random.default_rng(0).normal(centres, 0.3, (2, 240)).T)
    cli("hdbscan", data, "--selection", "leaf", "--merge-distance", 10, "-m", "m.json")
    run = cli("proba", "m.json", data)
    assert list(run.rows[0])[2:] == ["cluster", "cluster_p0", "cluster_p1", "cluster_pnoise"]
    assert run.column("cluster").tolist() == [0] * 120 + [1] * 120


def test_one_blob_is_said_to_be_one_group(cli, write_csv):
    data = write_csv(np.random.default_rng(0).normal(size=(300, 2)))
    run = cli("hdbscan", data, "-q")
    assert "one group" in run.err
    assert (run.column("cluster") == 0).mean() > 0.85
    run = cli("hdbscan", data, "--min-cluster-size", 100, "-m", "m.json")
    assert "--allow-single-cluster" in run.err
    assert set(cli("proba", "m.json", data).column("cluster_pnoise", float)) == {1}


def test_the_exported_tree_accounts_for_every_row(cli, samples, tmp_path):
    run = cli("hdbscan", samples / "moons.csv", "--tree", "tree.csv", "--summary", "s.json")
    edges = np.loadtxt(tmp_path / "tree.csv", delimiter=",", skiprows=1)
    (parent, child, density, size, distance, cluster), rows = edges.T, len(run.rows)
    held = np.bincount(parent.astype(int), size)
    assert held[rows] == rows
    assert (held[child[child >= rows].astype(int)] == size[child >= rows]).all()
    assert (cluster[child < rows] == run.column("cluster")).all()
    assert density * distance == pytest.approx(1)
    least = json.loads((tmp_path / "s.json").read_text())["fit"]["min_cluster_size"]
    assert size[child >= rows].min() >= least


def test_haversine_joins_rows_across_the_date_line(cli, write_csv):
    places = np.random.default_rng(0).normal([[180, 10]] * 60 + [[20, 50]] * 40, 0.5)
    places[:, 0] = (places[:, 0] + 180) % 360 - 180
    data = write_csv(np.r_[places[:5], places], ["lon", "lat"])
    run = cli("hdbscan", data, "--metric", "haversine", "--merge-distance", "300km")
    assert run.column("cluster").tolist() == [0] * 65 + [1] * 40


def test_threads_do_not_change_a_byte(cli, write_csv):
    data = write_csv(np.random.default_rng(0).normal(size=(20_000, 2)).round(1))
    one, two = (cli("hdbscan", data, "-k", 5, "--threads", count).raw for count in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("rows", "size"),
    [
        (np.add.outer(np.arange(1500) ** 2.0, [0, 0.1]).reshape(-1, 1), 2),  # as deep as can be
        (np.random.default_rng(0).normal(size=(50, 3)), 40),  # all noise
        (np.ones((9, 2)), None),
    ],
)
def test_any_tree_can_be_drawn(rows, size):
    fit = fit_hdbscan(rows, HdbscanSettings(min_cluster_size=size))
    for figure in (
        condensed_tree(fit.model),
        spanning_tree(fit.model, fit.edges, list("abc")[: rows.shape[1]]),
    ):
        assert 0 < len(figure.axes[0].collections) < 500
        assert render(figure, "png").startswith(b"\x89PNG")
