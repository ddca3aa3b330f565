"""Mixtures against the textbook, scikit-learn's best of ten starts, and mclust's BIC."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.mixture import GaussianMixture

import clusterctl
from clusterctl.core.mixture.fit import fit_gmm
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.selection.mixtures import select_k
from clusterctl.settings.methods.mixture import MixtureSettings
from clusterctl.settings.methods.selection import SelectionSettings

# mclust's winners here have variances far below the square of the data's recording step.
BELOW_THE_FLOOR = ("uci-glass", "uci-yeast")


@pytest.fixture(params=["small", pytest.param("all", marks=pytest.mark.slow)])
def sets(request, battery):
    """Each set with its columns that vary. Small ones have up to 1,100 rows and 10 columns."""
    return [
        (each, each.rows[:, each.rows.std(axis=0) > 0])
        for each in battery
        if request.param == "all" or (len(each.rows) <= 1100 and each.rows.shape[1] <= 10)
    ]


def test_textbook_first_round(watermelon):
    book, rows = watermelon.expected["gmm_start_6_22_27_cov_0.1"]["book"], watermelon.rows
    start = Mixture(
        clusters=np.arange(3),
        covariance="VVV",
        weights=np.full(3, 1 / 3),
        means=rows[[5, 21, 26]],
        covariances=np.array([0.1 * np.eye(2)] * 3),
    )
    assert np.abs(start.proba(rows[:1]) - book["x1_posteriors"]).max() < 0.001
    model = fit_gmm(rows, MixtureSettings(max_iter=1), start=start).model
    order = np.argsort(-model.weights)
    for name in ("weights", "means", "covariances"):
        assert np.abs(getattr(model, name)[order] - book[f"round1_{name}"]).max() < 0.001


def test_likelihood_at_the_true_k_matches_scikit_learn(sets):
    leads = []
    for each, rows in sets:
        with warnings.catch_warnings(action="ignore"):
            peer = GaussianMixture(each.k, n_init=10, tol=1e-6, random_state=0).fit(rows)
        if np.linalg.eigvalsh(peer.covariances_).min() < 1.01 * peer.reg_covar:
            continue  # only its regulariser holds that fit up
        ours = fit_gmm(rows, MixtureSettings(k=each.k)).scores.log_likelihood / len(rows)
        leads.append(ours - peer.score(rows))
        print(f"{each.name:26} log-likelihood a row, less scikit-learn's {leads[-1]:8.4f}")
    matched = np.array(leads) >= -0.001
    print(f"within 0.001 a row, or better: {matched.sum()} of {len(leads)}")
    assert matched.mean() >= 0.95


def test_bic_matches_mclust_and_often_beats_it(sets):
    margins = []
    for each, rows in sets:
        if each.reference["mclust_bic"] and each.name not in BELOW_THE_FLOOR:
            best = select_k(rows, SelectionSettings(k=range(1, 10))).best.scores
            margins.append(best.bic - float(each.reference["mclust_bic"]))
            print(f"{each.name:26}{best.k:2} {best.covariance} BIC less mclust {margins[-1]:8.1f}")
    matched, beaten = np.array(margins) <= 2, np.array(margins) < -2
    print(f"of {len(margins)}: within 2 or better {matched.sum()}, better {beaten.sum()}")
    assert matched.mean() >= 0.9
    assert beaten.mean() >= 0.5


# The maxima that Linzer and Lewis's poLCA gives, by k.
LATENT_CLASSES = {
    "carcinoma": {2: -317.2568, 3: -293.705, 4: -289.2858},
    "values": {1: -543.6498, 2: -504.4677, 3: -503.3011},
    "election": {1: -18647.31, 2: -17344.92, 3: -16714.66},
}


@pytest.mark.parametrize("name", LATENT_CLASSES)
def test_latent_classes_reach_the_published_likelihoods(data, name):
    table = pd.read_csv(data.path(f"latent-class/{name}.csv"))
    for k, published in LATENT_CLASSES[name].items():
        fit = clusterctl.fit_gmm(table, MixtureSettings(k=k), categorical=",".join(table))
        assert fit.facts["log_likelihood"] == pytest.approx(published, abs=0.5)
