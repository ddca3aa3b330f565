"""DBSCAN against its definition and scikit-learn."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_iris, make_moons
from sklearn.metrics import adjusted_rand_score

from clusterctl.core import threads
from clusterctl.core.dbscan import fit_dbscan
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import DataError, FitError, UsageError
from clusterctl.settings.methods.dbscan import DbscanSettings


def fit(rows, weights=None, **settings):
    return fit_dbscan(rows, DbscanSettings(**settings), weights=weights)


def table(seed, width=None):
    rng = np.random.default_rng(seed)
    shape = rng.choice([3, 40, 300, 600]), width or rng.choice([1, 2, 3, 20])
    if seed % 2:
        return rng.integers(1, 25 if shape[1] < 4 else 3, shape).astype(float)
    return rng.normal(size=shape) + 5 * rng.integers(4, size=(shape[0], 1))


def by_definition(distances, weights, eps, min_samples):
    """Labels up to their numbering, and the core rows. The rows are sorted by coordinates."""
    near = distances <= eps
    core = (near @ weights >= min_samples) & (weights > 0)
    _, components = connected_components(near & core & core[:, None])
    nearest = np.where(core, distances, np.inf).argmin(axis=1)
    return np.where((near & core).any(axis=1), components[nearest], -1), core


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "haversine"]
)
def test_labels_match_the_definition_and_predict_repeats_them(metric):
    p = 3.0 if metric == "minkowski" else None
    for seed in range(30):
        rng, rows = np.random.default_rng(seed), table(seed, 2 if metric == "haversine" else None)
        rows = rows[np.lexsort(Metric(metric, p).embed(rows).T[::-1])]
        distances = Metric(metric, p).between(rows, rows)
        weights = rng.integers(9, size=len(rows)) / 4 if seed % 3 else np.ones(len(rows))
        weights[0] = 1
        eps = np.quantile(distances, rng.choice([0.005, 0.02, 0.1])) * 1.000123 + 1e-7
        need = int(rng.choice([1, 4, 12]))
        typed = f"{eps}km" if metric == "haversine" else eps
        found = fit(rows, weights, eps=typed, min_samples=need, metric=metric, p=p)
        labels, core = by_definition(distances, weights, eps, need)
        np.testing.assert_array_equal(found.core, core)
        np.testing.assert_array_equal(found.labels < 0, labels < 0)
        if metric != "cosine":  # its points tie more finely than its distances show
            assert len({*zip(found.labels, labels, strict=True)}) == len({*labels})
        assert len({*found.labels}) == len({*labels})
        assert len({*zip(found.labels[core], labels[core], strict=True)}) == len({*labels[core]})
        np.testing.assert_array_equal(found.model.predict(rows), found.labels)


@pytest.mark.parametrize("eps", [0.2, 0.3, 0.4, 0.5, 0.6, 0.9])
def test_core_rows_and_noise_equal_scikit_learns_on_decimals_that_tie_with_eps(eps):
    rows = load_iris().data
    found, peer = fit(rows, eps=eps), DBSCAN(eps=eps, leaf_size=200).fit(rows)
    np.testing.assert_array_equal(np.flatnonzero(found.core), peer.core_sample_indices_)
    np.testing.assert_array_equal(found.labels < 0, peer.labels_ < 0)


@pytest.mark.parametrize(("width", "eps"), [(2, 0.02), (2, 0.1), (6, 0.7)])
def test_threads_that_share_the_sets_find_scikit_learns_clusters(width, eps, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(20_000, width))
    peer = DBSCAN(eps=eps).fit(rows)
    monkeypatch.setattr(threads, "_threads", 1)
    alone = fit(rows, eps=eps)
    assert adjusted_rand_score(alone.labels[alone.core], peer.labels_[alone.core]) == 1
    monkeypatch.setattr(threads, "_threads", 4)
    for _ in range(3):
        np.testing.assert_array_equal(fit(rows, eps=eps).labels, alone.labels)


@pytest.mark.parametrize("settings", [{}, {"eps": 1}, {"metric": "cosine"}, {"assign_noise": True}])
def test_row_order_changes_no_label(settings):
    for seed in range(12):
        rows = table(seed)
        shuffle = np.random.default_rng(seed).permutation(len(rows))
        np.testing.assert_array_equal(
            fit(rows[shuffle], min_samples=3, **settings).labels,
            fit(rows, min_samples=3, **settings).labels[shuffle],
        )


def test_a_weight_is_that_many_copies():
    rows, counts = make_moons(300, noise=0.1, random_state=0)[0], np.arange(300) % 4
    copied = fit(rows.repeat(counts, axis=0))
    np.testing.assert_array_equal(fit(rows, counts).labels.repeat(counts), copied.labels)


@pytest.mark.parametrize("eps", [2, 1e200])
def test_an_eps_that_covers_everything_needs_no_neighbour_lists(eps):
    assert not fit(np.random.default_rng(0).random((200_001, 2)), eps=eps).labels.any()


@pytest.mark.parametrize("direction", [1, -1])
def test_a_border_row_joins_its_nearest_core_row(direction):
    rows = np.array([-90, -60, -30, 0, 95, 175, 210, 240, 270])[::direction]
    labels = fit(rows, eps=100, min_samples=4).labels[::direction]
    assert labels.tolist() == [1, 1, 1, 1, 0, 0, 0, 0, 0]


def test_ties_go_to_the_smallest_coordinates():
    rows = np.array([26, 24, 22, 20, 10, 0, -2, -4, -6])
    assert fit(rows, eps=10, min_samples=4).labels.tolist() == [1, 1, 1, 1, 0, 0, 0, 0, 0]
    assert fit([9, 9, 5, 5, 7, 7], eps=1, min_samples=2).labels.tolist() == [2, 2, 0, 0, 1, 1]


def test_assign_noise_gives_every_row_its_nearest_core_row():
    found = fit([0, 1, 2, 10, 11, 5, 7, 99], eps=1, min_samples=2, assign_noise=True)
    assert found.labels.tolist() == [0, 0, 0, 1, 1, 0, 1, 1]
    assert found.model.predict([-50, 50]).tolist() == [0, 1]
    with pytest.raises(FitError, match="no row is a core row"):
        fit([0, 5], eps=1, assign_noise=True)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_chosen_eps_finds_the_moons_in_any_unit_and_despite_an_outlier(unit):
    rows, truth = make_moons(1000, noise=0.05, random_state=0)
    found = fit(np.vstack([rows, [1e4, 1e4]]) * unit)
    assert adjusted_rand_score(found.labels[:-1], truth) > 0.9
    assert found.labels[-1] == -1


def test_rows_with_enough_copies_do_not_drag_the_chosen_eps_to_zero():
    rng = np.random.default_rng(0)
    rows = np.rint(rng.normal(0, 4, (20_000, 2)) + 100 * (np.arange(20_000) % 2)[:, None])
    assert fit(rows).labels.max() == 1
    assert fit(np.repeat([0, 10, 100], [20, 10, 1])).labels[[0, 20, 30]].tolist() == [0, 1, -1]


@pytest.mark.parametrize("count", [1, 2, 4])
def test_fewer_rows_than_min_samples_are_noise(count):
    found = fit(np.arange(count))
    assert (found.labels == -1).all()
    assert (found.model.predict([0, 1]) == -1).all()


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_values_beyond_the_range_of_squares_are_refused(size):
    with pytest.raises(DataError, match="scale"):
        fit(np.array([0, 1, 2, 10, 11, 12]) * size, eps=size, min_samples=2)


@pytest.mark.parametrize(
    "settings",
    [{"eps": "2km"}, {"eps": 2, "metric": "haversine"}, {"eps": "-2km", "metric": "haversine"}],
)
def test_units_go_with_haversine_alone(settings):
    with pytest.raises(UsageError, match="--eps"):
        DbscanSettings(**settings)


@pytest.mark.parametrize("count", [3000, 18_000, 150_000])
def test_the_defaults_make_no_clusters_of_chance_clumps_in_the_tails(count):
    rows = np.random.default_rng(0).normal(size=(count, 2)) + 20 * (np.arange(count) % 3)[:, None]
    assert fit(rows).labels.max() == 2
    assert fit(rows, eps=1).min_samples == 5


@pytest.mark.parametrize("p", [2.5, 3, 4, 7])
@pytest.mark.parametrize("eps", [0.1, 0.3, 0.7, 1.1])
def test_eps_is_inclusive_under_any_power(p, eps):
    settings = DbscanSettings(eps=eps, min_samples=2, metric="minkowski", p=p)
    assert fit_dbscan([0, eps, 9], settings).labels.tolist() == [0, 0, -1]
