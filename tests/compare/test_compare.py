"""`compare`, against a pandas merge."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.metrics.flows import ABSENT, Flows
from clusterctl.errors import ClusterctlError
from clusterctl.plots.flow import flow
from tests.laws.conftest import run  # noqa: F401


@pytest.fixture
def compared(run, tmp_path):  # noqa: F811
    """The JSON report on two tables, which are paths or CSV text."""

    def compare(old, new, *words):
        paths = [old, new]
        for at, table in enumerate(paths):
            if "\n" in table:
                paths[at] = tmp_path / f"{at}.csv"
                paths[at].write_text(table)
        run("compare", *paths, *words, "-o", "report.json")
        return json.loads((tmp_path / "report.json").read_text())

    return compare


@pytest.mark.parametrize("seed", range(4))
def test_every_count_is_that_of_a_merge(compared, seed):
    random = np.random.default_rng(seed)

    def month():
        keys = random.permutation(600)[:500]
        labels = np.where(random.random(500) < 0.7, keys % 4, random.integers(-1, 5, 500))
        labels = np.where(random.random(500) < 0.03, np.nan, labels)
        return pd.DataFrame({"shop": keys % 7, "till": keys // 7 * 1.0, "cluster": labels})

    old, new = month(), month()
    old.to_csv("old.csv", index=False)
    new.astype({"cluster": "Int64", "till": int}).to_parquet("new.parquet")
    found = compared("old.csv", "new.parquet", "--key", "shop,till", "--changes", "who.csv")

    merged = old.merge(new, "outer", on=["shop", "till"], indicator="side")
    both = merged.dropna()
    assert found["joined"] == (merged.side == "right_only").sum()
    assert found["left"] == (merged.side == "left_only").sum()
    assert found["unlabelled"] == (merged.side == "both").sum() - len(both)
    assert found["moved_share"] == pytest.approx((both.cluster_x != both.cluster_y).mean())
    assert found["ari"] == pytest.approx(adjusted_rand_score(both.cluster_x, both.cluster_y))
    moves = {(move["from"], move["to"]): move["rows"] for move in found["moves"]}
    assert moves == both.groupby(["cluster_x", "cluster_y"]).size().to_dict()
    sizes = {each["cluster"]: each["new"] for each in found["clusters"]}
    assert sizes == new.cluster.value_counts().to_dict()

    who = pd.read_csv("who.csv").merge(merged, on=["shop", "till"])
    assert len(who) == found["moved"] + found["joined"] + found["left"]
    np.testing.assert_array_equal(
        who[["cluster_from", "cluster_to"]], who[["cluster_x", "cluster_y"]]
    )


def test_the_table_has_a_line_for_each_flow(cli, tmp_path):
    (tmp_path / "old.csv").write_text("id,cluster\n007,rich\n7,rich\n8,=poor\n9,rich\n,rich\n")
    new = "cluster;id\nrich;007\n=poor;7\n=poor;8\nrich;10\n"
    done = cli("compare", "old.csv", "-", "--key", "id", "--plot", "p.svg", stdin=new)
    assert [list(row.values())[:4] for row in done.rows] == [
        ["stayed", "'=poor", "'=poor", "1"],
        ["moved", "rich", "'=poor", "1"],
        ["stayed", "rich", "rich", "1"],
        ["joined", "", "rich", "1"],
        ["left", "rich", "", "1"],
    ]
    assert done.column("share", float) == pytest.approx([1, 1 / 3, 1 / 3, 1 / 2, 1 / 3])
    assert done.err == "warning: left out 1 row with an empty key\n"


def test_two_columns_are_paired_in_order_and_other_numbers_are_noticed(compared, capsys):
    table = "a,b\n" + "0,1\n1,0\n" * 5
    found = compared(table, table, "--cluster-column", "a", "--cluster-column", "b")
    assert (found["moved_share"], found["ari"]) == (1, 1)
    assert "only 0.0% if renumbered" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("new", "words", "complaint"),
    [
        ("a,0\nc,1\nc,1\n", ["--key", "id"], "1.csv has the key 'c' in rows 2 and 3"),
        ("a,0\n", [], "cannot be paired in order"),
        ("c,0\n", ["--key", "id"], "no row has a cluster in both"),
        (",0\n", ["--key", "id"], "no row has a cluster in both"),
        ("", [], "has no rows"),
        ("a,0\n", ["--key", "di"], "no column 'di'"),
        ("a,0\n", ["--changes", "1.csv"], "would overwrite"),
    ],
)
def test_tables_that_cannot_be_paired_are_refused(compared, new, words, complaint):
    with pytest.raises(ClusterctlError, match=complaint):
        compared("id,cluster\na,0\nb,1\n", f"id,cluster\n{new}", *words)


def test_the_picture_accounts_for_every_row_of_many_clusters():
    old = np.append(np.arange(300) % 20, [ABSENT] * 7)
    (axes,) = flow(Flows.of(old, np.arange(307) % 3), list(map(str, range(20))), ("a", "b")).axes
    labels = {text.get_text() for text in axes.texts}
    assert {"joined: 7", "other clusters: 120", "0: 15", "0: 103"} <= labels
