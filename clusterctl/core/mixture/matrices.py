"""Small symmetric matrices, inside kernels: LAPACK's overhead would dwarf the work."""

import math

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel

ROUNDING = 1e-15


@kernel(fast=True)
def cholesky(matrix: Floats) -> bool:
    """Replace a matrix by its lower Cholesky factor, and say whether it was positive definite.

    A pivot that is lost in rounding is raised to the rounding error, so the factor is usable.
    """
    definite = True
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for p in range(j):
                rest -= matrix[i, p] * matrix[j, p]
            if j < i:
                matrix[i, j], matrix[j, i] = rest / matrix[j, j], 0.0
            else:
                least = ROUNDING * abs(matrix[i, i])
                definite &= rest > least
                matrix[i, i] = math.sqrt(max(rest, least))
    return definite


@kernel(fast=True)
def invert_lower(matrix: Floats) -> None:
    """Invert a lower triangular matrix in place."""
    for i in range(len(matrix)):
        inverse = 1 / matrix[i, i]
        for p in range(i):
            multiple, matrix[i, p] = matrix[i, p] * inverse, 0.0
            for j in range(p + 1):
                matrix[i, j] -= multiple * matrix[p, j]
        matrix[i, i] = inverse
