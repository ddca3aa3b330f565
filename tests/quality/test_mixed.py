"""The automatic choices on labelled tables of numbers and categories, and on the battery."""

import numpy as np
import pandas as pd
import pytest

import clusterctl
from clusterctl import KMeansSettings, MixtureSettings, SelectionSettings
from clusterctl.core.blocks import as_blocks
from clusterctl.core.scaling import choose_scaling


@pytest.mark.parametrize(
    ("fit", "settings", "least"),
    [(clusterctl.fit_kmeans, KMeansSettings, 0.38), (clusterctl.fit_gmm, MixtureSettings, 0.35)],
    ids=["kmeans", "fit-gmm"],
)
def test_classes_are_found_with_k_given(mixed, fit, settings, least):
    options = {"exclude": "truth", "categorical": "auto"}
    scores = [
        each.ari(fit(pd.read_csv(each.path), settings(k=each.k), **options).labels)
        for each in mixed
    ]
    print(f"mean adjusted Rand index {np.mean(scores):.3f}:", np.round(scores, 2))
    assert np.mean(scores) >= least


def test_coordinates_in_one_unit_are_not_scaled(battery):
    scaled = [e.name for e in battery if choose_scaling(as_blocks(e.rows), "auto").method != "none"]
    print("scaled:", *scaled)
    assert all(name.startswith("uci") for name in scaled)


@pytest.mark.slow
@pytest.mark.parametrize("k", [1, 3])
def test_skewed_groups_are_counted_19_times_in_20(k):
    draws = [
        lambda rng, level: rng.lognormal(2 * level, 1 if k == 1 else 0.5),
        lambda rng, level: rng.gamma(3, 8.0**level),
        lambda rng, level: rng.exponential(30.0**level),
        lambda rng, level: rng.poisson(2 * 4.0**level),
        lambda rng, level: rng.lognormal(2 * level, 0.5) * (rng.random(level.shape) < 0.7),
    ]
    found = []
    for seed in range(40):
        rng = np.random.default_rng(100 + seed)
        levels = np.array([rng.permutation(k) for _ in range(4)]).T
        rows = draws[seed % 5](rng, levels[rng.choice(k, 2000, p=rng.dirichlet([8] * k))])
        table = pd.DataFrame(rows).add_prefix("x")
        found.append(clusterctl.select_k(table, SelectionSettings()).facts["k"])
    print(found)
    assert found.count(k) >= 38
