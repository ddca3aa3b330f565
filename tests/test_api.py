"""The Python API on tables gives what the command gives on the same file."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pyarrow import csv

import clusterctl
from clusterctl.cli.command import load_command

READERS = [pd.read_csv, lambda path: pl.read_csv(path, null_values="NA"), csv.read_csv]
FITS = {
    "kmeans": (clusterctl.fit_kmeans, clusterctl.KMeansSettings, {"k": 3}),
    "fit-gmm": (clusterctl.fit_gmm, clusterctl.MixtureSettings, {"k": 3}),
    "dbscan": (clusterctl.fit_dbscan, clusterctl.DbscanSettings, {}),
    "hdbscan": (clusterctl.fit_hdbscan, clusterctl.HdbscanSettings, {}),
    "dendrogram": (clusterctl.fit_dendrogram, clusterctl.DendrogramSettings, {"k": 3}),
}


@pytest.fixture
def penguins(samples):
    return pd.read_csv(samples / "penguins.csv")


@pytest.fixture
def output(tmp_path):
    def run(name, **typed):
        load_command(name).run(typed | {"output": str(tmp_path / "out.csv"), "quiet": True})
        return pd.read_csv(tmp_path / "out.csv")

    return run


@pytest.mark.parametrize("name", FITS)
def test_every_kind_of_table_gets_the_labels_of_the_command(samples, output, name):
    (fit, settings, typed), path = FITS[name], samples / "penguins.csv"
    expected = output(name, data=str(path), log=["body_mass_g"], **typed)["cluster"].fillna(-1)
    for read in READERS:
        result = fit(read(path), settings(**typed), log="body_mass_g")
        assert result.labels.tolist() == expected.tolist()


def test_a_saved_result_is_the_commands_model_and_takes_raw_columns(
    samples, penguins, output, tmp_path
):
    ours, theirs, data = tmp_path / "a.json", tmp_path / "b.json", str(samples / "penguins.csv")
    result = clusterctl.fit_gmm(penguins, clusterctl.MixtureSettings(k=3), log=["body_mass_g"])
    result.save(ours)
    output("fit-gmm", data=data, k=3, log=["body_mass_g"], save_model=str(theirs))
    assert (
        json.loads(ours.read_text())["parameters"] == json.loads(theirs.read_text())["parameters"]
    )

    saved, shuffled = clusterctl.load_model(ours), penguins[penguins.columns[::-1]]
    assert saved.predict(shuffled).tolist() == result.labels.tolist()
    shares = output("proba", model=str(ours), data=data).filter(like="cluster_p")
    np.testing.assert_allclose(saved.proba(shuffled), shares, atol=1e-6)
    scores = output("score", model=str(ours), data=data)["cluster_log_density"]
    np.testing.assert_allclose(saved.score(shuffled), scores, rtol=1e-6)
    assert saved.predict(shuffled.iloc[[3]].assign(year=np.nan)).tolist() == [-1]


def test_weights_and_classes_are_a_column_or_a_value_for_each_row(penguins):
    counts, settings = np.arange(344) % 3, clusterctl.KMeansSettings(k=np.int64(3))
    named = clusterctl.fit_kmeans(penguins.assign(n=counts), settings, weights="n")
    assert named.inertia == clusterctl.fit_kmeans(penguins, settings, weights=counts).inertia
    by_name, by_value = (clusterctl.fit_lvq(penguins, c) for c in ("species", penguins["species"]))
    assert by_name.labels.tolist() == by_value.labels.tolist()
    assert by_name.accuracy > 0.9


def test_select_k_gives_its_candidates_and_the_winners_labels(samples):
    result = clusterctl.select_k(pd.read_csv(samples / "two_gaussians.csv"))
    assert result.best.scores.k == result.candidates[0].scores.k == len(set(result.labels)) == 2


@pytest.mark.parametrize("wrong", [{"k": "3"}, {"max_iter": 2.5}, {"tol": [1]}])
def test_a_setting_of_another_type_is_refused(wrong):
    with pytest.raises(clusterctl.UsageError, match="cannot be"):
        clusterctl.KMeansSettings(**wrong)
