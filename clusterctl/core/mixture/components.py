"""The components of a mixture as the fit and its kernels hold them.

The same record holds a mixture's parameters, the moments from which the M-step makes them, and the
sums from which those come. Every array is contiguous, and has an entry for each component.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints


class Components(NamedTuple):
    """k components in d columns."""

    sizes: Floats  # k weights of rows
    means: Floats  # k × d
    matrices: Floats  # k × d × d, or k × 1 × d diagonals when the axes are the columns

    @classmethod
    def of(cls, sizes: Floats, means: Floats, covariances: Floats) -> "Components":
        """From k × d × d covariances, or k × d variances."""
        matrices = covariances[:, None] if covariances.ndim == 2 else covariances
        return cls._make(np.array(each, float, order="C") for each in (sizes, means, matrices))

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


def diagonals(matrices: Floats) -> Floats:
    """The k × d diagonals of matrices in either form."""
    return matrices[:, 0] if matrices.shape[1] == 1 else matrices.diagonal(axis1=1, axis2=2)
