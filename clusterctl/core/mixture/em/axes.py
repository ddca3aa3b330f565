"""The orientation of covariances, found by turning one plane at a time.

One rotation serves both cases. For a single matrix it is Jacobi's eigenvalue method, and for
several that must share their axes it is Flury and Gautschi's (1986). Axes are kept from one EM
iteration to the next, so a sweep or two is enough. A sweep costs O(d³) for each matrix.
"""

import math

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel

WIDE = 24  # columns, above which LAPACK beats rotations that start nearly right
SETTLED = 1e-10  # the squared correlation that may be left between two axes


@kernel(fast=True, inner=True)
def seen_from(axes: Floats, matrix: Floats, turned: Floats) -> None:
    """Set `turned` to axes · matrix · axesᵀ, for a symmetric matrix. An axis is a row."""
    d = len(matrix)
    image = np.zeros(d)
    for a in range(d):
        for i in range(d):
            total = 0.0
            for j in range(d):
                total += matrix[i, j] * axes[a, j]
            image[i] = total
        for b in range(a + 1):
            total = 0.0
            for i in range(d):
                total += image[i] * axes[b, i]
            turned[a, b] = turned[b, a] = total


@kernel(inner=True)
def diagonalise(axes: Floats, matrix: Floats, turned: Floats, sweeps: int) -> None:
    """Turn the axes to the matrix's eigenvectors, longest first.

    `turned` is 1 × d × d, and its diagonal becomes the eigenvalues.
    """
    d = len(matrix)
    if d > WIDE:
        values, vectors = np.linalg.eigh(matrix)
        for a in range(d):
            turned[0, a, a] = values[d - 1 - a]
            for i in range(d):
                axes[a, i] = vectors[i, d - 1 - a]
        return
    seen_from(axes, matrix, turned[0])
    costs = np.zeros((1, d))
    for a in range(d):
        costs[0, a] = a
    for _ in range(sweeps):
        if sweep(axes, turned, costs):
            break


@kernel(fast=True, inner=True)
def sweep(axes: Floats, turned: Floats, costs: Floats) -> bool:
    """Lower Σ costs[j, a] · turned[j, a, a] in every plane, and say whether it had settled."""
    m, d = costs.shape
    settled = True
    for p in range(d):
        for q in range(p + 1, d):
            along = across = first = second = 0.0
            for j in range(m):
                cost = costs[j, p] - costs[j, q]
                along += cost * (turned[j, q, q] - turned[j, p, p]) / 2
                across -= cost * turned[j, p, q]
                first += abs(cost * turned[j, p, p])
                second += abs(cost * turned[j, q, q])
            if along >= 0 and across * across <= SETTLED**2 * first * second:
                continue
            settled &= along >= 0 and across * across <= SETTLED * first * second
            # The best angle is half that of (along, across); this form of it cancels nothing.
            length = math.sqrt(along * along + across * across)
            cos, sin = (length + along, across) if along >= 0 else (across, length - along)
            length = math.sqrt(cos * cos + sin * sin)
            if length > 0:
                _rotate(axes, turned, p, q, cos / length, sin / length)
    return settled


@kernel(fast=True, inner=True)
def _rotate(axes: Floats, turned: Floats, p: int, q: int, cos: float, sin: float) -> None:
    for i in range(len(axes)):
        x, y = axes[p, i], axes[q, i]
        axes[p, i], axes[q, i] = cos * x + sin * y, cos * y - sin * x
    for j in range(len(turned)):
        pp, pq, qq = turned[j, p, p], turned[j, p, q], turned[j, q, q]
        for i in range(len(axes)):
            x, y = turned[j, p, i], turned[j, q, i]
            turned[j, p, i] = turned[j, i, p] = cos * x + sin * y
            turned[j, q, i] = turned[j, i, q] = cos * y - sin * x
        turned[j, p, p] = cos * cos * pp + 2 * cos * sin * pq + sin * sin * qq
        turned[j, q, q] = sin * sin * pp - 2 * cos * sin * pq + cos * cos * qq
        turned[j, p, q] = turned[j, q, p] = (cos * cos - sin * sin) * pq + cos * sin * (qq - pp)
