"""Choosing k and the shape."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from clusterctl.core.mixture.search.tuning import TUNING
from clusterctl.core.threads import set_threads, thread_count
from tests.mixture.groups import fit, groups, log_densities, select


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("criterion", ["bic", "icl", "cv", "silhouette", "davies-bouldin"])
def test_clear_groups_are_found(criterion):
    rows, _ = groups([120, 90, 60])
    selection = select(rows, k=range(1, 6), criterion=criterion, covariance="full")
    assert selection.best.scores.k == 3
    assert selection.candidates[0].status == "converged"


def test_candidates_are_ranked_and_the_winners_scores_are_its_models():
    rows, _ = groups([9000, 5000, 3000], apart=3)
    selection = select(rows, k=range(1, 6), covariance="full,diag")
    best, shares = selection.best, selection.best.model.proba(rows)
    likelihood = log_densities(best.model, rows).sum()
    assert best.scores.k == 3
    assert best.scores.bic == pytest.approx(-2 * likelihood + 17 * np.log(len(rows)))
    assert best.scores.icl - best.scores.bic == pytest.approx(-2 * np.log(shares.max(1)).sum())
    bics = [each.scores.bic for each in selection.candidates if each.eligible]
    assert bics == sorted(bics)
    assert "stopped early" in {each.status for each in selection.candidates}


def test_a_fit_without_k_is_the_selections():
    rows, _ = groups([100, 60], apart=4)
    assert (fit(rows).model.means == select(rows).best.model.means).all()
    assert fit(rows, k=range(1, 4), init="random").scores.k == 2


def test_only_the_default_range_widens():
    rows, _ = groups([40] * 15, apart=12)
    assert select(rows).best.scores.k == 15
    assert max(each.scores.k for each in select(rows, k=range(1, 10)).candidates) == 9


@pytest.mark.parametrize("count", [8, 9, 10, 16])
def test_a_k_beside_the_edge_of_the_range_is_found(count):
    centres = 8 * np.column_stack(divmod(np.arange(count), 4))
    rows = centres.repeat([150, *[30] * (count - 1)], axis=0) + noise(120 + 30 * count, 2)
    assert select(rows, covariance="VII,VVV").best.scores.k == count


def test_a_short_budget_still_scores_every_shape_and_finds_the_best(monkeypatch):
    rows, _ = groups([120, 90, 60], 3)
    free = select(rows, k=range(1, 6))
    monkeypatch.setattr(TUNING, "most_work", 0)
    short = select(rows, k=range(1, 6))
    assert len(short.candidates) == len(free.candidates)
    assert short.best.scores.bic == pytest.approx(free.best.scores.bic, abs=0.01)


def test_noise_in_the_sample_does_not_widen_the_range():
    rows, _ = groups([60_000, 50_000, 40_000], 4, apart=2.5)
    selection = select(rows, covariance="full")
    assert (selection.best.scores.k, len(selection.candidates)) == (3, 9)


def test_a_curve_that_never_turns_is_reported():
    rows = noise(45, 6).repeat(12, axis=0) + 0.01 * noise(540, 6)
    assert 1 < select(rows, covariance="EII").best.flattens_at < 30


def test_a_copied_column_is_named_and_ends_nothing():
    rows = noise(30, 6) + 1e6
    rows[:, 5] = rows[:, 0]
    selection = select(rows, k=range(1, 9))
    assert list(selection.best.redundant) == [5]
    assert np.isfinite([each.scores.bic for each in selection.candidates]).all()


@pytest.mark.parametrize("far", [15, 1e3, 1e9])
@pytest.mark.parametrize("width", [1, 2])
def test_one_far_row_does_not_get_a_cluster_against_the_rest(width, far):
    rows = np.vstack([noise(200, width), np.full((1, width), far)])
    selection = select(rows)
    assert np.isfinite([each.scores.bic for each in selection.candidates]).all()
    assert selection.best.model.weights.min() * len(rows) > 1.5


def test_one_far_row_does_not_hide_real_groups():
    rows, truth = groups([100, 80, 60])
    assert ari(truth, select(np.vstack([rows, [[1e7, 0]]])).best.model.predict(rows)) > 0.9


@pytest.mark.parametrize("copies", [12, 400])
def test_a_repeated_row_does_not_win_by_collapse(copies):
    rows = np.vstack([noise(200, 2), np.full((copies, 2), 0.5)])
    assert np.linalg.eigvalsh(select(rows).best.model.full_covariances).min() > 1e-4


@pytest.mark.parametrize("width", [1, 2])
def test_rounding_makes_no_clusters(width):
    assert select(np.round(1.5 * noise(500, width))).best.scores.k == 1


def test_flags_and_counts_leave_groups_whole():
    rows, truth = groups([200, 150])
    rng = np.random.default_rng(0)
    rows = np.column_stack([rows, truth, rng.poisson(2 + 5 * truth)])
    labels = select(rows).best.model.predict(rows)
    assert 2 <= labels.max() + 1 <= 4
    assert all(len(set(truth[labels == each])) == 1 for each in set(labels))


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (5, 2), (12, 40)])
def test_tiny_tables_get_an_answer(shape):
    assert np.isfinite(select(noise(*shape)).best.scores.bic)


def test_stability_tells_real_groups_from_arbitrary_ones():
    rows, _ = groups([120, 100])
    selection = select(rows, k=range(2, 7), covariance="EII", stability=4)
    stability = {each.scores.k: each.measures["stability"] for each in selection.candidates}
    assert stability[2] == 1
    assert stability[6] < 0.9


@pytest.mark.parametrize("side", [12, 110])
def test_threads_change_no_bit(side):
    grid, before, found = np.indices((side, side)).reshape(2, -1).T, thread_count(), []
    for threads in (1, 3):
        set_threads(threads)
        selection = select(grid, k=range(2, 5), covariance="VVE,diag")
        found.append([each.scores for each in selection.candidates])
    set_threads(before)
    assert found[0] == found[1]


def test_an_amount_that_is_often_zero_is_no_collapse():
    rows, truth = groups([200, 150], apart=20)
    rows[truth == 0, 0] = 0
    assert ari(truth, select(rows, covariance="full").best.model.predict(rows)) == 1


def test_a_few_heavy_rows_are_no_cluster():
    found = []
    for seed in range(8):
        weights = np.random.default_rng(seed).lognormal(size=300)
        weights *= weights.sum() / (weights @ weights)
        rows, _ = groups([180, 120], seed=seed)
        found.append(select(rows, weights=weights, k=range(1, 5), covariance="full").best.scores.k)
    assert found.count(2) >= 7


def test_wide_tables_get_whole_covariances_only_by_name():
    rows, _ = groups([300, 200], 101)
    assert fit(rows, k=2).model.covariance == "VVI"
    assert {each.scores.covariance[2] for each in select(rows, k=2).candidates} == {"I"}
    assert fit(rows, k=2, covariance="full").model.covariance == "VVV"


def test_dear_refits_are_kept_for_the_best_at_each_k(monkeypatch):
    monkeypatch.setattr(TUNING, "most_work", 1e7)
    selection = select(groups([120, 100])[0], k=range(1, 5), criterion="cv", stability=2)
    judged = [each for each in selection.candidates if each.value("cv") > -np.inf]
    assert {each.scores.k for each in judged} == {1, 2, 3, 4}
    assert len(judged) <= 8
    assert selection.candidates[0].measures["stability"] > 0.5
