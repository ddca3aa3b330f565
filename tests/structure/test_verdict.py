"""The verdict on generated tables. tests/quality/test_verdict.py measures its rates."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles, make_moons

from clusterctl.core.blocks import as_blocks
from clusterctl.core.structure.boundaries import weakest_boundary
from clusterctl.core.structure.sample import independent_rows
from clusterctl.core.structure.verdict import judge
from tests.structure.continua import CONTINUA, independent_categories


def structure(rows, weights=None, categories=()):
    return judge(as_blocks(np.asarray(rows, float), weights, gaps=True), categories)


def two_groups(distance, rows=1500, columns=5, seed=0):
    table = np.random.default_rng(seed).standard_normal((rows, columns))
    table[: rows // 2] += distance / np.sqrt(columns)
    return table


@pytest.mark.parametrize("shape", [(80, 2), (400, 1), (1000, 7)])
def test_a_continuum_has_no_groups(shape):
    rng = np.random.default_rng(0)
    alarms = [kind for kind, make in CONTINUA.items() if structure(make(rng, *shape)) != "none"]
    assert len(alarms) <= 2


def test_independent_categories_are_no_groups_but_latent_classes_are():
    rng = np.random.default_rng(0)
    rows, spans = independent_categories(rng, 1000, 8)
    assert structure(rows, categories=spans) == "none"
    classes = rng.integers(0, 3, 1000)
    answers = np.where(rng.random((8, 1000)) < 0.8, classes, rng.integers(0, 3, (8, 1000)))
    spans = [slice(3 * at, 3 * at + 3) for at in range(8)]
    assert structure(np.hstack(np.eye(3)[answers]), categories=spans) != "none"


@pytest.mark.parametrize("columns", [1, 2, 5, 40, 300])
@pytest.mark.parametrize(("distance", "expected"), [(3.7, "overlapping"), (8, "separate")])
def test_two_gaussians(columns, distance, expected):
    assert structure(two_groups(distance, 3000, columns)) == expected


def test_curved_groups():
    assert structure(make_moons(400, noise=0.06, random_state=0)[0]) == "separate"
    assert structure(make_circles(800, noise=0.04, factor=0.4, random_state=0)[0]) == "separate"


def test_one_telling_column_among_noise():
    rows = np.random.default_rng(0).standard_normal((600, 30))
    rows[:300, 17] += 7
    assert structure(rows) == "separate"


def test_small_groups_that_one_column_each_shows():
    rows = np.random.default_rng(0).standard_normal((600, 64))
    assert structure(rows + 8 * np.eye(64)[np.arange(600) % 12]) != "none"


def test_favourite_roundings_do_not_hide_groups():
    rows = two_groups(7, rows=270, columns=1)
    rows[:9], rows[-9:] = rows[0], rows[-1]
    assert structure(rows) != "none"


def test_far_rows_and_gaps_do_not_hide_groups():
    rows = two_groups(9)
    rows[:5] = np.random.default_rng(1).normal(0, 1e4, (5, 5))
    rows[np.random.default_rng(2).random(rows.shape) < 0.03] = np.nan
    assert structure(rows) != "none"


def test_repeated_records_and_filled_gaps_are_no_groups():
    rows = np.random.default_rng(0).exponential(size=(150, 2))
    assert structure(np.repeat(rows, 12, axis=0)) == "none"
    rows = np.random.default_rng(0).exponential(size=(1500, 2))
    rows[:150, 0] = rows[:, 0].mean()
    assert structure(rows) == "none"


def test_a_count_beside_its_own_root_is_no_group():
    rng = np.random.default_rng(0)
    counts = rng.poisson(1.2, 3000)
    assert structure(np.column_stack([counts, np.sqrt(counts), rng.random(3000)])) == "none"


def test_weights_count_copies():
    values = np.arange(40.0)
    humps = np.exp(-np.square(values - 8) / 18) + np.exp(-np.square(values - 30) / 18)
    assert structure(values[:, None]) == "none"
    assert structure(values[:, None], np.round(100 * humps)) == "separate"


def test_the_order_of_rows_does_not_matter():
    rows = two_groups(4, 500)
    ours, reversed_ = (
        independent_rows(as_blocks(each), 300, np.random.default_rng(0))
        for each in (rows, rows[::-1])
    )
    assert np.array_equal(ours, reversed_)


def test_many_groups_that_hide_each_other_in_every_projection():
    rows = np.random.default_rng(0).standard_normal((1000, 8))
    assert structure(rows + 2.9 * np.eye(8)[np.arange(1000) % 5]) == "overlapping"


@pytest.mark.parametrize(("distance", "dips"), [(0, False), (9, True)])
def test_a_cut_through_few_wide_rows_is_no_dip(distance, dips):
    rows = two_groups(distance, 80, 100)
    labels = KMeans(2, random_state=0, n_init=5).fit_predict(rows)
    assert (weakest_boundary(rows, labels) > 2) == dips


@pytest.mark.parametrize("rows", [[[1.0]], np.ones((50, 3)), np.arange(10.0).reshape(5, 2)])
def test_too_little_to_judge(rows):
    assert structure(rows) == "none"
