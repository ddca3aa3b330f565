"""A fitted model on its own rows and on new ones."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.errors import DataError
from clusterctl.settings.methods.hdbscan import HdbscanSettings

RANDOM = np.random.default_rng(0)
ROWS = np.r_[
    RANDOM.normal((20, 20), 0.2, (150, 2)),
    RANDOM.normal((28, 20), 2.0, (200, 2)),
    RANDOM.normal((20, 35), 1.0, (100, 2)).round(),
    RANDOM.uniform(10, 45, (40, 2)),
]
NEW = np.r_[RANDOM.uniform(5, 50, (300, 2)), ROWS[::3] + 0.01]
SETTINGS = [
    {},
    {"min_cluster_size": 8, "selection": "leaf"},
    {"min_cluster_size": 300},
    {"k": 1},
    {"k": 4, "assign_noise": True},
    {"metric": "cosine"},
    {"metric": "haversine", "merge_distance": "100km"},
    {"metric": "minkowski", "p": 3},
]


@pytest.fixture(scope="module", params=SETTINGS, ids=str)
def fit(request):
    return fit_hdbscan(ROWS, HdbscanSettings(**request.param))


def test_the_training_rows_land_where_the_fit_put_them(fit):
    assert (fit.model.predict(ROWS) == fit.labels).all()
    assert (fit.model.score(ROWS) == fit.outlier_scores).all()


def test_probabilities_add_up_and_peak_at_the_label(fit):
    rows = np.r_[ROWS, NEW]
    shares, labels = fit.model.proba(rows), fit.model.predict(rows)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares.min() >= 0
    assert (np.append(fit.model.clusters, -1)[shares.argmax(axis=1)] == labels).all()


def test_a_row_gets_the_same_answer_in_any_batch(fit):
    assert (fit.model.proba(NEW)[5:9] == fit.model.proba(NEW[5:9])).all()
    assert fit.model.proba(NEW[:0]).shape == (0, len(fit.model.clusters) + 1)


def test_renumbering_moves_labels_and_probabilities_together(fit):
    numbers = 2 * np.arange(len(fit.model.clusters))[::-1]
    model = fit.model.renumbered(numbers)
    assert (model.predict(NEW) == np.append(numbers, -1)[fit.model.predict(NEW)]).all()
    assert model.proba(NEW)[:, :-1] == pytest.approx(fit.model.proba(NEW)[:, :-1][:, ::-1])


def test_new_rows_are_members_near_a_cluster_and_outliers_far_from_all():
    model, rows = fit_hdbscan(ROWS).model, [[28, 20], [20, 20], [40, 40], [500, 500]]
    assert model.predict(rows).tolist() == [0, 1, -1, -1]
    assert (model.proba(rows).max(axis=1) > [0.9, 0.9, 0.5, 0.99]).all()
    assert model.score(rows)[1] < 0.6 < 0.99 < model.score(rows)[3]


@pytest.mark.parametrize("name", ["selected", "reach", "weights", "nodes", "levels", "groups"])
def test_a_damaged_model_is_refused(name):
    model = fit_hdbscan(ROWS).model
    for damaged in (getattr(model, name)[1:], getattr(model, name) * 0 - 2):
        with pytest.raises(DataError, match=name):
            replace(model, **{name: damaged})


def test_a_tree_with_a_loop_is_refused():
    tree = fit_hdbscan(ROWS).model.tree
    with pytest.raises(DataError, match="parents must come first"):
        replace(tree, parent=np.arange(len(tree.parent)))


def test_proba_needs_little_more_memory_than_its_result():
    rows = np.arange(300).repeat(5) * 10 + np.random.default_rng(0).random(1500)
    model = fit_hdbscan(rows, HdbscanSettings(min_cluster_size=5)).model
    model.proba(rows + 0.01)
    tracemalloc.start()
    shares = model.proba(rows + 0.01)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shares.shape == (1500, 301)
    assert peak < 1.2 * shares.nbytes
