import pickle
from itertools import combinations

import numpy as np
import pytest
from sklearn import metrics

from clusterctl.core.blocks import MemoryBlocks, as_blocks
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.kmeans.model import KMeans
from clusterctl.core.metrics.external import compare
from clusterctl.errors import DataError, FitError
from clusterctl.settings.methods.kmeans import KMeansSettings

CRITERIA = ["silhouette", "calinski-harabasz", "davies-bouldin", "elbow"]


def fit(rows, k=None, *, weights=None, criterion="silhouette", **settings):
    return fit_kmeans(rows, KMeansSettings(k=k, **settings), weights=weights, criterion=criterion)


def blobs(centres, size, seed=0):
    truth = np.repeat(np.arange(len(centres)), size)
    return np.random.default_rng(seed).normal(np.asarray(centres)[truth]), truth


def grid(across, down, step):
    return step * np.indices((across, down)).reshape(2, -1).T


@pytest.mark.parametrize("seed", range(8))
def test_one_column_gets_the_optimum_of_all_cuts(seed):
    values = np.sort(np.random.default_rng(seed).lognormal(size=18))
    cuts = combinations(range(1, 18), 3)
    best = min(sum(len(part) * part.var() for part in np.split(values, at)) for at in cuts)
    assert fit(values, 4).inertia == pytest.approx(best)


def test_the_default_finds_every_cluster_where_ten_restarts_do_not():
    rows, truth = blobs(grid(10, 10, 7), 60)
    found = fit(rows, 100)
    assert compare(truth, found.model.predict(rows)).accuracy > 0.995
    assert found.inertia < 0.98 * fit(rows, 100, init="kmeans++", n_init=10).inertia


@pytest.mark.parametrize("k", [3, None])
def test_three_far_rows_in_a_large_table_get_their_own_centre(k):
    rows, _ = blobs([[0, 0], [12, 0], [5000, 5000]], [90_000, 60_000, 3])
    assert fit(rows, k).sizes.tolist() == [90_000, 60_000, 3]


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e9, 0), (1e140, 0), (1, 1e9)])
def test_labels_do_not_depend_on_units_or_offset(factor, offset):
    rows, truth = blobs([[0, 0], [10, 0]], [60, 40])
    moved = rows * factor + offset
    found = fit(moved, 2)
    assert (found.model.predict(moved) == truth).all()
    assert found.inertia / factor**2 == pytest.approx(fit(rows, 2).inertia, rel=1e-6)


@pytest.mark.parametrize("init", ["kmeans", "kmeans++", "random"])
def test_the_reported_fit_is_that_of_the_model(init):
    rows = np.random.default_rng(0).normal(size=(300, 3))
    found = fit(rows, 4, init=init, n_init=5)
    assert found.inertia == pytest.approx(np.square(found.model.score(rows)).sum(), rel=1e-12)
    assert (np.bincount(found.model.predict(rows)) == found.sizes).all()
    assert (np.diff(found.sizes) <= 0).all()


def test_a_weight_repeats_its_row():
    rows, _ = blobs(grid(2, 2, 6), 30)
    weights = np.random.default_rng(0).integers(4, size=len(rows))
    weighted, repeated = fit(rows, weights=weights), fit(rows.repeat(weights, axis=0))
    assert weighted.model.centers == pytest.approx(repeated.model.centers)
    assert weighted.ranking.best.silhouette == pytest.approx(repeated.ranking.best.silhouette)


def test_a_few_weighted_rows_among_many_weightless_ones_are_found():
    weights = np.isin(np.arange(50_000), [7, 20_000, 49_000]) * 1.0
    found = fit(np.arange(50_000), 3, weights=weights)
    assert found.model.centers.ravel().tolist() == [7, 20_000, 49_000]


@pytest.mark.parametrize("copies", [10, 30_000])
@pytest.mark.parametrize("k", [5, range(5, 9)])
def test_too_few_distinct_rows_are_refused_with_both_numbers(copies, k):
    with pytest.raises(FitError, match="5 clusters from only 3 distinct rows"):
        fit(np.repeat([0.1, 0.7, 1e9], copies), k)


def test_differences_that_underflow_are_not_called_equal_rows():
    with pytest.raises(FitError, match="too little to square"):
        fit([1e-200, 2e-200, 9e-200], 2)


def test_ties_go_to_the_smallest_coordinates_whatever_the_numbers():
    model = KMeans(clusters=np.array([0, 4]), centers=np.array([[1.0, 0], [-1, 0]]))
    assert model.predict([[0, 3]]) == 4
    assert model.renumbered(np.array([9, 2])).predict([[0, 3], [1, 0]]).tolist() == [2, 9]


def test_a_damaged_model_is_refused():
    with pytest.raises(DataError):
        KMeans(clusters=np.array([0, 1]), centers=np.zeros((1, 2)))


class Remote(MemoryBlocks):
    passes = 0

    def each(self, function):
        self.passes += 1
        return super().each(pickle.loads(pickle.dumps(function)))


def test_a_large_table_is_asked_few_questions_and_all_of_them_can_travel():
    rows, _ = blobs(grid(3, 3, 9), 8000)
    blocks = Remote(as_blocks(rows).blocks)
    assert fit(blocks, 9).converged and blocks.passes <= 7


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(2))
def test_the_range_widens_to_fifteen_clear_groups(criterion, seed):
    centres = np.random.default_rng(seed).permutation(grid(5, 5, 14))[:15]
    found = fit(blobs(centres, 25)[0], criterion=criterion)
    assert len(found.sizes) == 15 and not found.warnings


def test_a_best_k_at_the_end_of_the_range_is_a_warning():
    assert "largest that was tried" in fit(blobs(grid(3, 3, 14), 20)[0], range(6, 9)).warnings[0]


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("size", "outliers"), [(30, 1), (40, 2), (400, 1)])
def test_a_few_rows_against_the_rest_do_not_decide_k(criterion, size, outliers):
    rows, _ = blobs([[0, 0], [12, 0], [1e5, 0]], [size, size, outliers])
    assert fit(rows, criterion=criterion).sizes.tolist() == [size, size, outliers]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_as_many_clusters_as_distinct_rows_can_win(criterion):
    found = fit(np.repeat([0.1, 5, 11], 10), criterion=criterion)
    assert found.sizes.tolist() == [10, 10, 10] and found.inertia == 0


def test_the_winners_scores_are_those_of_its_model():
    rows, _ = blobs(grid(2, 2, 5), 50)
    found = fit(rows, range(1, 7))
    best, labels = found.ranking.best, found.model.predict(rows)
    assert best.inertia == found.inertia
    assert best.silhouette == pytest.approx(metrics.silhouette_score(rows, labels))
    assert best.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(rows, labels))
    assert best.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(rows, labels))
    assert found.ranking.candidates[-1].k == 1 and found.ranking.candidates[-1].silhouette is None
