from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from clusterctl.core.metrics.external import compare
from clusterctl.core.metrics.matching import best_matching
from clusterctl.errors import DataError, FitError

ORACLES = {
    "ari": metrics.adjusted_rand_score,
    "rand": metrics.rand_score,
    "nmi": metrics.normalized_mutual_info_score,
    "ami": metrics.adjusted_mutual_info_score,
    "fowlkes_mallows": metrics.fowlkes_mallows_score,
}


def labellings():
    rng = np.random.default_rng(0)
    for rows, classes, clusters in [(9, 2, 3), (200, 3, 3), (500, 40, 7), (50_000, 3, 5)]:
        truth = rng.geometric(1.5 / classes, rows) % classes
        yield truth, np.where(rng.random(rows) < 0.6, truth, rng.integers(clusters, size=rows))
    yield [0, 0, 0, 0], [0, 0, 1, 1]
    yield [0, 0, 0, 0], [1, 1, 1, 1]
    yield [0, 0, 0, 0], [0, 1, 2, 3]
    yield [0, 0, 1, 1], [0, 1, 2, 3]
    yield ["b", "b", "a", "c"], [5, 5, 7, 7]


@pytest.mark.parametrize(("truth", "labels"), list(labellings()))
def test_indices_equal_scikit_learns(truth, labels):
    agreement = compare(truth, labels)
    for name, oracle in ORACLES.items():
        assert getattr(agreement, name) == pytest.approx(oracle(truth, labels), abs=1e-9), name
    assert (agreement.table == metrics.cluster.contingency_matrix(truth, labels)).all()


def test_jaccard_counts_pairs():
    truth, labels = np.random.default_rng(1).integers(3, size=(2, 40))
    pairs = [(truth[a] == truth[b], labels[a] == labels[b]) for a, b in combinations(range(40), 2)]
    assert compare(truth, labels).jaccard == sum(map(all, pairs)) / sum(map(any, pairs))


def test_accuracy_takes_the_best_matching_not_the_greedy_one():
    truth, labels = [0] * 9 + [1] * 4, [0] * 5 + [1] * 4 + [0] * 4
    assert compare(truth, labels).accuracy == 8 / 13


@pytest.mark.parametrize("seed", range(40))
def test_the_matching_is_optimal(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 25, size=2)
    gains = rng.integers(4, size=shape) if seed % 2 else rng.normal(size=shape)
    rows, columns = best_matching(gains)
    assert len(set(rows)) == len(set(columns)) == min(shape)
    assert (np.diff(rows) > 0).all()
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert gains[rows, columns].sum() == pytest.approx(best)


def test_an_id_column_as_truth_needs_no_square_table():
    agreement = compare(np.arange(20_000), np.arange(20_000) // 2)
    assert agreement.ari == 0
    with pytest.raises(FitError, match="20,000 classes"):
        _ = agreement.accuracy


def test_labellings_of_different_lengths_are_refused():
    with pytest.raises(DataError):
        compare([0, 1], [0])


def test_fowlkes_mallows_is_one_when_neither_partition_joins_a_pair():
    assert compare([0, 1, 2], [5, 4, 3]).fowlkes_mallows == 1
    assert compare([0, 1, 2], [5, 5, 3]).fowlkes_mallows == 0
