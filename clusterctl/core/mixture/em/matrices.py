"""Symmetric and triangular matrices, inside kernels, where LAPACK's overhead would dwarf the work.

Factoring and inverting are both forward substitution, done for `LANES` right-hand sides at once on
a strip that stays in cache. Each costs d³ / 6.
"""

import math
from typing import cast

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES, load, store

ROUNDING = 1e-15
ZERO = cast(int, np.int64(0))  # as an argument, a literal 0 would compile its callee once more


@kernel(fast=True)
def cholesky(matrix: Floats) -> bool:
    """Replace a matrix by its lower Cholesky factor, and say whether it was positive definite.

    A pivot that is lost in rounding is raised to the rounding error, so the factor is usable.
    """
    d, definite = len(matrix), True
    strip = np.zeros((d, LANES))
    for top in range(0, d, LANES):
        bottom = min(top + LANES, d)
        for lane in range(bottom - top):
            for a in range(top + lane + 1):
                strip[a, lane] = matrix[top + lane, a]
        for a in range(top):
            _substitute(matrix, a, ZERO, strip)
        for a in range(top, bottom):
            rest, least = matrix[a, a], ROUNDING * abs(matrix[a, a])
            for b in range(a):
                matrix[a, b] = strip[b, a - top]
            for b in range(a):
                rest -= matrix[a, b] ** 2
            for b in range(a + 1, d):
                matrix[a, b] = 0.0
            definite &= rest > least
            matrix[a, a] = math.sqrt(max(rest, least))
            _substitute(matrix, a, ZERO, strip)
    return definite


@kernel(fast=True)
def invert_lower(matrix: Floats) -> None:
    """Invert a lower triangular matrix in place."""
    d = len(matrix)
    for left in range(0, d, LANES):
        strip, width = np.zeros((d, LANES)), min(LANES, d - left)
        for lane in range(width):
            strip[left + lane, lane] = 1.0
        for a in range(left, d):
            _substitute(matrix, a, left, strip)
            for lane in range(width):
                matrix[a, left + lane] = strip[a, lane]


@kernel
def exceeds(matrix: Floats, variances: Floats) -> bool:
    """Whether a covariance is wider in every direction than these variances of the columns."""
    margin = matrix.copy()
    for i in range(len(margin)):
        margin[i, i] -= variances[i] + 100 * ROUNDING * matrix[i, i]
    return cholesky(margin)


@kernel(fast=True, inner=True)
def _substitute(lower: Floats, a: int, first: int, strip: Floats) -> None:
    """Solve for row `a` of the strip. Its rows from `first` are solved, and those before are 0."""
    rest = load(strip, a * LANES)
    for b in range(max(first, 0), a):
        rest = rest - lower[a, b] * load(strip, b * LANES)
    store(strip, a * LANES, rest * (1 / lower[a, a]))
