"""EM's steps, against scikit-learn, mclust and the definitions."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.matrices import cholesky, exceeds, invert_lower
from clusterctl.core.mixture.em.maximisation import Family, maximise
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.shapes import along_columns, parameter_count
from clusterctl.settings.methods.mixture import ALIASES, SHAPES
from tests.mixture.groups import conditional, fit, groups, log_densities, log_joint, with_gaps

MCLUST = json.loads((Path(__file__).parent / "mclust_steps.json").read_text())
ITERATIVE = ("VEI", "VEE", "EVE", "VVE", "VEV")


def unit_start(centres, shape="VVV"):
    k, d = centres.shape
    covariances = np.ones((k, d)) if along_columns(shape) else np.array([np.eye(d)] * k)
    return Mixture.of(Components.of(np.ones(k), centres, covariances), shape)


@pytest.mark.filterwarnings("ignore:Best performing")
@pytest.mark.parametrize("width", [1, 3, 7, 26])
@pytest.mark.parametrize("name", ALIASES)
def test_steps_match_scikit_learn(name, width):
    rows, _ = groups([300, 200, 100], width, apart=2)
    centres = rows[[0, 300, 500]]
    start = unit_start(centres, ALIASES[name])
    steps = fit(rows, start=start, max_iter=8, tol=0, trace=True).steps
    unit = {"full": [np.eye(width)] * 3, "tied": np.eye(width), "diag": np.ones((3, width))}
    peer = GaussianMixture(
        3, covariance_type=name, reg_covar=0, max_iter=1, warm_start=True, init_params="random"
    )
    peer.set_params(weights_init=start.weights, means_init=centres)
    peer.set_params(precisions_init=np.array(unit.get(name, np.ones(3))))
    assert len(steps) == 9
    for step in steps[1:]:
        peer.fit(rows)
        ours, theirs = np.argsort(step.model.weights), np.argsort(peer.weights_)
        assert step.model.means[ours] == pytest.approx(peer.means_[theirs], abs=1e-8)
        assert step.model.score(rows) == pytest.approx(peer.score_samples(rows), abs=1e-7)
        assert step.log_likelihood == pytest.approx(peer.score(rows) * len(rows), rel=1e-10)


@pytest.mark.parametrize("shape", SHAPES)
def test_m_step_matches_mclust_or_beats_its_iterations(shape):
    rows, shares = np.reshape(MCLUST["rows"], (-1, 3)), np.reshape(MCLUST["shares"], (-1, 3))
    shares = shares / shares.sum(axis=1, keepdims=True)
    sizes = shares.sum(axis=0)
    scatters = np.array([np.cov(rows.T, aweights=own, bias=True) for own in shares.T])
    held = np.diagonal(scatters, axis1=1, axis2=2) if along_columns(shape) else scatters
    family = Family.of(shape, np.full(3, 1e-10))
    moments = Components.of(sizes, shares.T @ rows / sizes[:, None], held)
    ours = Mixture.of(maximise(moments, family, family.blank_axes(3)), shape).full_covariances
    theirs = np.reshape(MCLUST[shape]["covariances"], (3, 3, 3))

    def expected(covariances):
        traces = np.trace(np.linalg.solve(covariances, scatters), axis1=1, axis2=2)
        return -sizes @ (np.linalg.slogdet(covariances)[1] + traces) / 2

    assert parameter_count(shape, 3, 3) == MCLUST[shape]["parameters"]
    assert expected(ours) >= expected(theirs) - 1e-7
    if shape not in ITERATIVE:
        assert ours == pytest.approx(theirs, abs=1e-8)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_covariances_obey_their_shape_even_on_the_floor(shape, counts):
    rows, truth = groups([150, 100, 80], 3, apart=4)
    if counts:
        rows[:, 2] = np.where(truth == 0, 0, np.round(3 * rows[:, 2]))
    covariances = fit(rows, k=3, covariance=shape).model.full_covariances
    diagonals = np.diagonal(covariances, axis1=1, axis2=2)
    lengths = diagonals if shape[2] == "I" else np.linalg.eigvalsh(covariances)
    volumes = lengths.prod(axis=1, keepdims=True) ** (1 / 3)
    if shape[0] == "E":
        assert volumes == pytest.approx(volumes[0, 0])
    if shape[1] != "V":
        common = np.ones(3) if shape[1] == "I" else lengths[0] / volumes[0]
        assert lengths / volumes == pytest.approx(np.tile(common, (3, 1)))
    if shape[2] == "E":
        assert covariances @ covariances[0] == pytest.approx(covariances[0] @ covariances, abs=1e-8)
    assert not counts or diagonals[:, 2].min() > 0.25 / 3


@pytest.mark.parametrize("init", [None, "random"])
@pytest.mark.parametrize("shape", SHAPES)
def test_likelihood_never_falls_and_is_the_models_with_weights_and_gaps(shape, init):
    rows = with_gaps(groups([120, 80, 50], 3, apart=2.5)[0])
    weights = np.random.default_rng(0).integers(0, 4, len(rows)) / 2
    result = fit(rows, weights=weights, k=3, covariance=shape, init=init, n_init=1, trace=True)
    assert len(result.steps) > 3
    assert (np.diff([step.log_likelihood for step in result.steps]) >= 0).all()
    definition = weights @ log_densities(result.model, rows)
    assert result.scores.log_likelihood == pytest.approx(definition, rel=1e-10)


@pytest.mark.parametrize("apart", [2, 30])
@pytest.mark.parametrize("shape", ["VVV", "VVI"])
def test_a_step_with_gaps_is_the_definitions(shape, apart):
    rows = with_gaps(groups([100, 80, 60, 40], 4, apart)[0], 0.25)
    start = fit(rows, k=4, covariance=shape, n_init=1, max_iter=2).model
    after = fit(rows, start=start, max_iter=1, tol=0).model
    shares = softmax(log_joint(start, rows), axis=1)
    for j, own in enumerate(shares.T):
        means, covariances = map(
            np.array, zip(*(conditional(start, j, r) for r in rows), strict=True)
        )
        scatter = np.cov(means.T, aweights=own, bias=True) + np.average(covariances, 0, own)
        found = np.abs(after.weights - own.mean()).argmin()
        assert after.means[found] == pytest.approx(np.average(means, 0, own))
        assert after.covariances[found] == pytest.approx(
            scatter if shape == "VVV" else np.diag(scatter)
        )


@pytest.mark.parametrize("width", [1, 5, 32, 33, 70])
def test_factors_and_inverses_are_lapacks(width):
    matrix = np.atleast_2d(np.cov(np.random.default_rng(0).normal(size=(width, 200))))
    factor = matrix.copy()
    assert cholesky(factor)
    assert factor == pytest.approx(np.linalg.cholesky(matrix), abs=1e-12)
    invert_lower(inverse := factor.copy())
    assert inverse == pytest.approx(np.linalg.inv(factor), abs=1e-12)
    least = np.full(width, np.linalg.eigvalsh(matrix)[0])
    assert exceeds(matrix, 0.999 * least)
    assert not exceeds(matrix, 1.001 * least)


def test_a_wide_singular_scatter_gets_the_likelihood_of_clipping():
    rows, floor = np.random.default_rng(0).normal(size=(20, 40)), np.full(40, 1e-8)
    scatter, family = np.cov(rows.T, bias=True), Family.of("VVV", floor)
    moments = Components.of(np.ones(1), rows.mean(axis=0)[None], scatter[None])
    model = Mixture.of(maximise(moments, family, family.blank_axes(1)), "VVV")
    lengths = np.linalg.eigvalsh(scatter)
    clipped = -(np.log(2 * np.pi * lengths.clip(1e-8)) + lengths / lengths.clip(1e-8)).sum() / 2
    assert model.score(rows).mean() == pytest.approx(clipped, abs=1e-5)


def test_a_wide_scatter_that_momentum_made_indefinite_is_clipped():
    scatter, family = np.diag([-0.1] + [1.0] * 39), Family.of("VVV", np.full(40, 1e-8))
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 40)))[0]
    moments = Components.of(np.ones(1), np.zeros((1, 40)), (turn @ scatter @ turn.T)[None])
    (covariance,) = Mixture.of(maximise(moments, family, family.blank_axes(1)), "VVV").covariances
    assert np.linalg.eigvalsh(covariance) == pytest.approx([1e-8] + [1.0] * 39, rel=1e-5)


@pytest.mark.parametrize("apart", [1.0, 1e5, 1e18])
def test_tied_scores_are_the_definitions_however_far_the_first_mean(apart):
    rows, _ = groups([300], 5)
    means = np.array([np.full(5, apart), np.zeros(5), np.ones(5)])
    model = Mixture.of(Components.of(np.ones(3), means, np.array([np.eye(5) + 0.5] * 3)), "EEE")
    assert model.score(rows) == pytest.approx(log_densities(model, rows), abs=1e-9)


@pytest.mark.parametrize("shape", ["VVV", "EEE", "VVI"])
def test_predictions_are_the_definitions(shape):
    complete, _ = groups([200, 150, 100], 5, apart=2)
    model, rows = fit(complete, k=3, covariance=shape).model, with_gaps(complete, 0.4)
    shares = softmax(log_joint(model, rows), axis=1)
    assert np.isnan(rows).all(axis=1).any()
    assert model.score(rows) == pytest.approx(log_densities(model, rows), abs=1e-10)
    assert model.proba(rows) == pytest.approx(shares, abs=1e-11)
    assert (model.predict(rows) == shares.argmax(axis=1)).all()
    means = [[conditional(model, j, row)[0] for j in range(3)] for row in rows]
    filled = model.impute(rows)
    assert filled == pytest.approx(np.einsum("nk,nkd->nd", shares, means))
    assert (filled == rows)[~np.isnan(rows)].all()


@pytest.mark.parametrize("shape", ["VVV", "EEE"])
def test_a_row_too_far_to_measure_still_gets_finite_results(shape):
    model = fit(groups([50, 50])[0] * 1e-9, k=2, covariance=shape).model
    assert model.proba([[1e150, -1e150]]).sum() == pytest.approx(1)
    assert np.isfinite(model.score([[1e150, -1e150]])).all()


@pytest.mark.parametrize("shape", ["VVV", "VVI"])
def test_draws_have_the_models_moments(shape):
    model = fit(groups([200, 100])[0], k=2, covariance=shape).model
    rows, clusters = model.sample(60_000, seed=3)
    assert np.bincount(clusters) / len(rows) == pytest.approx(model.weights, abs=0.01)
    assert np.cov(rows[clusters == 1].T) == pytest.approx(model.full_covariances[1], abs=0.03)
    assert rows[clusters == 1].mean(axis=0) == pytest.approx(model.means[1], abs=0.03)
