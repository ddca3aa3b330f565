"""Whole fits, and their models."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from clusterctl.core.graph.fit import fit_leiden
from clusterctl.errors import DataError, FitError, UsageError
from clusterctl.settings.methods.leiden import LeidenSettings

COSINE = LeidenSettings(metric="cosine")


def groups(sizes, noise=0.6, width=32, seed=0):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.arange(len(sizes)).repeat(sizes))
    centres = random.normal(size=(len(sizes), width))
    return centres[truth] + noise * random.normal(size=(len(truth), width)), truth


@pytest.fixture(scope="module")
def overlapping():
    rows, truth = groups([400] * 6, noise=1.5)
    return rows, truth, fit_leiden(rows[:1500], COSINE)


@pytest.mark.parametrize("sizes", [[900, 600], [500] * 4, [800, 200, 60, 25], [20] * 150])
def test_the_resolution_suits_few_groups_and_many(sizes):
    rows, truth = groups(sizes)
    fit = fit_leiden(rows, COSINE)
    assert ari(truth, fit.labels) > 0.98
    assert (np.diff(np.bincount(fit.labels)) <= 0).all()
    assert fit.choice.stability > 0.9


def test_flat_groups_are_not_cut_into_tiles():
    rows, truth = groups([1500, 1000], noise=0.05, width=2)
    assert ari(truth, fit_leiden(rows).labels) == 1


def test_the_chosen_settings_and_the_alternatives_give_what_is_said(overlapping):
    rows, _, fit = overlapping
    assert (fit_leiden(rows[:1500], fit.settings).labels == fit.labels).all()
    for other in filter(None, (fit.choice.coarser, fit.choice.finer)):
        again = fit_leiden(rows[:1500], replace(COSINE, resolution=other.resolution))
        assert len(again.model.clusters) == other.k
    assert fit.choice.finer.k > len(fit.model.clusters)


@pytest.mark.parametrize("width", [8, 384])
def test_noise_is_called_noise(width):
    assert fit_leiden(groups([1000], width=width)[0]).choice.like_noise


def test_weak_groups_and_one_small_group_are_not_noise(overlapping):
    assert not overlapping[2].choice.like_noise
    assert not fit_leiden(groups([970, 30])[0]).choice.like_noise


@pytest.mark.parametrize("k", [1, 2, 5, 17, 120, 300])
def test_k_is_exact(k):
    rows, truth = groups([60] * 5, noise=0.1)  # a graph in five pieces
    fit = fit_leiden(rows, LeidenSettings(k=k))
    assert np.unique(fit.labels).tolist() == list(range(k))
    assert len(set(zip(truth, fit.labels, strict=True))) == max(k, 5)
    assert (fit.model.predict(rows) == fit.labels).all()


def test_pieces_of_the_graph_join_the_nearest():
    rows, truth = groups([100, 100, 30, 30], noise=0.1)
    rows[truth % 2 == 1] += 50
    assert ari(truth % 2, fit_leiden(rows, LeidenSettings(k=2)).labels) == 1


def test_a_large_k_finds_small_groups_before_it_cuts_large_ones():
    rows, truth = groups([700, 300, *[12] * 10])
    assert ari(truth, fit_leiden(rows, replace(COSINE, k=12)).labels) > 0.85


def test_training_rows_keep_their_labels_and_new_ones_do_as_well(overlapping):
    rows, truth, fit = overlapping
    labels, scores = fit.model.assess(rows)
    assert (labels == fit.model.predict(rows)).all()
    assert (labels[:1500] == fit.labels).all()
    assert ari(truth[1500:], labels[1500:]) > ari(truth[:1500], fit.labels) - 0.06
    assert 0.02 < (scores[1500:] > np.quantile(scores[:1500], 0.95)).mean() < 0.13
    assert len(fit.model.prototypes) < 1500 / 4


def test_wrong_rows_are_weak_members(overlapping):
    _, truth, fit = overlapping
    usual = np.array([np.bincount(truth[:1500][fit.labels == c]).argmax() for c in range(6)])
    right = usual[fit.labels] == truth[:1500]
    assert 0 <= fit.strengths.min() <= fit.strengths.max() <= 1
    assert fit.strengths[~right].mean() < fit.strengths[right].mean() - 0.2


def test_renumbering(overlapping):
    rows, _, fit = overlapping
    numbers = np.array([9, 2, 7, 0, 4, 30])
    assert (fit.model.renumbered(numbers).predict(rows) == numbers[fit.model.predict(rows)]).all()


def test_order_and_precision_change_nothing(overlapping):
    rows, _, fit = overlapping
    assert (fit_leiden(rows[:1500][::-1].astype("f4"), COSINE).labels == fit.labels[::-1]).all()


def test_weights_count_as_copies(overlapping):
    rows, weights = overlapping[0][:600], np.arange(600) % 4
    weighted, copied = fit_leiden(rows, weights=weights), fit_leiden(rows.repeat(weights, axis=0))
    assert (weighted.labels.repeat(weights) == copied.labels).all()
    assert (weighted.labels == copied.model.predict(rows)).all()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([[1, 2]], [0]),
        ([[1, 2]] * 40, [0] * 40),
        ([[0, 0]] * 30 + [[5, 5]] * 20, [0] * 30 + [1] * 20),
        (np.eye(3).repeat([9, 8, 7], axis=0), [0] * 9 + [1] * 8 + [2] * 7),
        ([0, 1, 2, 50, 51] * 10, [0, 0, 0, 1, 1] * 10),
        ([0, 1, 2, 3, 100, 101, 102], [0, 0, 0, 0, 1, 1, 1]),
    ],
)
def test_fewer_rows_than_neighbours(rows, expected):
    fit = fit_leiden(rows)
    assert fit.labels.tolist() == fit.model.predict(rows).tolist() == expected
    assert np.isfinite([*fit.model.score(rows), *fit.strengths, fit.modularity]).all()


def test_many_copies_of_a_few_rows_stay_in_their_groups():
    rows, truth = groups([200] * 3)
    counts = np.where(np.arange(600) < 6, 500, 1)
    assert ari(truth, fit_leiden(rows, weights=counts).labels) > 0.95


def test_places_across_the_date_line():
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 2)) + np.array([[10, 180], [40, 0]])[np.arange(600) % 2]
    rows[:, 1] = (rows[:, 1] + 180) % 360 - 180
    model = fit_leiden(rows, LeidenSettings(metric="haversine")).model
    labels, kilometres = model.assess([[10, 179.9], [10, -179.9], [40, 0]])
    assert labels[0] == labels[1] != labels[2]
    assert kilometres.max() < 100


@pytest.mark.parametrize(
    ("rows", "settings", "error", "words"),
    [
        (np.eye(3)[[0, 1, 1]], LeidenSettings(k=3), FitError, "distinct rows"),
        (np.eye(3), LeidenSettings(k=2, resolution=1), UsageError, "only one"),
        (np.eye(3, 2), COSINE, DataError, "row of zeros"),
        (np.eye(3) * 1e60, COSINE, DataError, "rescale"),
        (np.full((3, 2), np.nan, "f4"), COSINE, DataError, "missing"),
        (np.empty((0, 2)), COSINE, DataError, "no rows"),
    ],
)
def test_refusals(rows, settings, error, words):
    with pytest.raises(error, match=words):
        fit_leiden(rows, settings)


@pytest.mark.parametrize("name", ["groups", "homes", "fingerprints", "prototypes"])
def test_a_damaged_model_is_refused(overlapping, name):
    model = overlapping[2].model
    values = getattr(model, name)
    with pytest.raises(DataError):
        replace(model, **{name: values * np.nan if name == "prototypes" else -values})
