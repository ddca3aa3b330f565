"""Counts, codes, copies and weights, under the automatic choices of HDBSCAN and DBSCAN."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.dbscan import fit_dbscan
from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.settings.methods.hdbscan import HdbscanSettings

both = pytest.mark.parametrize("fit", [fit_hdbscan, fit_dbscan])
MOONS, TRUTH = make_moons(1000, noise=0.05, random_state=1)
CODES = np.random.default_rng(0).integers(3, size=1000)
STEPPED = {
    "code": CODES * 10.0,
    "flag": CODES == 0,
    "indicators": np.eye(3)[CODES],
    "log of a count": np.log1p(np.random.default_rng(1).poisson(2, 1000)),
}


@both
@pytest.mark.parametrize("name", STEPPED)
def test_steps_are_not_gaps_and_hide_no_shape(fit, name):
    rows = np.c_[MOONS, STEPPED[name]]
    found = fit(rows)
    assert adjusted_rand_score(TRUTH, found.labels) > 0.9
    assert (found.model.predict(rows) == found.labels).all()


def test_a_given_size_keeps_steps_unless_told_to_close_them():
    rows = np.c_[MOONS, STEPPED["code"]]
    assert fit_hdbscan(rows, HdbscanSettings(min_cluster_size=30)).labels.max() == 5
    chosen = fit_hdbscan(rows)
    assert (fit_hdbscan(rows, chosen.settings).labels == chosen.labels).all()


def test_a_gap_of_many_steps_is_a_gap():
    rng = np.random.default_rng(0)
    rows = np.c_[rng.normal(size=1000), rng.poisson(2, 1000) + 25 * TRUTH]
    assert adjusted_rand_score(TRUTH, fit_hdbscan(rows).labels) > 0.95


@both
def test_the_values_of_one_count_are_one_group(fit):
    assert fit(np.random.default_rng(0).poisson(5, 3000)).labels.max() == 0


@pytest.mark.parametrize(("places", "size"), [(12, None), (25, None), (80, None), (80, 5)])
def test_repeated_places_are_each_a_cluster(places, size):
    rows = np.random.default_rng(0).random((places, 2)).repeat(15, axis=0)
    labels = fit_hdbscan(rows, HdbscanSettings(min_cluster_size=size)).labels
    assert adjusted_rand_score(np.arange(places).repeat(15), labels) == 1


@both
def test_equal_counts_give_the_answer_of_the_distinct_rows(fit):
    assert (fit(MOONS, weights=np.full(1000, 3000)).labels == fit(MOONS).labels).all()


def test_short_runs_with_plain_gaps_are_clusters():
    rows = [1, 2, 2, 4, 5, 40, 41, 43, 44, 44, 45, 70, 71, 72, 72, 74]
    assert fit_hdbscan(rows).labels.tolist() == [1] * 5 + [0] * 6 + [2] * 5


@pytest.mark.parametrize(("count", "width"), [(60, 2), (300, 2), (1500, 2)])
def test_an_even_spread_is_seldom_split(count, width):
    tables = (np.random.default_rng(seed).random((count, width)) for seed in range(60))
    assert sum(not fit_hdbscan(rows).one_group for rows in tables) <= 3
