"""The laws of a whole fit."""

import numpy as np
import pytest
from scipy.stats import beta, multivariate_normal, wishart
from sklearn.metrics import adjusted_rand_score as ari

from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.densities import densities_of
from clusterctl.core.mixture.em.run import Run
from clusterctl.core.mixture.priors import MEAN_ROWS, NormalWishart, sticks
from clusterctl.core.mixture.search.tuning import TUNING
from clusterctl.errors import FitError
from clusterctl.settings.methods.mixture import SHAPES
from tests.mixture.groups import fit, groups, log_densities, with_gaps


@pytest.mark.parametrize("shape", ["VVV", "EEE", "VVI", "VEE", "EVV"])
@pytest.mark.parametrize("units", [1e-9, 1e9, [1e-9, 1e6], 1e100])
def test_units_change_nothing(shape, units):
    rows, _ = groups([120, 80], apart=4)
    plain, scaled = (fit(each, k=2, covariance=shape).model for each in (rows, rows * units))
    assert (plain.predict(rows) == scaled.predict(rows * units)).all()
    assert scaled.weights == pytest.approx(plain.weights, abs=1e-4)


def test_an_offset_cancels_nothing():
    rows, _ = groups([120, 80])
    plain, shifted = fit(rows, k=2).model, fit(rows + 1e9, k=2).model
    assert shifted.covariances == pytest.approx(plain.covariances, abs=1e-5)


def test_two_repeated_values_keep_positive_variances():
    rows = np.repeat(np.float32([0, 20001]), 20)
    result = fit(rows, k=2)
    assert (result.model.predict(rows) == np.repeat([0, 1], 20)).all()
    assert not len(result.collapsed)


def test_too_few_distinct_rows_are_refused_with_both_numbers():
    with pytest.raises(FitError, match=r"5 clusters from only 3 distinct"):
        fit(np.repeat(np.eye(3), 10, axis=0), k=5)


def test_the_default_fit_of_overlapping_groups_is_the_converged_one():
    rng = np.random.default_rng(0)
    rows = np.append(rng.normal(0, 1, 4000), rng.normal(1.5, 1, 1000))
    default = fit(rows, k=2)
    exact = fit(rows, start=default.model, tol=1e-12, max_iter=20_000)
    assert default.scores.converged
    assert default.scores.log_likelihood == pytest.approx(exact.scores.log_likelihood, abs=0.05)
    assert not fit(rows, k=2, max_iter=2).scores.converged


@pytest.mark.parametrize("shape", ["VVV", "VEV", "EVI"])
def test_a_weight_is_that_many_copies(shape):
    rows = with_gaps(groups([60, 40], 3, apart=6)[0], 0.1)
    copies = np.random.default_rng(0).integers(0, 4, len(rows))
    weighted = fit(rows, weights=copies, k=2, covariance=shape)
    repeated = fit(rows.repeat(copies, axis=0), k=2, covariance=shape)
    assert weighted.scores.bic == pytest.approx(repeated.scores.bic, abs=1e-2)
    assert weighted.model.means == pytest.approx(repeated.model.means, abs=1e-2)


def test_means_are_unbiased_when_one_column_hides_another():
    rows = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 8000)
    rows[4000:] += 10
    rows[rows[:, 0] - np.repeat([0, 10], 4000) > 0.3, 1] = np.nan
    assert np.sort(fit(rows, k=2).model.means[:, 1]) == pytest.approx([0, 10], abs=0.06)


def test_a_start_that_collapses_is_repaired():
    rows, truth = groups([100, 100, 100])
    result = fit(rows, start=[[0, 0], [5, 5], [1e4, 1e4]])
    assert not len(result.collapsed)
    assert ari(truth, result.model.predict(rows)) == 1


def test_a_collapse_that_cannot_be_avoided_is_reported():
    rows = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [[1e6, 1e6]]])
    result = fit(rows, k=2)
    assert list(result.collapsed) == [1]
    assert np.isfinite(result.scores.bic)


def test_a_cluster_with_too_few_values_of_a_column_is_a_collapse_and_not_a_long_run():
    rows, _ = groups([300, 200], 8)
    rows[305:, 0] = np.nan
    result = fit(rows, k=2, init="kmeans", n_init=2)
    assert list(result.collapsed) == [1]
    assert result.scores.iterations < 200


@pytest.mark.parametrize(("sizes", "width"), [([30_000, 20_000], 3), ([600, 500], 80)])
def test_a_fixed_point_is_seen_without_another_pass(sizes, width):
    rows, _ = groups(sizes, width, apart=20)
    result = fit(rows, k=2)
    exact = fit(rows, start=result.model, tol=0, max_iter=3)
    assert result.scores.converged
    assert result.scores.iterations <= 1
    assert result.scores.log_likelihood == pytest.approx(exact.scores.log_likelihood, abs=1e-6)


def test_the_search_finds_every_one_of_many_groups():
    rows, truth = groups([40] * 30, apart=8)
    assert ari(truth, fit(rows, k=30).model.predict(rows)) > 0.995


