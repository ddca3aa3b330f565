"""`clusterctl segment`, through the real command."""

import json
import shlex
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import make_moons

import clusterctl
from tests.segment.tables import blobs, customers, frame_of


@pytest.fixture(scope="module")
def done(cli_in, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("segment"), customers()[0]
    table.to_csv(folder / "my customers.csv", index=False)
    options = ["--outcome", "left", "--value", "revenue", "--title", "Q3 <review>"]
    outputs = ["-m", "m.json", "--summary", "s.json", "--report", "r.html"]
    run = (cli := cli_in(folder))("segment", "my customers.csv", *options, *outputs)
    summary = json.loads((folder / "s.json").read_text())
    return SimpleNamespace(folder=folder, table=table, cli=cli, run=run, summary=summary)


def test_every_row_gets_a_number_and_a_name(done):
    assert list(done.run.rows[0]) == [*done.table.columns, "cluster", "cluster_name"]
    pairs = {(int(row["cluster"]), row["cluster_name"]) for row in done.run.rows}
    assert pairs == set(enumerate(done.summary["names"]))


def test_the_summary_shows_the_work(done):
    summary = done.summary
    assert (summary["structure"], summary["method"], summary["k"]) == ("separate", "kmeans", 3)
    assert summary["stability"] > 0.9
    assert {2, 4} <= {each["k"] for each in summary["alternatives"]}
    assert summary["command"] in done.run.err
    assert "Why 3 segments? It is the most that are natural groups" in done.run.err


def test_the_report_has_the_title_verdict_and_outcome(done):
    page = (done.folder / "r.html").read_text()
    for words in ("Q3 &lt;review&gt;", "natural groups", "left", "Share of revenue"):
        assert words in page


def test_the_command_predict_and_python_give_the_same_labels(done):
    labels = done.run.column("cluster")
    repeated = done.cli(*shlex.split(done.summary["command"])[1:])
    assert np.array_equal(repeated.column("cluster"), labels)
    assert done.cli("predict", "m.json", "my customers.csv").out == done.run.out
    settings = clusterctl.SegmentSettings(outcome="left", value="revenue")
    assert np.array_equal(clusterctl.segment(done.table, settings).labels, labels)


def test_align_to_keeps_numbers_and_names(done):
    labels = done.run.column("cluster")
    kept = (labels != 0) | (np.arange(len(labels)) % 4 == 0)  # the largest becomes the smallest
    table = done.table[kept].to_csv(index=False)
    run = done.cli("segment", "--align-to", "m.json", stdin=table)
    assert (
        done.cli(*shlex.split(run.err.split("fit: clusterctl")[1].splitlines()[0]), stdin=table).out
        == run.out
    )
    assert np.mean(run.column("cluster") == labels[kept]) > 0.98
    assert {row["cluster_name"] for row in run.rows} == set(done.summary["names"])


@pytest.mark.parametrize("method", ["hdbscan", "gmm"])
def test_the_command_repeats_the_other_methods(cli, tmp_path, method):
    rows, truth = make_moons(500, noise=0.06, random_state=0)
    if method == "gmm":
        rows = np.random.default_rng(0).standard_normal((500, 2)) * [8, 1] + np.outer(truth, [0, 8])
    frame_of(rows @ [[1, 1], [-1, 1]]).to_csv(tmp_path / "t.csv", index=False)
    run = cli("segment", "t.csv", "--summary", "s.json")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary["method"] == method
    assert list(run.rows[0]) == ["x0", "x1", "cluster", "cluster_name"]
    repeated = cli(*shlex.split(summary["command"])[1:])
    assert np.array_equal(repeated.column("cluster"), run.column("cluster"))


def test_the_groups_of_by_share_a_model_that_predicts(cli, tmp_path):
    rows = np.vstack([make_moons(300, noise=0.05, random_state=0)[0], blobs(2, 300, 2)[0]])
    frame_of(rows).assign(shop=np.repeat(["a", "b"], 300)).to_csv(tmp_path / "t.csv", index=False)
    run = cli("segment", "t.csv", "--by", "shop", "-m", "m.json")
    assert cli("predict", "m.json", "t.csv").out == run.out


def test_a_report_must_be_a_web_page(done):
    assert ".html" in done.cli("segment", "my customers.csv", "--report", "r.pdf", status=2).err
