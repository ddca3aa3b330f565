"""`score` flags impossible values, and names the columns that make a row an outlier."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import clusterctl
from clusterctl.core.anomalies import fences
from clusterctl.files.read import tables
from clusterctl.fitting.scoring import scores

FITS = {
    "kmeans": lambda table, **more: clusterctl.fit_kmeans(
        table, clusterctl.KMeansSettings(k=2), **more
    ),
    "gmm": lambda table, **more: clusterctl.fit_gmm(table, clusterctl.MixtureSettings(k=2), **more),
    "hdbscan": clusterctl.fit_hdbscan,
}


def table_of(rows, width):
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, width)) + 8 * (np.arange(rows) % 2)[:, None] * (
        np.arange(width) < 2
    )
    return pd.DataFrame(values).add_prefix("x")


def scored(saved, table, rate=0.01):
    rows = saved.features.read_all(tables.table_of(table))
    return scores(saved, rows, rate, explain=True)


def test_one_impossible_value_among_ordinary_columns_is_flagged_and_named():
    table = table_of(2000, 25) * 10
    table["born"] = np.random.default_rng(1).integers(1940, 1997, 2000) / 10
    table.loc[:1, "born"] = 189.3, 189.9
    saved = FITS["kmeans"](table, scale="none").saved
    found = scored(saved, table)
    assert [reason.split(", ")[0] for reason in found["_reason"][:2]] == ["born", "born"]
    assert found["_outlier"].sum() <= 23
    assert [bool(reason) for reason in found["_reason"]] == found["_outlier"].tolist()
    unfenced = replace(saved, digest=replace(saved.digest, fences=np.empty(0)))
    assert not scored(unfenced, table)["_outlier"][:2].any()
    assert not scored(saved, table, rate=0)["_outlier"][:2].any()


@pytest.mark.parametrize("method", FITS)
def test_reasons_come_worst_first(method):
    table = table_of(600, 5)
    new = table[:1] * 0 + [0, 0, 5, 0, -9]
    assert scored(FITS[method](table).saved, new)["_reason"][0].startswith("x4")
    assert scored(FITS[method](table).saved, new * [1, 1, 3, 1, 1])["_reason"][0] == "x2, x4"


def test_a_broken_correlation_names_both_columns():
    table = table_of(1000, 5)
    table["x4"] = table["x3"] + table["x4"] / 10
    new = table[:1] * 0 + [0, 0, 0, 1.5, -1.5]
    assert set(scored(FITS["gmm"](table).saved, new)["_reason"][0].split(", ")) == {"x3", "x4"}


def test_a_category_is_named_by_its_column():
    table = table_of(600, 2).assign(city=["Oslo", "Lima"] * 300)
    saved = FITS["kmeans"](table, categorical="city", scale="standard").saved
    assert scored(saved, table[:1].assign(city="Lima"))["_reason"][0].startswith("city")


@pytest.mark.parametrize("kind", ["normal", "lognormal", "poisson", "sparse", "flag", "far group"])
def test_long_tails_counts_and_small_groups_are_inside_the_fences(kind):
    random = np.random.default_rng(0)
    values = {
        "normal": random.normal(size=5000),
        "lognormal": random.lognormal(size=5000),
        "poisson": random.poisson(0.2, 5000),
        "sparse": random.exponential(size=5000) * (random.random(5000) < 0.1),
        "flag": random.random(5000) < 0.002,
        "far group": random.normal(size=5000) + 50 * (random.random(5000) < 0.03),
    }[kind].astype(float)
    low, high = fences(values)
    assert ((values < low) | (values > high)).sum() <= 1


def test_the_command_appends_the_reason(cli):
    table = table_of(200, 3)
    cli("kmeans", "-k", 2, "-m", "m.json", stdin=table.to_csv(index=False))
    rows = cli("score", "m.json", "--explain", stdin="x0,x1,x2\n0,0,0\n0,0,40\n").rows
    assert [row["cluster_reason"] for row in rows] == ["", "x2"]


def test_a_logarithm_does_not_hide_an_impossible_value():
    table = table_of(2000, 25).assign(age=np.random.default_rng(1).uniform(18, 80, 2000))
    table.loc[0, "age"] = 130
    result = FITS["kmeans"](table, log="age", scale="none")
    assert scored(result.saved, table)["_reason"][0].startswith("age")


def test_a_transformed_mixtures_scores_add_up_to_its_likelihood():
    table = np.exp(table_of(1000, 3) * 0.8)
    result = FITS["gmm"](table)
    found = scored(result.saved, table)
    assert result.saved.features.transformed
    assert found["_log_density"].sum() == pytest.approx(result.saved.fit["log_likelihood"], 1e-4)
    assert (found["_log_density"] < result.saved.digest.score_quantiles[19]).sum() == 10
