"""Shapes that the rows cannot support, or memory cannot hold."""

import tracemalloc

import pytest

from clusterctl.errors import FitError
from tests.mixture.groups import fit, groups, select


def peak_of(work):
    work()  # compiling takes memory too
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_more_columns_than_rows_need_no_whole_covariance():
    rows = groups([20, 10], 2)[0].repeat(600, axis=1)
    assert fit(rows, k=2).model.covariance == "VVI"
    for work in (lambda: fit(rows, k=2)), (lambda: select(rows, k=range(1, 4))):
        assert peak_of(work) < 8 * 1200**2


def test_shapes_that_memory_cannot_hold_are_left_out():
    rows, _ = groups([300, 200], 20)
    assert fit(rows, k=2, memory=1e5).model.covariance == "VVI"
    limited = select(rows, k=range(1, 4), memory=5e5)
    assert limited.best.scores.k == 2
    assert len(limited.candidates) < len(select(rows, k=range(1, 4)).candidates)


@pytest.mark.parametrize("method", [fit, select])
def test_a_named_shape_that_memory_cannot_hold_is_refused(method):
    with pytest.raises(FitError, match=r"--covariance diag, or raise --memory-limit"):
        method(groups([300, 200], 20)[0], k=2, covariance="full", memory=1e5)
