"""--by, and names that stay with a model."""

import io
import json

import jsonschema
import numpy as np
import pandas as pd
import pytest

import clusterctl
from clusterctl.cli.command import load_command
from tests.cli.test_contracts import SCHEMA

FITS = {
    "kmeans": {"k": 2},
    "fit-gmm": {"k": 2, "proba": True},
    "dbscan": {},
    "hdbscan": {},
    "dendrogram": {"k": 2},
}


def stores(names, seed=0, sizes=(60, 40)):
    """Two clusters in each store, in that store's own units, with the rows shuffled."""
    random = np.random.default_rng(seed)
    frames = []
    for at, name in enumerate(names):
        rows = np.repeat([[0, 0], [12, 12]], sizes, axis=0) + random.normal(size=(sum(sizes), 2))
        frames.append(pd.DataFrame({"store": name, "x": rows[:, 0] * 30**at, "y": rows[:, 1]}))
    return pd.concat(frames).sample(frac=1, random_state=0).round(3).reset_index(drop=True)


@pytest.fixture
def run(tmp_path):
    def output(name, frame, **typed):
        frame.to_csv(tmp_path / "in.csv", index=False)
        paths = {"data": str(tmp_path / "in.csv"), "output": str(tmp_path / "out.csv")}
        load_command(name).run(paths | typed)
        return pd.read_csv(tmp_path / "out.csv")

    return output


@pytest.mark.parametrize("name", FITS)
def test_each_group_is_labelled_as_a_run_on_its_rows_alone(run, name):
    frame = stores(["north", "south", "west"])
    together = run(name, frame, by=["store"], **FITS[name])
    for _, rows in frame.groupby("store"):
        alone = run(name, rows, **FITS[name]).set_index(rows.index)
        pd.testing.assert_frame_equal(together.loc[rows.index], alone)


def test_small_new_and_unnamed_groups_have_no_label_and_fail_nothing(cli, tmp_path):
    odd = pd.DataFrame({"store": ["tiny", None], "x": [1, 2], "y": [3, 4]})
    frame = pd.concat([stores(["a", "b"]), odd], ignore_index=True)
    text = frame.to_csv(index=False)
    fit = cli("kmeans", "-k", 2, "--by", "store", "-m", "m.json", "-q", stdin=text)
    assert fit.column("cluster", str)[-2:].tolist() == ["", ""]
    assert "in store=tiny, its rows have no label" in fit.err
    assert "1 row with no store" in fit.err
    jsonschema.validate(
        json.loads((tmp_path / "m.json").read_text()), json.loads(SCHEMA.read_text())
    )

    again = cli("predict", "m.json", "--max-drift", 0.2, stdin=text)
    assert again.raw == fit.raw
    assert "no such group" in again.err
    labels = pd.read_csv(io.StringIO(fit.out))["cluster"].fillna(-1)
    assert clusterctl.load_model(tmp_path / "m.json").predict(frame).tolist() == labels.tolist()
    assert cli("inspect", "m.json").column("rows").tolist() == [60, 40, 60, 40]

    frame.loc[frame.store == "b", "y"] += 9
    moved = cli("score", "m.json", "--max-drift", 0.2, stdin=frame.to_csv(index=False), status=3)
    assert "in store=b" in moved.err


def test_groups_keep_their_numbers_and_an_absent_one_keeps_its_model(run, tmp_path):
    model = str(tmp_path / "m.json")
    run("kmeans", stores(["a", "b"]), k=2, by=["store"], save_model=model)
    later = run("kmeans", stores(["a", "c"], 1, (40, 60)), align_to=model, save_model=model)
    low = later[later.y < 6].groupby("store")["cluster"].unique()
    assert low.map(list).to_dict() == {"a": [0], "c": [1]}
    assert list(clusterctl.load_model(model).models) == [("a",), ("b",), ("c",)]


def test_names_reach_predict_and_outlast_a_refit(cli):
    def text(*how):
        return stores(["a"], *how).to_csv(index=False)

    cli("kmeans", "-k", 2, "-m", "m.json", stdin=text())
    cli("name", "m.json", "0=Savers", "1=Big, spenders")
    cli("kmeans", "--align-to", "m.json", "-m", "m.json", stdin=text(1, (40, 60)))
    assert cli("predict", "m.json", stdin="x,y\n0,0\n12,12\n,\n1,\n").out.splitlines()[:3] == [
        "x,y,cluster,cluster_name",
        "0,0,0,Savers",
        '12,12,1,"Big, spenders"',
    ]
    assert "no cluster 7" in cli("name", "m.json", "7=Others", status=1).err
    assert "same name" in cli("name", "m.json", "1=Savers", status=2).err


def test_a_key_matches_after_a_gap_has_made_pandas_write_it_as_a_float(run, tmp_path):
    frame, model = stores([7, 8]), str(tmp_path / "m.json")
    fitted = run("kmeans", frame, k=2, by=["store"], save_model=model)
    frame.loc[0, "store"] = None
    again = run("predict", frame, model=model)
    assert again["cluster"][1:].tolist() == fitted["cluster"][1:].tolist()


def test_a_model_is_not_continued_by_the_groups_of_another_column(run, tmp_path):
    frame, model = stores([1, 2]), tmp_path / "m.json"
    frame["floor"] = 3 - frame["store"]
    run("kmeans", frame, k=2, columns=["x,y"], by=["store"], save_model=str(model))
    before = model.read_bytes()
    with pytest.raises(clusterctl.UsageError, match="fitted with --by store"):
        run("kmeans", frame, by=["floor"], align_to=str(model), save_model=str(model))
    assert model.read_bytes() == before


@pytest.mark.parametrize(("by", "problem"), [([], "needs a mixture"), (["store"], "for each")])
def test_a_refused_model_is_named_without_its_password(run, tmp_path, monkeypatch, by, problem):
    model = tmp_path / "m.json"
    run("kmeans", stores(["a", "b"]), k=2, by=by, save_model=str(model))
    monkeypatch.setattr("clusterctl.files.uris.download", lambda uri: model.read_bytes())
    with pytest.raises(clusterctl.DataError, match=problem) as refusal:
        load_command("sample").run({"model": "s3://key:hunter2@bucket/m.json"})
    assert "hunter2" not in str(refusal.value)
