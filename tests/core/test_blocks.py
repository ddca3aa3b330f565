import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterctl.core.blocks import Block, MemoryBlocks, as_blocks
from clusterctl.core.columns import describe
from clusterctl.core.scaling import choose_scaling
from clusterctl.errors import DataError

cuts = st.sets(st.integers(1, 199), max_size=6).map(lambda inner: [0, *sorted(inner), 200])


def split(rows, weights, edges):
    spans = map(slice, edges, edges[1:])
    return MemoryBlocks([Block(np.asfortranarray(rows[s]), weights[s], s.start) for s in spans])


@given(cuts, st.integers(1, 250))
def test_a_sample_does_not_depend_on_how_rows_are_split(edges, size):
    rows, weights = np.arange(400.0).reshape(200, 2), np.arange(1.0, 201)
    whole, parts = (
        as_blocks(rows, weights).sample(size, 3),
        split(rows, weights, edges).sample(size, 3),
    )
    assert len(np.unique(parts.rows[:, 0])) == min(size, 200)
    np.testing.assert_array_equal(parts.rows, whole.rows)
    np.testing.assert_array_equal(parts.weights, parts.rows[:, 0] / 2 + 1)


@given(cuts, st.sampled_from([0, 1e9]))
def test_statistics_are_those_of_the_repeated_rows_at_any_offset(edges, offset):
    random = np.random.default_rng(len(edges))
    rows, weights = random.integers(0, 1000, (200, 3)) / 8, random.integers(0, 4, 200)
    rows[random.random(rows.shape) < 0.3] = np.nan
    stats = describe(split(rows + offset, weights.astype(float), edges))
    repeated = np.repeat(rows, weights, axis=0)
    np.testing.assert_allclose(stats.mean, np.nanmean(repeated, axis=0) + offset, rtol=1e-14)
    np.testing.assert_allclose(stats.spread, np.nanstd(repeated, axis=0), rtol=1e-8)
    np.testing.assert_allclose(stats.missing_share, np.isnan(repeated).mean(axis=0))
    np.testing.assert_array_equal(stats.high, np.nanmax(repeated, axis=0) + offset)


def test_a_repeated_tenth_is_constant_and_a_tiny_column_is_not():
    rows = np.column_stack([np.full(40_000, 0.1), np.linspace(0, 1e-12, 40_000)])
    assert (describe(as_blocks(rows)).spread > 0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("spreads", "method"),
    [([1], "none"), ([1, 2], "none"), ([1, 9], "balanced"), ([1, 50, 60], "balanced")],
)
def test_auto_scales_columns_that_cannot_share_a_unit(spreads, method):
    rows = np.random.default_rng(0).normal(size=(500, len(spreads))) * spreads
    assert choose_scaling(as_blocks(rows), "auto").method == method


def test_robust_scaling_copes_with_a_zero_interquartile_range():
    rows = np.column_stack([np.arange(101.0), np.arange(101) > 95])
    scaling = choose_scaling(as_blocks(rows), "robust")
    np.testing.assert_allclose(scaling.center, [50, 0])
    np.testing.assert_allclose(scaling.spread, [50, rows[:, 1].std()])
    np.testing.assert_allclose(scaling.inverse().undo(rows), scaling.apply(rows))


@pytest.mark.parametrize(
    ("rows", "weights", "message"),
    [
        ([], None, "no rows"),
        ([[np.nan]], None, "missing"),
        ([[np.inf]], None, "within"),
        ([[1e200]], None, "within"),
        ([[[1]]], None, "rows × columns"),
        ([[1]], [-1], "negative"),
        ([[1]], [0], "zero"),
    ],
)
def test_unusable_arrays_are_refused(rows, weights, message):
    with pytest.raises(DataError, match=message):
        as_blocks(rows, weights)
