import numpy as np
import pytest
from sklearn import metrics

from clusterctl.core.metrics import groups as groups_module
from clusterctl.core.metrics.internal import calinski_harabasz, davies_bouldin
from clusterctl.core.metrics.silhouette import silhouette
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import FitError


def indices(rows, labels, **more):
    return [
        silhouette(rows, labels, **more).mean,
        calinski_harabasz(rows, labels, **more),
        davies_bouldin(rows, labels, **more),
    ]


def groups(count, width, k):
    rng = np.random.default_rng(count)
    labels = np.append(rng.geometric(2 / (k + 1), count - 1) % k, k)  # the last row is alone
    return rng.normal(size=(count, width)) + 2 * rng.normal(size=(k + 1, width))[labels], labels


@pytest.mark.parametrize("shape", [(12, 1, 2), (1500, 10, 3), (900, 3, 600), (400, 130, 5)])
def test_indices_equal_scikit_learns(shape):
    rows, labels = groups(*shape)
    oracles = metrics.silhouette_score, metrics.calinski_harabasz_score
    ours = indices(rows, labels)
    assert ours[:2] == pytest.approx([oracle(rows, labels) for oracle in oracles], rel=1e-9)
    # It rounds a lone row's distance from itself to about 1e-8, which shows if there are many.
    close = 1e-8 if shape[2] > 100 else 1e-9
    assert ours[2] == pytest.approx(metrics.davies_bouldin_score(rows, labels), rel=close)


def test_davies_bouldin_is_its_definition_among_many_lone_rows():
    rows, labels = groups(900, 3, 600)
    parts = [rows[labels == label] for label in np.unique(labels)]
    means = np.array([part.mean(axis=0) for part in parts])
    spreads = np.array([np.linalg.norm(part - part.mean(axis=0), axis=1).mean() for part in parts])
    gaps = np.linalg.norm(means[:, None] - means, axis=2) + np.diag([np.inf] * len(parts))
    expected = ((spreads[:, None] + spreads) / gaps).max(axis=1).mean()
    assert davies_bouldin(rows, labels) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("name", ["manhattan", "chebyshev", "cosine", "minkowski", "haversine"])
def test_every_rows_silhouette_is_right_in_every_metric(name):
    rows, labels = groups(300, 2, 4)
    more = {"p": 3.0} if name == "minkowski" else {}
    given = np.radians(rows) if name == "haversine" else rows
    expected = metrics.silhouette_samples(given, labels, metric=name, **more)
    found = silhouette(rows, labels, Metric(name, **more))
    for cluster, values, mean in zip(found.clusters, found.values, found.means, strict=True):
        assert values == pytest.approx(expected[labels == cluster], abs=1e-9)
        assert mean == pytest.approx(values.mean())


def test_noise_is_not_scored_as_a_cluster():
    found = silhouette([0, 1, 10, 11, -50, 60], [0, 0, 1, 1, -1, -1])
    assert found.mean == pytest.approx(0.89975, abs=1e-5)


def test_a_weight_repeats_its_row():
    rows, labels = groups(80, 2, 3)
    weights = np.append(np.random.default_rng(0).integers(4, size=79), 3)
    repeated = indices(rows.repeat(weights, axis=0), labels.repeat(weights))
    assert indices(rows, labels, weights=weights) == pytest.approx(repeated)


def test_weights_that_sum_to_one_are_shares():
    rows, labels = groups(80, 2, 3)
    assert indices(rows, labels, weights=np.full(80, 1 / 80)) == pytest.approx(
        indices(rows, labels)
    )


def test_an_offset_cancels_nothing():
    rows, labels = groups(200, 3, 3)
    rows = np.round(rows * 1024) / 1024
    assert indices(rows + 1e9, labels) == pytest.approx(indices(rows, labels), rel=1e-12)


def test_a_sample_holds_every_cluster_and_says_so(monkeypatch):
    monkeypatch.setattr(groups_module, "EXACT_ROWS", 5000)
    monkeypatch.setattr(groups_module, "SAMPLE_ROWS", 2000)
    labels = np.repeat([0, 1], [50_000, 3])
    rows = np.random.default_rng(0).normal(size=(len(labels), 2)) + 20 * labels[:, None]
    found = silhouette(rows, labels)
    assert found.sampled and list(map(len, found.values)) == [1999, 3]
    assert found.sizes.tolist() == [50_000, 3]
    assert found.mean == pytest.approx(1 - np.sqrt(np.pi) / np.hypot(20, 20), abs=0.005)


@pytest.mark.parametrize(
    ("index", "rows", "labels", "reason"),
    [
        (silhouette, [0, 1, 2], [0, 0, -1], "at least 2 clusters"),
        (silhouette, [0, 1, 2], [0, 1, 2], "of its own"),
        (calinski_harabasz, [0.1, 0.1, 0.1, 2], [0, 0, 0, 1], "spread"),
        (davies_bouldin, [-1, 1, -2, 2], [0, 0, 1, 1], "same mean"),
    ],
)
def test_an_undefined_index_gives_its_reason(index, rows, labels, reason):
    with pytest.raises(FitError, match=reason):
        index(rows, labels)


def test_equal_rows_have_a_silhouette_of_zero():
    assert silhouette([1, 1, 1, 1], [0, 0, 1, 1]).mean == 0


@pytest.mark.parametrize("name", ["euclidean", "cosine"])
def test_wide_rows_that_are_equal_or_far_from_the_mean_lose_no_digits(name):
    rows, labels = groups(700, 130, 4)
    rows = np.tile(rows + 1e3 * (labels[:, None] > 1), (2, 1))
    labels, table = np.tile(labels, 2), Metric(name).between(rows, rows)
    expected = metrics.silhouette_score(table, labels, metric="precomputed")
    assert silhouette(rows, labels, Metric(name)).mean == pytest.approx(expected, abs=1e-11)
