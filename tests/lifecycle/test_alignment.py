import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterctl.cli.command import load_command
from clusterctl.core.alignment import align

CENTRES = np.array([[0, 0], [12, 0], [0, 12], [14, 14], [-30, 5]])
FITS = {
    "fit-gmm": {"k": "3"},
    "kmeans": {"k": "3"},
    "dbscan": {"eps": "1.2", "min_samples": 5},
    "hdbscan": {"min_cluster_size": 25},
}


def groups(sizes, seed):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return CENTRES[truth] + np.random.default_rng(seed).normal(size=(len(truth), 2)), truth


@pytest.fixture
def night(write_csv, tmp_path):
    """Refit in this process, and return each planted group's number and the summary."""

    def run(name, sizes, seed, **typed):
        rows, truth = groups(sizes, seed)
        model, out, summary = (str(tmp_path / file) for file in ("m.json", "out.csv", "s.json"))
        files = {"align_to": model, "save_model": model, "output": out, "summary": summary}
        load_command(name).run({"data": str(write_csv(rows)), **files, **typed})
        labels = np.loadtxt(out, delimiter=",", skiprows=1, usecols=2)
        numbers = {int(g): int(np.median(labels[truth == g])) for g in np.unique(truth)}
        return numbers, json.loads((tmp_path / "s.json").read_text())

    return run


@given(st.integers(0, 2**32 - 1))
def test_the_matching_keeps_most_rows_in_their_cluster(seed):
    shared = np.random.default_rng(seed).integers(10, 25, (4, 4))
    table = np.zeros((5, 2, 5))
    table[1:, 0, 1:] = shared
    best = max(shared[range(4), order].sum() for order in permutations(range(4)))
    found = align(table, np.arange(4), 4)
    assert shared[range(4), found.numbers].sum() == best
    assert found.moved_share == pytest.approx(1 - best / shared.sum())


@pytest.mark.parametrize("name", FITS)
def test_thirty_nights_of_changing_sizes_keep_their_numbers(night, name):
    first, _ = night(name, [300, 200, 100], 0, **FITS[name])
    assert first == {0: 0, 1: 1, 2: 2}
    random = np.random.default_rng(0)
    for seed in range(1, 31):
        numbers, summary = night(name, random.integers(100, 400, 3), seed)
        assert numbers == first
        assert summary["alignment"]["moved_share"] < 0.05


@pytest.mark.parametrize("name", FITS)
def test_a_vanished_number_is_never_used_again(night, name):
    def k(count):
        return {"k": str(count)} if "k" in FITS[name] else {}

    night(name, [300, 200, 100], 0, **FITS[name])
    numbers, summary = night(name, [200, 300], 1, **k(2))
    assert numbers == {0: 0, 1: 1}
    assert summary["alignment"]["vanished"] == [2]
    numbers, summary = night(name, [200, 200, 0, 400], 2, **k(3))
    assert numbers == {0: 0, 1: 1, 3: 3}
    assert summary["alignment"]["appeared"] == [3]


@pytest.mark.parametrize("name", FITS)
def test_a_newcomer_does_not_take_the_number_of_a_cluster_that_left(night, name):
    night(name, [300, 200, 100], 0, **FITS[name])
    numbers, summary = night(name, [0, 200, 200, 0, 200], 1, **FITS[name])
    assert numbers == {1: 1, 2: 2, 4: 3}
    assert summary["alignment"]["vanished"] == [0]


def test_numbers_with_gaps_reach_proba(night, cli, write_csv):
    night("fit-gmm", [300, 200, 100], 0, k="3")
    night("fit-gmm", [100, 0, 300], 1, k="2")
    run = cli("proba", "m.json", write_csv(CENTRES[[2, 0]]))
    assert list(run.rows[0]) == ["x0", "x1", "cluster", "cluster_p0", "cluster_p2"]
    assert run.column("cluster").tolist() == [2, 0]


def test_columns_scaling_and_settings_are_inherited_unless_given(cli, write_csv, tmp_path):
    def table(seed):
        rows = groups([300, 200, 100], seed)[0] + 20
        return write_csv(np.column_stack([rows, rows[::-1, 0]]), ["a", "b", "other"])

    def saved(file):
        return json.loads((tmp_path / file).read_text())

    first = ["-k", 3, "-c", "a,b", "--log", "b", "--scale", "minmax", "--seed", 7]
    cli("kmeans", table(0), *first, "-m", "old.json")
    cli("kmeans", table(1), "--align-to", "old.json", "-m", "new.json")
    old, new = saved("old.json"), saved("new.json")
    assert (new["features"], new["settings"]) == (old["features"], old["settings"])
    assert new["parameters"]["scaling"] == old["parameters"]["scaling"]

    run = cli("kmeans", table(2), "--align-to", "old.json", "-c", "b,a", "-m", "new.json")
    assert saved("new.json")["columns"] == ["b", "a"]
    assert run.column("cluster").tolist() == [0] * 300 + [1] * 200 + [2] * 100


def test_only_a_job_that_saves_over_its_model_may_lack_it(cli, samples):
    fit = ["kmeans", "-k", 2, samples / "two_gaussians.csv", "--align-to", "m.json"]
    assert "m.json" in cli(*fit, status=1).err
    assert "numbered anew" in cli(*fit, "-m", "m.json", "-q").err
    assert cli(*fit, "-m", "m.json", "-q").err == ""
    assert "gmm model" in cli("fit-gmm", *fit[1:], status=1).err


@pytest.mark.parametrize("name", ["kmeans", "fit-gmm"])
def test_a_continued_fit_is_not_stuck_with_a_new_group_merged(write_csv, cli, name):
    def table(centres):
        rows = np.repeat(centres, 150, axis=0) + np.random.default_rng(0).normal(size=(450, 2))
        return write_csv(rows)

    cli(name, table([[0, -4], [0, 4], [40, 0]]), "-k", 3, "--scale", "none", "-m", "m.json")
    run = cli(name, table([[0, 0], [40, 0], [40, 20]]), "--align-to", "m.json")
    first, second, new = run.column("cluster").reshape(3, 150)
    assert (len(set(first)), len(set(second)), set(new)) == (1, 1, {3})
    assert "found afresh" in run.err
    assert "appeared: 3" in run.err
