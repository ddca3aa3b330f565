"""Latent classes and uniform noise, against their definitions."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import digamma, logsumexp, softmax
from scipy.stats import dirichlet as dirichlet_law
from sklearn.metrics import adjusted_rand_score as ari

from clusterctl.core.mixture.priors import LEVEL_ROWS, dirichlet
from clusterctl.core.scaling import Scaling
from clusterctl.errors import DataError
from clusterctl.settings.methods.mixture import SHAPES
from tests.mixture.groups import conditional, fit, groups, log_joint, select, with_gaps

LEVELS = (3, 2, 4, 3, 3, 4)


def mixed(width, sizes=(200, 140, 80), apart=3.0, loyalty=0.8):
    """Numbers, then categories in which each group favours a level of its own."""
    numbers, truth = groups(sizes, max(width, 1), apart)
    rng, n = np.random.default_rng(0), len(truth)
    codes = [
        np.where(rng.random(n) < loyalty, (truth + c) % count, rng.integers(count, size=n))
        for c, count in enumerate(LEVELS)
    ]
    return np.column_stack([numbers[:, :width], *codes]), truth


def with_noise(rows, truth, count, reach=10):
    noise = np.random.default_rng(1).uniform(rows.min(0) - reach, rows.max(0) + reach, (count, 2))
    return np.vstack([rows, noise]), np.append(truth, [-1] * count)


def joint(model, rows):
    """Logs of weight × density for each cluster, and then for any noise."""
    d = model.means.shape[1]
    logs = log_joint(model, rows[:, :d]) if d else np.tile(np.log(model.weights), (len(rows), 1))
    for codes, shares in zip(rows[:, d:].T, model.level_shares, strict=True):
        logs[codes >= 0] += np.log(shares.T[codes[codes >= 0].astype(int)])
    if not model.noise_weight:
        return logs
    extents = np.append(model.noise_box[1] - model.noise_box[0], model.levels)
    return np.column_stack([logs, np.log(model.noise_weight) - ~np.isnan(rows) @ np.log(extents)])


@cache
def fitted(width, shape, noise):
    rows = with_gaps(mixed(width)[0])
    weights = np.random.default_rng(0).integers(0, 4, len(rows)).astype(float)
    given = {"levels": LEVELS, "weights": weights, "covariance": shape, "noise": noise}
    return rows, given, fit(rows, k=3, n_init=1, max_iter=3, **given)


CASES = [(0, None, False), (0, None, True), (1, "VVV", False), (3, "VVI", True), (3, "VVV", True)]


@pytest.mark.parametrize("case", [*CASES, *((2, shape, False) for shape in SHAPES)])
def test_scores_and_probabilities_are_the_definitions(case):
    rows, given, result = fitted(*case)
    model, logs = result.model, joint(result.model, rows)
    assert model.score(rows) == pytest.approx(logsumexp(logs, axis=1), abs=1e-9)
    assert model.proba(rows) == pytest.approx(softmax(logs, axis=1), abs=1e-9)
    assert (model.predict(rows) == np.array([0, 1, 2, -1])[logs.argmax(axis=1)]).all()
    assert result.scores.log_likelihood == pytest.approx(given["weights"] @ logsumexp(logs, axis=1))


@pytest.mark.parametrize("case", CASES)
def test_a_step_is_the_definitions(case):
    rows, given, result = fitted(*case)
    after = fit(rows, start=result.model, max_iter=1, tol=0, **given).model
    shares = softmax(joint(result.model, rows), axis=1) * given["weights"][:, None]
    sizes = shares.sum(axis=0) / shares.sum()
    order = [np.abs(after.weights - size).argmin() for size in sizes[:3]]
    assert after.weights[order] == pytest.approx(sizes[:3])
    assert after.noise_weight == pytest.approx(sizes[3:].sum())
    for codes, found in zip(rows[:, case[0] :].T, after.level_shares, strict=True):
        counts = shares[:, :3].T @ (codes[:, None] == np.arange(found.shape[1]))
        assert found[order] == pytest.approx(counts / counts.sum(1, keepdims=True), abs=1e-4)


def test_parameters_are_counted():
    free = 3 * (sum(LEVELS) - len(LEVELS))
    assert fitted(0, None, False)[2].scores.parameters == 2 + free
    assert fitted(3, "VVV", True)[2].scores.parameters == 2 + free + 3 * 9 + 2


def test_gaps_get_their_mean_or_their_likeliest_level():
    rows, _, result = fitted(3, "VVV", True)
    model, filled = result.model, result.model.impute(rows)
    shares = softmax(joint(model, rows), axis=1)
    means = [[conditional(model, j, row[:3])[0] for j in range(3)] for row in rows]
    numbers = np.einsum("nk,nkd->nd", shares[:, :3], means) + shares[:, 3:] * model.noise_box.mean(
        0
    )
    codes = [(shares[:, :3] @ each).argmax(axis=1) for each in model.level_shares]
    assert filled == pytest.approx(
        np.where(np.isnan(rows), np.column_stack([numbers, *codes]), rows)
    )


def test_draws_have_the_models_shares_and_noise():
    model = fitted(3, "VVI", True)[2].model
    model = replace(model, weights=0.8 * model.weights / model.weights.sum(), noise_weight=0.2)
    rows, sources = model.sample(40_000)
    seen = np.bincount(rows[sources == 1, 5].astype(int)) / (sources == 1).sum()
    assert seen == pytest.approx(model.level_shares[2][1], abs=0.02)
    noise = rows[sources == -1, :3]
    assert len(noise) == pytest.approx(8000, rel=0.05)
    assert np.array([noise.min(0), noise.max(0)]) == pytest.approx(model.noise_box, abs=0.05)


def test_scaling_leaves_the_probabilities_alone():
    rows, _, result = fitted(3, "VVV", True)
    scaling = Scaling("standard", np.r_[5, -1, 2, [0] * 6], np.r_[2, 10, 0.1, [1] * 6])
    wider = result.model.unscaled(scaling).proba(scaling.undo(rows))
    assert wider == pytest.approx(result.model.proba(rows), abs=1e-9)


@pytest.mark.parametrize(
    "damage",
    [
        {"level_shares": (np.ones((3, 2)),)},
        {"level_shares": (np.full((2, 2), 0.5),)},
        {"noise_box": np.zeros((2, 3))},
        {"noise_weight": 0.5},
    ],
)
def test_damaged_parameters_are_refused(damage):
    with pytest.raises(DataError):
        replace(fitted(3, "VVV", True)[2].model, **damage)


def test_a_level_that_a_cluster_never_showed_is_only_unlikely():
    rows, truth = mixed(0, loyalty=1)
    model = fit(rows, k=3, levels=LEVELS).model
    assert ari(truth, model.predict(rows)) == 1
    assert -70 < model.score([[2, 0, 0, 0, 0, 1]])[0] < -10


@pytest.mark.parametrize("code", [-1, 3, 0.5])
def test_a_code_outside_its_levels_is_refused(code):
    with pytest.raises(DataError, match="whole numbers"):
        fitted(0, None, False)[2].model.predict([[code, 0, 0, 0, 0, 0]])


@pytest.mark.parametrize("width", [0, 2])
@pytest.mark.parametrize("sizes", [(200, 140, 80), (9000, 5000, 300)])
def test_the_classes_are_counted(width, sizes):
    rows, truth = mixed(width, sizes)
    chosen = select(rows, k=range(1, 6), covariance="diag", levels=LEVELS).best.model
    pruned = fit(rows, k=6, bayesian=True, levels=LEVELS).model
    for model in chosen, pruned:
        assert len(model.clusters) == 3
        assert ari(truth, model.predict(rows)) > 0.93


def test_the_divergence_of_shares_is_the_definitions():
    counts = np.array([4.5, 0.5, 9.0])
    logs, divergence = dirichlet(counts[None], np.array([0, 3]))
    draws = dirichlet_law(counts).rvs(20_000, random_state=0).T
    prior = dirichlet_law([LEVEL_ROWS] * 3).logpdf(draws).mean()
    assert logs[0] == pytest.approx(digamma(counts) - digamma(counts.sum()))
    assert divergence == pytest.approx(-dirichlet_law(counts).entropy() - prior, abs=0.03)


@pytest.mark.parametrize(("count", "reach"), [(5, 300), (100, 10), (900, 10)])
def test_noise_needs_no_first_guess(count, reach):
    rows, truth = with_noise(*groups([250, 200, 100]), count, reach)
    fits = (
        fit(rows, k=3, noise=True),
        select(rows, k=range(1, 6), covariance="full", noise=True).best,
    )
    for model in (each.model for each in fits):
        assert len(model.clusters) == 3
        assert model.noise_weight == pytest.approx(count / len(rows), abs=0.03)
        assert ari(truth, model.predict(rows)) > 0.75


def test_clean_groups_get_no_noise():
    rows, truth = groups([250, 200, 100])
    for bayesian in False, True:
        assert ari(truth, fit(rows, k=3, noise=True, bayesian=bayesian).model.predict(rows)) > 0.99
