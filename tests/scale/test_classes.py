"""Latent classes with noise, and a Bayesian fit of them: the same on disk and on Dask."""

import numpy as np
import pandas as pd
import pytest

from clusterctl import load_model
from clusterctl.files.store.budget import LEAST
from tests.mixture.test_classes import mixed


@pytest.mark.parametrize("option", ["--noise", "--bayesian"])
def test_disk_and_a_cluster_fit_as_memory_does(cli, cluster, tmp_path, option):
    rows, _ = mixed(2, (15_000, 10_000, 5000), apart=6)
    rows[::50, :2] = np.random.default_rng(1).uniform(-30, 30, (600, 2))
    table = pd.DataFrame(rows, columns=[*"xyabcdef"])
    table.to_parquet(tmp_path / "t.parquet", row_group_size=7000)
    words = "fit-gmm", "t.parquet", "-k3", "--categorical=a,b,c,d,e,f", option, "--labels-only"
    models = []
    for place in (), ("--memory-limit", LEAST), ("--scheduler", cluster.address):
        cli(*words, *place, "-m", "m.json")
        models.append(load_model(tmp_path / "m.json").parameters)
    assert models[0].noise_weight == pytest.approx(0.02 * (option == "--noise"), abs=0.004)
    for model in models[1:]:
        assert model.proba(rows) == pytest.approx(models[0].proba(rows), abs=1e-6)
