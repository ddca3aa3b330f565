"""The laws that every algorithm obeys, through the real command."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import clusterctl
from clusterctl.files.models import KINDS

ALGORITHMS = {
    "gmm": ["fit-gmm", "-k", 3],
    "kmeans": ["kmeans", "-k", 3],
    "lvq": ["lvq", "--class-column", "group", "--prototypes", 1],
    "dbscan": ["dbscan"],
    "hdbscan": ["hdbscan"],
    "leiden": ["leiden"],
    "dendrogram": ["dendrogram", "-k", 3],
}
SIZES = [9000, 6000, 3000]  # more than one block
EMPTY_ROW = 5
SCHEMA = Path(__file__).parents[2] / "docs/model.schema.json"


@dataclass
class Fitted:
    words: list
    folder: Path
    cli: object
    run: object

    def json(self, name):
        return json.loads((self.folder / name).read_text())


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Three clear groups in lopsided units, with an id, a text column and a row without values."""
    random = np.random.default_rng(0)
    truth = random.permutation(np.repeat([0, 1, 2], SIZES))
    rows = np.array([[20, 0], [0, 20], [0, 0]])[truth] + random.normal(size=(len(truth), 2))
    cells = [
        [f"{i:06}", f"{a:.4f}", f"{1e6 + 1000 * b:.1f}", "xyz"[group]]
        for i, ((a, b), group) in enumerate(zip(rows, truth, strict=True))
    ]
    cells[EMPTY_ROW][1:3] = "", ""
    path = tmp_path_factory.mktemp("table") / "table.csv"
    with path.open("w", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([["id", "a", "b", "group"], *cells])
    return path, cells, truth


@pytest.fixture(scope="module")
def fit(table, cli_in, tmp_path_factory):
    """Fit an algorithm once, for all the laws."""
    done = {}

    def fitted(name):
        if name not in done:
            folder = tmp_path_factory.mktemp(name)
            words = [*ALGORITHMS[name], "--summary", "s.json", "--plot", "p.png"]
            words += ["-m", "m.json"] if name in KINDS else []
            done[name] = Fitted(words, folder, cli := cli_in(folder), cli(*words, table[0]))
        return done[name]

    return fitted


every_algorithm = pytest.mark.parametrize("name", ALGORITHMS)
every_model = pytest.mark.parametrize("name", KINDS)


@every_algorithm
def test_every_row_comes_out_once_in_order_and_unchanged(fit, table, name):
    run = fit(name).run
    assert [list(row.values())[:4] for row in run.rows] == table[1]
    assert set(list(run.rows[EMPTY_ROW].values())[4:]) == {""}
    assert "warning: 1 of 18,000 rows" in run.err


@every_algorithm
def test_clear_groups_are_found_and_numbered_largest_first(fit, table, name):
    labels = fit(name).run.column("cluster", lambda cell: int(cell or -1))
    assert (labels >= 0).mean() > 0.9
    np.testing.assert_array_equal(labels[labels >= 0], table[2][labels >= 0])
    summary = fit(name).json("s.json")
    assert summary["columns"] == ["a", "b"]
    assert summary["fit"]["rows"] == sum(SIZES) - 1
    assert summary["sizes"] == np.bincount(labels + 1)[1:].tolist()
    assert summary["scale"] == ("none" if name == "gmm" else "balanced")


@every_algorithm
def test_one_thread_and_a_pipe_give_the_same_bytes_quietly(fit, table, cli, tmp_path, name):
    first = fit(name)
    again = cli(*first.words, "--threads", 1, "-q", stdin=table[0].read_bytes())
    assert again.raw == first.run.raw
    assert all(line.startswith("warning:") for line in again.err.splitlines())
    for file in first.folder.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes(), file.name


@every_algorithm
@pytest.mark.parametrize("text", ["a,b,group\n", "a,b,group\n1,2,x\n", "a,b,group\n1,2,x\n3,5,y\n"])
def test_a_tiny_table_is_labelled_or_clearly_refused(cli, name, text):
    run = cli(*ALGORITHMS[name], "-c", "a,b", stdin=text, status=None)
    if run.status:
        assert (run.status, run.out) == (1, "")
        assert run.err.splitlines()[-1].startswith("error: ")
    else:
        assert len(run.rows) == text.count("\n") - 1


@every_model
def test_predict_matches_columns_by_name_and_gives_the_labels_of_the_fit(fit, table, name):
    fitted = fit(name)
    reordered = "B,extra,a\n" + "".join(f"{b},7,{a}\n" for _, a, b, _ in table[1])
    predicted = fitted.cli("predict", "m.json", "--max-drift", 0.01, stdin=reordered)
    assert predicted.column("cluster", str).tolist() == fitted.run.column("cluster", str).tolist()
    assert "'b'" in fitted.cli("predict", "m.json", stdin="a,extra\n1,2\n", status=1).err


@every_model
def test_a_header_alone_predicts_a_header_alone(fit, name):
    assert fit(name).cli("predict", "m.json", stdin="a,b\n").out.startswith("a,b,cluster")


@every_model
def test_the_model_file_obeys_the_schema_and_is_read_whole(fit, table, name):
    fitted = fit(name)
    jsonschema.validate(fitted.json("m.json"), json.loads(SCHEMA.read_text()))
    assert fitted.cli("inspect", "m.json", "--json").json == fitted.json("m.json")
    assert fitted.cli("inspect", "m.json").column("rows").tolist() == fitted.json("s.json")["sizes"]


@every_model
def test_renumbering_renames_and_changes_nothing_else(fit, name):
    model = clusterctl.load_model(fit(name).folder / "m.json").parameters
    rows, numbers = [[20, 1e6], [0, 1.02e6], [0, 1e6]], np.array([7, 0, 3])
    assert model.predict(rows).tolist() == [0, 1, 2]
    assert model.renumbered(numbers).predict(rows).tolist() == [7, 0, 3]


@pytest.mark.parametrize("name", ["gmm", "hdbscan"])
def test_probabilities_add_up_and_peak_at_the_label(fit, table, name):
    run = fit(name).cli("proba", "m.json", table[0], "--labels-only")
    cells = np.array([list(row.values()) for row in run.rows if row["cluster"]], dtype=float)
    np.testing.assert_allclose(cells[:, 1:].sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(cells[:, 1:].argmax(axis=1), cells[:, 0] % 4)


@pytest.mark.parametrize("name", ["gmm", "kmeans", "lvq", "hdbscan"])
def test_score_flags_the_asked_share_of_the_training_rows_and_a_far_row(fit, table, name):
    text = table[0].read_text() + "999999,500,0,x\n"
    run = fit(name).cli("score", "m.json", "--outlier-rate", 0.05, stdin=text)
    flagged = run.column("cluster_outlier", lambda cell: cell == "true")
    assert flagged.mean() == pytest.approx(0.05, abs=0.001)
    assert flagged[-1]


@pytest.mark.parametrize(
    ("name", "applying"),
    [*((name, "predict") for name in KINDS), ("gmm", "proba"), ("gmm", "score")],
)
def test_applied_rows_can_be_drawn(fit, cli, tmp_path, name, applying):
    rows = "a,b\n20,1e6\n0,1.02e6\n500,0\n"
    assert len(cli(applying, fit(name).folder / "m.json", "--plot", "p.png", stdin=rows).rows) == 3
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
