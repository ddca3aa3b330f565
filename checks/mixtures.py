"""Mixtures on the public data: python checks/mixtures.py DATA_FOLDER [--quick]

The textbook's first round, the likelihood against scikit-learn's best of ten at the true k, and
BIC against mclust's. --quick takes the sets of up to 1,100 rows and 10 columns.
"""

import csv
import json
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

from clusterctl.core.mixture.fit import fit_gmm
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.selection.mixtures import select_k
from clusterctl.settings.mixture import MixtureSettings
from clusterctl.settings.selection import SelectionSettings

# mclust's winners here have variances far below the square of the data's recording step.
BELOW_THE_FLOOR = ("uci-glass", "uci-yeast")


def watermelon(folder):
    book = json.loads((folder / "expected.json").read_text())["gmm_start_6_22_27_cov_0.1"]["book"]
    rows = np.loadtxt(folder / "watermelon4.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    start = Mixture(
        clusters=np.arange(3),
        covariance="VVV",
        weights=np.full(3, 1 / 3),
        means=rows[[5, 21, 26]],
        covariances=np.array([0.1 * np.eye(2)] * 3),
    )
    model = fit_gmm(rows, MixtureSettings(max_iter=1), start=start).model
    order = np.argsort(-model.weights)
    errors = [start.proba(rows[:1]) - book["x1_posteriors"]]
    for name in ("weights", "means", "covariances"):
        errors.append(getattr(model, name)[order] - book[f"round1_{name}"])
    return max(np.abs(each).max() for each in errors)


def battery(folder, quick):
    with (folder / "reference.csv").open() as stream:
        for reference in csv.DictReader(stream):
            rows = np.loadtxt(folder / f"{reference['set']}.csv.gz", delimiter=",", skiprows=1)
            if not quick or (len(rows) <= 1100 and rows.shape[1] <= 11):
                yield reference, rows[:, :-1][:, rows[:, :-1].std(axis=0) > 0]


def lead_over_scikit_learn(rows, k):
    """Our log-likelihood per row less theirs; NaN if only its regulariser holds their fit up."""
    with warnings.catch_warnings(action="ignore"):
        peer = GaussianMixture(k, n_init=10, tol=1e-6, random_state=0).fit(rows)
    if np.linalg.eigvalsh(peer.covariances_).min() < 1.01 * peer.reg_covar:
        return np.nan
    return fit_gmm(rows, MixtureSettings(k=k)).scores.log_likelihood / len(rows) - peer.score(rows)


def main(folder, *flags):
    error = watermelon(Path(folder, "watermelon"))
    print(f"watermelon, first round: largest difference from the book {error:.4f}")
    print(f"{'set':26}{'over scikit-learn':>18}{'k':>4} shape{'BIC less mclust':>17}")
    leads, margins = [], []
    for reference, rows in battery(Path(folder, "battery"), "--quick" in flags):
        lead = lead_over_scikit_learn(rows, int(reference["k"]))
        best = select_k(rows, SelectionSettings(k=range(1, 10))).best.scores
        counts = reference["mclust_bic"] and reference["set"] not in BELOW_THE_FLOOR
        margin = best.bic - float(reference["mclust_bic"]) if counts else np.nan
        print(f"{reference['set']:26}{lead:18.4f}{best.k:4} {best.covariance:5}{margin:17.1f}")
        leads += [lead] * bool(np.isfinite(lead))
        margins += [margin] * bool(counts)
    met = error < 0.001
    for name, passed, target in (
        ("likelihood within 0.001 a row of scikit-learn's", np.array(leads) >= -0.001, 0.95),
        ("BIC within 2 of mclust's, or better", np.array(margins) <= 2, 0.9),
        ("BIC better than mclust's by more than 2", np.array(margins) < -2, 1 / 3),
    ):
        print(f"{name}: {passed.sum()} of {len(passed)} sets (target {target:.0%})")
        met &= passed.mean() >= target
    return not met


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
