"""`segment` from disk and on a cluster."""

import json

import numpy as np
import pytest
from sklearn.datasets import make_moons

from tests.segment.tables import customers, frame_of


@pytest.mark.parametrize("options", [["--memory-limit", "300M"], ["--scheduler", "local"]])
def test_disk_and_dask_give_the_rows_of_memory(cli, tmp_path, options):
    customers(60_000)[0].drop(columns=["left", "revenue"]).to_parquet(tmp_path / "t.parquet")
    words = ["segment", "t.parquet", "-k", 3, "--keep", "customer_id"]
    assert cli(*words, *options).out == cli(*words).out


def test_kmeans_stands_in_where_density_cannot_hold_the_rows(cli, tmp_path):
    frame_of(make_moons(2000, noise=0.06, random_state=0)[0]).to_csv(
        tmp_path / "t.csv", index=False
    )
    run = cli("segment", "t.csv", "--scheduler", "local", "--summary", "s.json")
    assert "k-means was used" in run.err
    assert json.loads((tmp_path / "s.json").read_text())["method"] == "kmeans"
    assert np.all(run.column("cluster") >= 0)
