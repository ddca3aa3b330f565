"""`clusterctl dendrogram`, and its picture."""

import io

import numpy as np
import pytest
from scipy.cluster import hierarchy

from clusterctl.core.hierarchy.fit import fit_dendrogram
from clusterctl.plots.canvas import render
from clusterctl.plots.dendrogram import BRANCHES, dendrogram
from clusterctl.settings.methods.dendrogram import DendrogramSettings

ROWS = np.random.default_rng(0).normal(size=(40, 2))


def test_without_a_cut_it_writes_scipys_merges_and_with_one_the_same_tree(cli, write_csv, tmp_path):
    data = write_csv(ROWS)
    run = cli("dendrogram", data)
    assert run.out.startswith("left,right,height,size\n")
    merges = np.loadtxt(io.StringIO(run.out), delimiter=",", skiprows=1)
    np.testing.assert_allclose(merges, hierarchy.linkage(ROWS, "ward"))
    assert cli("dendrogram", data, "-k", 3, "--tree", "tree.csv").column("cluster").max() == 2
    assert (tmp_path / "tree.csv").read_text() == run.out


def test_a_height_is_in_the_units_of_the_file(cli, tmp_path):
    table = "name,x,y,z\n$a$,0,0,1.5\nb,900,0.5,0\nc,5000,0.2,1\nd,,1,1\n"
    options = "--linkage", "single", "--height", 1000, "--leaf-names", "name", "--plot", "tree.svg"
    run = cli("dendrogram", *options, "--missing", "skip", stdin=table)
    assert run.column("cluster", str).tolist() == ["0", "0", "1", ""]
    assert "$a$" in (tmp_path / "tree.svg").read_text()


def test_a_matrix_beyond_the_limit_is_refused_with_the_need_and_a_remedy(cli, write_csv):
    data = write_csv(np.random.default_rng(0).normal(size=(20_000, 2)))
    run = cli("dendrogram", data, "--linkage", "average", "--memory-limit", "512M", status=1)
    assert "needs 1.5 GiB" in run.err
    assert "ward" in run.err


def test_merges_never_replace_the_table(cli, write_csv):
    data = write_csv(ROWS)
    assert "overwrite the input" in cli("dendrogram", data, "-o", data, status=2).err
    assert "needs a cut" in cli("dendrogram", data, "--labels-only", status=2).err


def test_a_small_tree_shows_every_name_in_scipys_order():
    fit = fit_dendrogram(ROWS, DendrogramSettings(k=3))
    names = np.array([f"n{row}" for row in range(40)], dtype=object)
    shown = [label.get_text() for label in dendrogram(fit, names).axes[0].texts]
    assert shown == list(names[hierarchy.leaves_list(fit.merges.as_linkage())])


@pytest.mark.parametrize("count", [1, 50_000])
def test_a_tree_as_deep_as_it_has_rows_is_built_cut_and_drawn(count):
    settings = DendrogramSettings(linkage="single", k=min(count, 3))
    fit = fit_dendrogram(np.arange(count) ** 2.0, settings)
    figure = dendrogram(fit, np.arange(count))
    assert np.bincount(fit.labels)[0] == max(count - 2, 1)
    assert len(figure.axes[0].texts) == min(count, BRANCHES)
    assert render(figure, "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["dendrogram", "hdbscan"])
def test_values_that_would_overflow_are_a_clear_error(cli, write_csv, name):
    assert "1e+150" in cli(name, write_csv(ROWS * 1e200), status=1).err
