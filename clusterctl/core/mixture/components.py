"""The components of a mixture as the fit and its kernels hold them.

The same record holds a mixture's parameters, the moments from which the M-step makes them, and the
sums from which those come. Every array is contiguous, and has an entry for each component.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints


class Components(NamedTuple):
    """k components in d numeric columns, and in categories that have T levels between them."""

    sizes: Floats  # k weights of rows
    means: Floats  # k × d
    matrices: Floats  # k × d × d, or k × 1 × d diagonals when the axes are the columns
    shares: Floats  # k × T. In moments, a category's add up to the share of rows that have it

    @classmethod
    def of(cls, sizes: Floats, means: Floats, covariances: Floats, *shares: Floats) -> "Components":
        """From k × d × d covariances, or k × d variances, and each category's k × L shares."""
        matrices = covariances[:, None] if covariances.ndim == 2 else covariances
        arrays = sizes, means, matrices, np.hstack([np.zeros((len(sizes), 0)), *shares])
        return cls._make(np.array(each, float, order="C") for each in arrays)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def diagonal(self) -> bool:
        """Whether only the diagonals are held."""
        return bool(self.matrices.shape[1] == 1)

    @property
    def variances(self) -> Floats:
        """The k × d diagonals."""
        return diagonals(self.matrices)

    def take(self, which: Ints | Bools) -> "Components":
        """A copy of these components."""
        return Components._make(each[which] for each in self)

    def joined(self, others: "Components") -> "Components":
        """These components, and then the others."""
        return Components._make(map(np.concatenate, zip(self, others, strict=True)))

    def pooled(self) -> "Components":
        """The average by size, as one component."""
        weights = self.sizes / self.sizes.sum()
        return Components._make(np.einsum("k,k...->...", weights, each)[None] for each in self)

    def recast(self, diagonal: bool) -> "Components":
        """With diagonals alone, or with whole matrices."""
        if diagonal == self.diagonal:
            return self
        if diagonal:
            return self._replace(matrices=self.variances[:, None].copy())
        return self._replace(matrices=self.matrices * np.eye(self.means.shape[1]))

    def widened(self, variances: Floats) -> "Components":
        """With d variances added to each covariance."""
        added = variances if self.diagonal else np.diag(variances)
        return self._replace(matrices=self.matrices + added)

    def outer(self, vectors: Floats) -> Floats:
        """Each of some vectors times itself, in the form of the matrices."""
        return vectors[:, None, :] * (vectors[:, None, :] if self.diagonal else vectors[:, :, None])


class Domain(NamedTuple):
    """What a mixture knows of its rows besides their numbers. The default has only those.

    Noise needs no place among the components: it has the weight that they leave.
    """

    edges: Ints = np.zeros(1, int)  # category c has the levels from edges[c] up to edges[c + 1]
    least_share: float = 0.0  # of any level, so that no row is impossible
    free_shares: int = 0  # in each component. A last level that no row has is not estimated
    weight: float = 0.0  # of all rows if there is noise, and otherwise 0
    box: Floats = np.zeros((2, 0))  # the lowest and highest corner of the noise

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(np.diff(self.edges).tolist())


def diagonals(matrices: Floats) -> Floats:
    """The k × d diagonals of matrices in either form."""
    return matrices[:, 0] if matrices.shape[1] == 1 else matrices.diagonal(axis1=1, axis2=2)