def test_the_first_start_finds_every_group_in_many_columns(monkeypatch):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(6), [400, 300, 200, 100, 60, 40])
    rows = rng.normal(size=(6, 100))[truth] + rng.normal(size=(len(truth), 100))
    monkeypatch.setattr(TUNING, "most_work", 0)
    assert ari(truth, fit(rows, k=6, covariance="diag").model.predict(rows)) == 1


def test_a_sampled_search_keeps_a_small_far_cluster_and_scores_all_rows():
    rows, truth = groups([40_000, 30_000, 12], apart=40)
    result = fit(rows, k=3)
    assert (result.model.predict(rows) == truth).all()
    assert result.scores.log_likelihood == pytest.approx(log_densities(result.model, rows).sum())


def test_clusters_are_numbered_by_their_rows():
    rows = np.random.default_rng(2).normal(size=(300, 2))
    sizes = np.bincount(fit(rows, k=4, n_init=5).model.predict(rows), minlength=4)
    assert (np.diff(sizes) <= 0).all()


@pytest.mark.parametrize(
    ("sizes", "width", "shape"),
    [([80] * 4, 2, "VVV"), ([300, 100, 30], 6, "VVV"), ([6000] * 2, 1, "VVV")]
    + [([90, 60, 50], 3, shape) for shape in ("EII", "VVI", "EEE", "VEV", "VVE")],
)
def test_a_bayesian_fit_drops_spare_clusters(sizes, width, shape):
    rows, truth = groups(sizes, width)
    model = fit(rows, k=3 * len(sizes), covariance=shape, bayesian=True).model
    assert len(model.clusters) == len(sizes)
    assert ari(truth, model.predict(rows)) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [20, 60])
@pytest.mark.parametrize("shape", ["VVV", "EEE"])
def test_a_bayesian_fit_survives_rows_that_lie_in_a_plane(shape, width):
    flat, truth = groups([900, 600], 3, apart=30)
    rows = flat @ np.random.default_rng(0).normal(size=(3, width))
    result = fit(rows, k=4, covariance=shape, bayesian=True)
    assert np.isfinite([result.bound, result.scores.log_likelihood]).all()
    assert ari(truth, result.model.predict(rows)) == 1


def test_a_bayesian_fit_of_whole_covariances_needs_more_rows_than_columns():
    rows, truth = groups([20, 20], 50)
    with pytest.raises(FitError, match="more rows than columns"):
        fit(rows, k=4, covariance="full", bayesian=True)
    assert ari(truth, fit(rows, k=4, bayesian=True).model.predict(rows)) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_bayesian_fit_finds_every_group_under_a_tight_ceiling(seed):
    rng, truth = np.random.default_rng(seed), np.arange(10).repeat(np.arange(1, 11) * 100)
    rows = rng.normal(size=(len(truth), 40)) + rng.normal(0, 1.6, (10, 40))[truth]
    assert ari(truth, fit(rows, k=10, covariance="diag", bayesian=True).model.predict(rows)) == 1


def test_a_bayesian_fit_takes_weights_and_gaps():
    rows, _ = groups([100, 80, 60], 4)
    result = fit(with_gaps(rows, 0.1), weights=np.full(len(rows), 1.5), k=9, bayesian=True)
    assert result.scores.k == 3
    assert result.bound < result.scores.log_likelihood


def test_the_priors_divergence_is_the_definitions():
    rng, size, mean = np.random.default_rng(0), 7.0, np.array([3.0, -1.0])
    covariance, typical = np.array([[2.0, 0.5], [0.5, 1.0]]), np.diag([1.5, 0.7])
    prior = NormalWishart(Components.of(np.ones(1), np.zeros((1, 2)), typical[None]))
    posterior = wishart(4 + size, np.linalg.inv(covariance) / (4 + size))
    ratios = []
    for precision in posterior.rvs(1500, random_state=rng):
        spread = np.linalg.inv(precision)
        own = multivariate_normal(mean, spread / (MEAN_ROWS + size))
        before = multivariate_normal.logpdf(own.rvs(random_state=rng), cov=spread / MEAN_ROWS)
        before += wishart.logpdf(precision, 4, np.linalg.inv(typical) / 4)
        ratios.append(posterior.logpdf(precision) - own.entropy() - before)
    densities = densities_of(Components.of(np.ones(1), mean[None], covariance[None]), Domain())
    assert prior.divergence(np.array([size]), densities) == pytest.approx(np.mean(ratios), abs=0.08)
    assert sticks(np.array([3.0, 9.0]))[2] == pytest.approx(
        -beta(10, 4).entropy() - beta(4, 1).entropy()
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_model_is_its_own_m_step(shape):
    model = fit(groups([80, 60, 40], 3, apart=5)[0], k=3, covariance=shape).model
    again = Run.at(model.components, shape, np.full(3, 1e-10)).trial()[0]
    assert again.matrices == pytest.approx(model.components.matrices, abs=1e-4)
