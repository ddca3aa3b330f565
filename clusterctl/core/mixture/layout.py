"""The one array layout of a mixture inside the fit: k × (2 + c) × d, a slab for each component.

Row `SIZE` starts with a scalar, row `MEAN` is a vector, and the c rows from `MATRIX` on are a d × d
matrix, or only its diagonal when the axes are the columns (c = 1). The layout holds

- components: each one's size (its weight of rows), mean and covariance;
- densities: the log of the constant factor, the mean, and the inverse Cholesky factor;
- sums: the zeroth, first and second moments about the densities' means.

So sums add, components are picked by indexing, and a kernel takes a mixture as one argument.
"""

import numpy as np

from clusterctl.core.arrays import Floats

SIZE, MEAN, MATRIX = 0, 1, 2


def packed(sizes: Floats, means: Floats, covariances: Floats) -> Floats:
    """Components from k sizes, k × d means, and k × d × d or k × d covariances."""
    k, d = means.shape
    matrices = covariances.reshape(k, -1, d)
    components = np.zeros((k, MATRIX + matrices.shape[1], d))
    components[:, SIZE, 0], components[:, MEAN], components[:, MATRIX:] = sizes, means, matrices
    return components


def sizes_of(components: Floats) -> Floats:
    """The k sizes, as a view."""
    return components[:, SIZE, 0]


def is_aligned(components: Floats) -> bool:
    """Whether only the diagonals are held."""
    return bool(components.shape[1] == MATRIX + 1)


def variances_of(components: Floats) -> Floats:
    """The k × d diagonals."""
    if is_aligned(components):
        return components[:, MATRIX]
    return np.diagonal(components[:, MATRIX:], axis1=1, axis2=2)


def matrices_of(components: Floats) -> Floats:
    """The k × d × d matrices."""
    if is_aligned(components):
        return components[:, MATRIX:] * np.eye(components.shape[2])
    return components[:, MATRIX:]


def recast(components: Floats, aligned: bool) -> Floats:
    """The components with diagonals alone, or with whole matrices."""
    if aligned == is_aligned(components):
        return components
    covariances = variances_of(components) if aligned else matrices_of(components)
    return packed(sizes_of(components), components[:, MEAN], covariances)


def widened(components: Floats, variances: Floats) -> Floats:
    """The components with d variances added to each covariance."""
    wider = components.copy()
    wider[:, MATRIX:] += variances if is_aligned(components) else np.diag(variances)
    return wider
