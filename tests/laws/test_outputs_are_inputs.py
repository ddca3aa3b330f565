"""What we write, we read: any output is valid input, and any rule runs in pandas as it claims."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.laws.tables import FEATURES, FITS, OUTPUTS, generated, load, save, saved

NOTATIONS = [
    "{:.1f}%".format,
    "${:,.2f}".format,
    lambda value: f"{value:.2f}".replace(".", ","),
    lambda value: f"{value:_.2f} €".replace(".", ",").replace("_", "."),
]


@pytest.mark.parametrize(
    ("seed", "forms"), list(enumerate(product(["csv", "parquet"], OUTPUTS))), ids=str
)
def test_each_command_reads_what_the_last_wrote(run, seed, forms):
    random, (source, form) = np.random.default_rng(seed), forms
    name = random.choice([name for name in FITS if name != "dendrogram"])
    run(name, saved(random, source)[0], *FEATURES, *FITS[name], "-m", "m.json", "-o", f"a.{form}")
    run(
        "predict",
        "m.json",
        f"a.{form}",
        "--name",
        "again",
        "-o",
        second := f"b.{random.choice(OUTPUTS)}",
    )
    run("evaluate", second, *FEATURES, "--truth", "cluster_again", "-o", "report.json")
    assert json.loads(Path("report.json").read_text())["ari"] == 1
    run("profile", second, "-o", "profile.csv")
    run("kmeans", second, *FEATURES, "-k", 2, "--name", "third", "-o", "c.csv")
    assert len(load("c.csv")["cluster_third"]) == 100


@pytest.mark.parametrize(("seed", "form"), list(enumerate(OUTPUTS)))
def test_filled_and_sampled_rows_are_read_as_they_were_meant(run, seed, form):
    table = generated(np.random.default_rng(seed)).select(["side", "x", "y"]).to_pydict()
    written = NOTATIONS[seed % len(NOTATIONS)]
    table |= {name: [v if v is None else written(100 * v) for v in table[name]] for name in "xy"}
    save(pa.table(table), Path("in.tsv"))
    run("fit-gmm", "in.tsv", *FEATURES, "-k", 2, "-m", "m.json", "-o", "fit.csv")
    run("impute", "m.json", "in.tsv", "-o", f"filled.{form}")
    run("predict", "m.json", f"filled.{form}", "--labels-only", "-o", "labels.csv")
    assert len(set(zip(load("labels.csv")["cluster"], table["side"], strict=True))) == 2
    run("sample", "m.json", "--rows", 50, "-o", f"drawn.{form}")
    run("predict", "m.json", f"drawn.{form}", "--name", "again", "-o", "again.parquet")
    again = load("again.parquet")
    assert list(map(int, again["cluster"])) == again["cluster_again"]


@pytest.mark.parametrize("seed", range(6))
def test_a_rule_in_the_report_runs_in_pandas_as_it_claims(run, seed):
    random = np.random.default_rng(seed)
    table = generated(random, 300)
    middle = np.abs(np.nan_to_num(table["x"].to_numpy())) < 0.7  # a range that starts below zero
    flags = table["flag"].to_numpy() == 1 if "flag" in table.column_names else middle
    save(table.append_column("cluster", pa.array(middle + 2 * flags)), Path("in.csv"))
    run("profile", "in.csv", "-o", "profile.csv")
    frame, rules = pd.read_csv("in.csv"), pd.read_csv("profile.csv").dropna(subset="rule")
    assert len(rules)
    for claim in rules.drop_duplicates("cluster").itertuples():
        inside = frame.query(claim.rule).cluster == claim.cluster
        assert inside.mean() == pytest.approx(claim.precision, abs=1e-3), claim.rule
        assert inside.sum() / claim.size == pytest.approx(claim.coverage, abs=1e-3), claim.rule
