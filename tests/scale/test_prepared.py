"""Transformations, categories, filled gaps and relative weights: the same on disk and on Dask."""

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

from clusterctl import load_model
from clusterctl.files.store.budget import LEAST

ROWS = 30_000


@pytest.fixture(scope="module")
def customers(tmp_path_factory):
    rng = np.random.default_rng(0)
    group = np.arange(ROWS) * 3 // ROWS
    table = pd.DataFrame(
        {
            "spend": rng.lognormal(2 * group, 0.6),
            "refunds": rng.lognormal(group, 0.5) * (rng.random(ROWS) < 0.6),
            "age": rng.normal(30 + 15 * group, 4),
            "plan": np.array(["a", "b", "c"])[(group + (rng.random(ROWS) < 0.2)) % 3],
        }
    ).mask(rng.random((ROWS, 4)) < 0.03)
    path = tmp_path_factory.mktemp("customers") / "customers.parquet"
    table.assign(w=rng.random(ROWS)).to_parquet(path, row_group_size=7000)
    return path


@pytest.mark.parametrize("method", ["fit-gmm", "kmeans"])
def test_disk_and_a_cluster_choose_as_memory_does(cli, cluster, customers, tmp_path, method):
    words = method, customers, "-k", 3, "-w", "w", "--categorical", "auto", "--transform", "auto"
    places = {
        "memory": (),
        "disk": ("--memory-limit", LEAST),
        "dask": ("--scheduler", cluster.address),
    }
    for name, options in places.items():
        cli(*words, *options, "-m", f"{name}.json", "-o", f"{name}.parquet")
    features = [load_model(tmp_path / f"{name}.json").features for name in places]
    labels = [parquet.read_table(tmp_path / f"{name}.parquet")["cluster"] for name in places]
    assert {"spend", "refunds"} <= {each.column for each in features[0].transformed}
    assert features[0] == features[1] == features[2]
    assert labels[0] == labels[1] == labels[2]
