"""The fit against the definition and against scikit-learn, and the laws that it must obey."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN

from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.errors import FitError, UsageError
from clusterctl.settings.methods.hdbscan import HdbscanSettings
from tests.hdbscan.definition import condensed, partition, reachability

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}


def fit(rows, weights=None, **settings):
    return fit_hdbscan(rows, HdbscanSettings(**settings), weights=weights)


def clumps(seed, count=60, width=2):
    random = np.random.default_rng(seed)
    centres = random.normal(0, 6, (4, width))
    return centres[random.integers(4, size=count)] + random.normal(0, 1.5, (count, width))


def outputs(result):
    return np.column_stack([result.labels, result.strengths, result.outlier_scores])


@pytest.mark.parametrize("seed", range(36))
def test_labels_strengths_and_scores_are_those_of_the_definition(seed):
    rows = clumps(seed, width=1 + seed % 4)
    rows = rows.round() if seed % 2 else rows  # ties and copies
    copies = np.unique(rows, axis=0, return_counts=True)[1].max()
    size, samples, metric = 2 + seed % 7, int(copies + 1 + seed % 3), list(METRICS)[seed % 3]
    root, last, levels = condensed(reachability(cdist(rows, rows, METRICS[metric]), samples), size)
    for selection in ("eom", "leaf"):
        ours = fit(
            rows, min_cluster_size=size, min_samples=samples, selection=selection, metric=metric
        )
        chosen = [
            cluster
            for child in root.children
            for cluster in (child.best() if selection == "eom" else child.leaves())
        ]
        assert partition(ours.labels) == {frozenset(cluster.rows) for cluster in chosen}
        strengths = np.zeros(len(rows))
        for cluster in chosen:
            strengths[cluster.rows] = np.minimum(cluster.bottom / levels[cluster.rows], 1)
        assert ours.strengths == pytest.approx(strengths)
        assert ours.outlier_scores == pytest.approx(1 - [each.densest for each in last] / levels)


@pytest.mark.parametrize("seed", range(8))
def test_the_leaves_among_many_copies_are_those_of_the_definition(seed):
    rows = (clumps(seed, 80) / 3).round()
    root, *_ = condensed(reachability(cdist(rows, rows), 3), 4)
    ours = fit(rows, min_cluster_size=4, min_samples=3, selection="leaf")
    assert partition(ours.labels) == {frozenset(leaf.rows) for leaf in root.leaves()}


@pytest.mark.parametrize(("seed", "selection"), list(product(range(4), ["eom", "leaf"])))
def test_without_ties_the_result_is_scikit_learns(seed, selection):
    rows = clumps(seed, 400, 3)  # with min-samples 2, no two edges are equally long
    theirs = HDBSCAN(10, min_samples=2, cluster_selection_method=selection, copy=True).fit(rows)
    ours = fit(rows, min_cluster_size=10, min_samples=2, selection=selection)
    assert partition(ours.labels) == partition(theirs.labels_)
    assert ours.strengths == pytest.approx(theirs.probabilities_)


def test_the_tree_is_minimal():
    rows = clumps(0, 200, 3)
    expected = np.sort(minimum_spanning_tree(reachability(cdist(rows, rows), 7)).data)
    assert fit(rows, min_samples=7).edges.height == pytest.approx(expected)


def test_min_samples_counts_the_row_itself():
    levels = fit([0, 1, 3, 7], min_cluster_size=2, min_samples=2).places.levels
    assert levels.tolist() == [1, 1, 2, 4]


@pytest.mark.parametrize(
    "settings", [{}, {"min_cluster_size": 6}, {"k": 3}, {"k": 3, "assign_noise": True}]
)
@pytest.mark.parametrize("seed", range(3))
def test_neither_row_order_nor_weights_in_place_of_copies_matter(seed, settings):
    rows = clumps(seed, 300).round()
    expected, order = outputs(fit(rows, **settings)), np.random.default_rng(0).permutation(300)
    assert (outputs(fit(rows[order], **settings)) == expected[order]).all()
    distinct, inverse, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    assert (outputs(fit(distinct, counts, **settings))[inverse] == expected).all()


def test_a_row_of_no_weight_changes_nothing_and_is_labelled_as_a_new_one():
    rows, weights = clumps(1, 200), np.arange(200) < 150
    with_zeros, without = fit(rows, weights), fit(rows[:150])
    assert (outputs(with_zeros)[:150] == outputs(without)).all()
    assert (with_zeros.labels[150:] == without.model.predict(rows[150:])).all()


def test_fractional_weights_add_up_to_whole_sizes():
    rows = np.r_[np.arange(30), 100 + np.arange(30)]
    labels = fit(rows, np.full(60, 0.1), min_cluster_size=3, min_samples=1).labels
    assert labels.tolist() == [0] * 30 + [1] * 30


@pytest.mark.parametrize("factor", [2.0**-400, 2.0**400])
def test_units_do_not_matter(factor):
    rows = clumps(2, 300)
    assert outputs(fit(rows * factor)) == pytest.approx(outputs(fit(rows)))


@pytest.mark.parametrize("settings", [{}, {"min_cluster_size": 5}, {"min_cluster_size": 15}])
def test_zero_distances_leave_every_number_finite(settings):
    random = np.random.default_rng(0)
    rows = np.r_[random.normal(0, 1, (50, 2)), random.normal(10, 1, (50, 2))]
    result = fit(np.r_[rows, [rows[0]] * 20], **settings)
    assert np.isfinite(outputs(result)).all()
    assert np.isfinite(result.model.proba(rows)).all()
    assert (outputs(result)[100:] == outputs(result)[0]).all()
    assert np.bincount(result.labels).tolist() == [70, 50]


@pytest.mark.parametrize(
    ("distance", "selection", "single"), list(product([0, 0.1, 10], ["eom", "leaf"], [False, True]))
)
def test_no_two_clusters_meet_within_the_merge_distance(distance, selection, single):
    settings = {"merge_distance": distance, "selection": selection, "allow_single_cluster": single}
    model = fit(clumps(3, 300) / 10, min_cluster_size=5, **settings).model
    tops, parents = model.tree.top[model.selected], model.tree.parent[model.selected]
    assert len(tops) >= 1 + (not single)
    assert ((tops > distance) | ((parents == 0) & (not single))).all()


@pytest.mark.parametrize("size", [None, 3])
def test_k_gives_exactly_k_clusters_largest_first(size):
    rows = clumps(4, 300).round(1)
    for k in range(1, 12):
        sizes = np.bincount(fit(rows, k=k, min_cluster_size=size, assign_noise=True).labels)
        assert len(sizes) == k
        assert (np.diff(sizes) <= 0).all()


def test_k_breaks_ties_by_coordinates():
    rows = np.add.outer([30, 0, 20, 10], [0, 1, 2]).ravel()
    labels = fit(rows, k=2, min_cluster_size=3, min_samples=2).labels
    assert labels[::3].tolist() == [-1, 0, -1, 1]


def test_assigned_noise_takes_the_nearest_cluster_and_no_strength():
    rows = clumps(5, 300)
    plain, assigned = (fit(rows, min_cluster_size=9, assign_noise=each) for each in (False, True))
    noise = plain.labels < 0
    nearest = cdist(rows[noise], rows[~noise]).argmin(axis=1)
    assert noise.any()
    assert (assigned.labels[noise] == assigned.labels[~noise][nearest]).all()
    assert partition(assigned.labels[~noise]) == partition(plain.labels[~noise])
    assert not assigned.strengths[noise].any()


def test_a_tree_as_deep_as_it_has_rows_is_built():
    rows = np.add.outer(np.arange(3000) ** 2.0, [0, 0.1]).ravel()
    assert fit(rows, min_cluster_size=2, selection="leaf").labels.max() == 2999


@pytest.mark.parametrize("rows", [[1.0], [1.0, 2.0], [3.0] * 40])
def test_the_smallest_tables_are_one_group(rows):
    fitted = fit(rows)
    assert fitted.labels.tolist() == [0] * len(rows)
    assert fit_hdbscan(rows, fitted.settings).labels.tolist() == [0] * len(rows)


def test_requests_that_the_rows_cannot_meet_are_refused():
    with pytest.raises(FitError, match=r"-k 40 .* tree has"):
        fit(clumps(0), k=40)
    with pytest.raises(FitError, match="--min-cluster-size 61 is more than the 60 rows"):
        fit(clumps(0), min_cluster_size=61)
    with pytest.raises(FitError, match="--min-samples 5 is more than the total weight, 1:"):
        fit(clumps(0), np.full(60, 1 / 60))
    with pytest.raises(UsageError, match="-k selects"):
        HdbscanSettings(k=2, selection="leaf")
