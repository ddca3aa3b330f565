"""`clusterctl dbscan`, as a user runs it."""

import json
import re

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score


@pytest.mark.parametrize("name", ["moons", "cross"])
def test_with_no_options_it_finds_the_shapes_and_says_how_to_repeat_that(cli, samples, name):
    run = cli("dbscan", samples / f"{name}.csv")
    truth, labels = run.column("truth", str), run.column("cluster")
    assert adjusted_rand_score(truth[truth != "noise"], labels[truth != "noise"]) > 0.98
    chosen = re.search(r"Chose (.*?),", run.err)[1].split()
    assert cli("dbscan", samples / f"{name}.csv", *chosen).out == run.out


def test_a_saved_model_repeats_the_fit_under_scaling_and_ties(cli, write_csv, tmp_path):
    rows = np.random.default_rng(0).integers(40, size=(600, 2)) * [0.1, 700]
    data = write_csv(rows)
    fit = cli("dbscan", data, "-m", "m.json", "--summary", "s.json")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary["scale"] == "standard"
    assert f"--eps {summary['fit']['eps']} --scale standard" in fit.err
    assert summary["fit"]["core_rows"] == (fit.column("cluster_core", str) == "true").sum()
    assert (
        cli("predict", "m.json", data).column("cluster").tolist() == fit.column("cluster").tolist()
    )


def test_a_given_eps_is_in_the_units_of_the_file(cli):
    table = "a,b,n\n0,0,3\n1,0,1\n0,5000,1\n1,5000,1\n"
    run = cli("dbscan", "--eps", 1, "--min-samples", 3, "-w", "n", "--labels-only", stdin=table)
    assert run.out == "cluster,cluster_core\n0,true\n0,true\n-1,false\n-1,false\n"


def test_haversine_finds_its_columns_takes_units_and_crosses_the_date_line(cli, tmp_path):
    table = "lon,depth,lat\n179.9995,5,0\n-179.9995,900,0\n179.99,7,0\n"  # gaps of 111 m and 1 km
    options = "--metric", "haversine", "--min-samples", 2
    near = cli("dbscan", *options, "--eps", "150m", "-m", "m.json", stdin=table)
    assert near.column("cluster").tolist() == [0, 0, -1]
    again = cli("dbscan", "--align-to", "m.json", "--plot", "map.svg", stdin=table)
    assert again.out == near.out
    assert (tmp_path / "map.svg").stat().st_size
    assert "needs a unit" in cli("dbscan", *options, "--eps", 2, stdin=table, status=2).err


def test_all_noise_is_a_warning_and_its_model_still_works(cli, samples, tmp_path):
    data, picture = samples / "moons.csv", ("--plot", "k.png", "--plot-kind", "k-distance")
    assert "every row is noise" in cli("dbscan", data, "--eps", 1e-6, "-m", "m", "-q", *picture).err
    assert (tmp_path / "k.png").read_bytes().startswith(b"\x89PNG")
    assert set(cli("predict", "m", data).column("cluster")) == {-1}
