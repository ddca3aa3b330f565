"""What each of the search's heuristics earns: without it, the fit is worse or takes more work."""

from functools import cache

import numpy as np
import pytest

from clusterctl.core.mixture.search import driver, moves
from clusterctl.core.mixture.search.driver import ModelSearch
from clusterctl.core.mixture.search.tuning import TUNING
from tests.mixture.groups import fit, groups

ANY_K = range(1, 10)


def stripes(rng):
    return np.c_[rng.normal(0, 1, 400), rng.integers(5, size=400) + rng.normal(0, 0.05, 400)]


def rings(rng):
    turn, radius = rng.uniform(0, 2 * np.pi, 400), rng.normal(rng.integers(1, 3, 400), 0.05)
    return np.c_[radius * np.cos(turn), radius * np.sin(turn)]


def skewed(rng):
    return rng.lognormal(size=(400, 3))


def knots(rng):
    rows = rng.normal(size=(600, 3)), rng.normal(0, 0.1, (24, 3))
    return np.vstack([rows[0], rows[1] + rng.normal(0, 2, (3, 3)).repeat(8, axis=0)])


def mean_bic(table, k, shapes):
    seeds = range(5 if isinstance(k, range) else 16)
    fits = (fit(table(np.random.default_rng(s)), k=k, covariance=shapes, seed=s) for s in seeds)
    return np.mean([each.scores.bic for each in fits])


usual_bic = cache(mean_bic)


def without(*starts):
    return driver, "MOVES", [move for move in moves.MOVES if move.start not in starts]


CASES = {
    "split": (without(moves.split), (skewed, ANY_K, "EEV,VEE,EVI,VII")),
    "merge": (without(moves.merge), (stripes, ANY_K, "EII,VVI,VVV")),
    "insert": (without(moves.insert), (knots, ANY_K, "VVV")),
    "split and merge": (without(moves.split_and_merge), (rings, 6, "VVV")),
    "restart": (without(moves.restart), (rings, 6, "VVV")),
    "reseed": (without(moves.reseed), (rings, 6, "VVV")),
    "renewed patience": ((TUNING, "renewed_patience", 1), (rings, 6, "VVV")),
    "other leaders": ((TUNING, "reach", 0), (skewed, ANY_K, "EEV,VEE,EVI,VII")),
    "other shapes": ((ModelSearch, "_reshape", lambda _: None), (stripes, ANY_K, "EII,VVI,VVV")),
}


@pytest.mark.parametrize("name", CASES)
def test_the_fit_is_worse_without(name, monkeypatch):
    switch, task = CASES[name]
    usual = usual_bic(*task)
    monkeypatch.setattr(*switch)
    assert mean_bic(*task) > usual + 1


def test_a_spent_budget_does_not_leave_k_too_low(monkeypatch):
    monkeypatch.setattr(TUNING, "most_work", 0)
    usual = mean_bic(skewed, ANY_K, "VVV")
    monkeypatch.setattr(ModelSearch, "ascend", lambda *_: None)
    assert mean_bic(skewed, ANY_K, "VVV") > usual + 10


def test_larger_samples_save_passes_over_all_rows(monkeypatch):
    rows, _ = groups([60_000, 40_000, 30_000], 3, apart=3)
    usual = fit(rows, k=3).scores.iterations
    monkeypatch.setattr(TUNING, "refined", 0)
    assert fit(rows, k=3).scores.iterations > usual


def test_momentum_saves_iterations():
    rows, _ = groups([600, 400], apart=1.2)
    plain = fit(rows, k=2, init="kmeans", n_init=1).scores.iterations
    assert fit(rows, k=2, n_init=1).scores.iterations < plain / 2


def test_clusters_that_lie_apart_get_one_round(monkeypatch):
    rounds, rows = [], groups([100, 80, 60], apart=20)[0]
    monkeypatch.setattr(ModelSearch, "_reshape", lambda search: rounds.append(search))
    fit(rows, k=3)
    assert len(rounds) == 1
