"""What HDBSCAN chooses when it is given no size."""

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.hdbscan.evidence import evidence
from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.core.hdbscan.levels import Levels, condense
from clusterctl.core.hdbscan.size import _candidates
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.spanning import spanning_tree
from clusterctl.settings.methods.hdbscan import HdbscanSettings


def groups(centres, sizes, seed=0):
    truth = np.repeat(np.arange(len(centres)), sizes)
    centres = np.array(centres, dtype=float)[truth]
    return centres + np.random.default_rng(seed).normal(size=centres.shape), truth


CASES = {
    "moons": make_moons(500, noise=0.07, random_state=0),
    "rings": make_circles(3000, noise=0.02, factor=0.6, random_state=0),
    "many small": groups([(7 * i, 7 * j) for i in range(10) for j in range(10)], 40),
    "overlapping": groups([(0, 0), (5, 0), (2.5, 4.5)], 2000),
    "one tiny": groups([(0, 0), (8, 0), (4, 12)], [1500, 1500, 20]),
    "one column": groups([(0,), (12,), (24,)], 300),
    "wide": groups(8 * np.eye(20)[:4], 100),
}


@pytest.mark.parametrize("name", CASES)
def test_the_default_finds_the_groups_and_its_choices_repeat_it(name):
    rows, truth = CASES[name]
    fit = fit_hdbscan(rows)
    assert len(fit.model.clusters) == truth.max() + 1
    assert adjusted_rand_score(truth, fit.labels) > 0.88
    assert (fit_hdbscan(rows, fit.settings).labels == fit.labels).all()


@pytest.mark.parametrize("name", CASES)
def test_k_finds_the_groups(name):
    rows, truth = CASES[name]
    fit = fit_hdbscan(rows, HdbscanSettings(k=int(truth.max()) + 1, assign_noise=True))
    assert adjusted_rand_score(truth, fit.labels) > 0.93
    assert (fit_hdbscan(rows, fit.settings).labels == fit.labels).all()


@pytest.mark.parametrize("single", [False, True])
def test_one_gaussian_is_one_group_with_most_rows_in_it(single):
    settings = HdbscanSettings(allow_single_cluster=single)
    fits = [fit_hdbscan(groups([(0, 0)], 300, seed)[0], settings) for seed in range(40)]
    assert sum(fit.one_group and (fit.labels == 0).mean() > 0.85 for fit in fits) >= 38


def test_rounding_does_not_make_each_value_a_cluster():
    rows, truth = groups([(0, 0), (12, 0)], 2000)
    assert adjusted_rand_score(truth, fit_hdbscan(rows.round()).labels) > 0.99


def test_heavy_weights_do_not_make_each_row_a_cluster():
    rows, truth = groups([(0, 0), (12, 0)], 200)
    weights = np.random.default_rng(0).integers(1000, 100_000, 400)
    assert adjusted_rand_score(truth, fit_hdbscan(rows, weights=weights).labels) > 0.95


def test_a_few_distinct_rows_are_each_a_cluster():
    rows = np.repeat([0, 1, 2], 10)
    assert (fit_hdbscan(rows).labels == rows).all()


def test_the_fringe_only_adds_rows_and_leaves_far_ones_out():
    rows = np.r_[CASES["overlapping"][0], [[30, 30]]]
    plain, wider = (
        fit_hdbscan(rows, HdbscanSettings(min_cluster_size=100, fringe=fringe)).labels
        for fringe in (0, 3)
    )
    assert adjusted_rand_score(plain[plain >= 0], wider[plain >= 0]) == 1
    assert wider[-1] == -1
    assert (wider < 0).sum() < (plain < 0).sum()


def test_thinning_leaves_each_sizes_tree_as_it_is():
    rows = CASES["overlapping"][0].round(1)
    index = Index.of(rows, Metric())
    edges, core = spanning_tree(index, 5)
    levels, entries = Levels.of(edges.ascending(), core, index.weights, 5, 0, 0.1)
    found = evidence(levels, entries, index)
    candidates = list(_candidates(levels, found, 5))
    assert len(candidates) > 10
    for size, thinned, theirs in candidates:
        tree, firsts, _ = condense(levels, size)
        assert (thinned.parent == tree.parent).all()
        assert (thinned.size == tree.size).all()
        assert thinned.top == pytest.approx(tree.top)
        assert thinned.stability == pytest.approx(tree.stability)
        assert (theirs == found[firsts]).all()
