"""Where EM starts. Distances are in each column's own scale, so units do not matter."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Block, MemoryBlocks
from clusterctl.core.kmeans.lloyd import Partition, lloyd, too_few_rows
from clusterctl.core.kmeans.nearest import Centres
from clusterctl.core.kmeans.search import merge
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.maximisation import moments_of
from clusterctl.core.mixture.em.rows import indicators
from clusterctl.core.mixture.floor import Floor
from clusterctl.core.seeding import kmeans_plus_plus, random_rows
from clusterctl.core.threads import in_parallel

LLOYD_ITERATIONS = 10
SEEDING_CELLS = 2**19  # of a wide sample, among which seeds are sought
FIRST_NOISE = 0.1  # of the weight
POOLED_SHARES = 0.1  # of a cell's shares: EM is slow to raise one that starts near 0


class Starts:
    """Makes starts from a sample of the rows, with whole matrices unless `diagonal`."""

    def __init__(self, sample: Block, floor: Floor, domain: Domain, diagonal: bool) -> None:
        self.sample, self.floor, self.domain, self.diagonal = sample, floor, domain, diagonal
        self.standard, self.d = sample.mapped(self._points), len(floor.scale)
        self.weight = sample.weights.sum() - FIRST_NOISE * domain.weight  # of the components

    def draw(self, method: str, k: int, rng: np.random.Generator) -> Components:
        """k components, by `merged` or one of `STARTS`.

        k seeds often miss a cluster, above all in many columns. `merged` takes twice as many.
        """
        points = self.standard
        seeding = random_rows if method == "random" else kmeans_plus_plus
        count = 2 * k if method == "merged" and k > 1 else k
        stride = min(points.rows.size // SEEDING_CELLS, len(points.rows) // (20 * count)) or 1
        centres = seeding(Block(points.rows[::stride], points.weights[::stride]), count, rng)
        if len(centres) < k and stride > 1:
            centres = seeding(points, count, rng)
        if len(centres) < k:
            raise too_few_rows(k, len(centres))
        if len(centres) > k:
            centres = merge(k_means(points, centres, 2), k)
        if method in ("kmeans", "merged"):
            centres = k_means(points, centres, LLOYD_ITERATIONS).means
        numbers, levels = np.hsplit(centres, [self.d])
        means = numbers * self.floor.scale + self.floor.centre
        if method == "random":
            whole = self._cells(self.floor.centre[None], np.zeros(len(points.rows), int))
            return self._alike(means, whole.matrices, (whole.shares + levels) / 2)
        cells = self._cells(means, Centres(centres).nearest(points.rows).labels)
        # A cell of a few rows borrows its covariance, or it would collapse at once.
        rows = cells.sizes[:, None, None] / self.sample.weights.mean()
        own = rows / (rows + self.d + 2)
        return cells._replace(matrices=own * cells.matrices + (1 - own) * cells.pooled().matrices)

    def at(self, centres: Floats) -> Components:
        """Equal components at k rows, as wide as the rows are about their nearest one."""
        means = centres[:, : self.d]
        cells = self._cells(
            means, Centres(self._points(centres)).nearest(self.standard.rows).labels
        )
        about_means = cells._replace(matrices=cells.matrices + cells.outer(cells.means - means))
        return self._alike(means, about_means.pooled().matrices, cells.shares)

    def distinct(self, enough: int) -> int:
        """How many different rows there are, counted up to `enough`."""
        rows = self.standard.rows[self.standard.weights > 0]
        if len(set(rows[: 4 * enough, 0].tolist())) < enough:
            rows = rows[np.lexsort(rows.T)]
            return min(enough, 1 + int((rows[1:] != rows[:-1]).any(axis=1).sum()))
        return enough

    def _points(self, rows: Floats) -> Floats:
        """The rows for k-means: standardised numbers, and an indicator for each level."""
        numbers = self.floor.standardised(rows)
        if numbers.shape == rows.shape:
            return numbers
        return np.hstack([numbers, indicators(rows[:, numbers.shape[1] :], self.domain.edges)])

    def _alike(self, means: Floats, matrix: Floats, shares: Floats) -> Components:
        k = len(means)
        return Components.of(np.full(k, self.weight / k), means, matrix.repeat(k, axis=0), shares)

    def _cells(self, means: Floats, labels: NDArray[np.integer]) -> Components:
        """The moments of the rows with each label. A gap is at its cell's mean."""
        offsets, weights = self.sample.rows[:, : self.d] - means[labels], self.sample.weights
        offsets[np.isnan(offsets)] = 0.0

        def sums_of(j: int) -> tuple[float, Floats, Floats, Floats]:
            own = np.flatnonzero(labels == j)
            rows = offsets[own]
            weighted = weights[own] * rows.T
            products = (weighted * rows.T).sum(axis=1) if self.diagonal else weighted @ rows
            return (
                weights[own].sum(),
                weighted.sum(axis=1),
                products,
                weights[own] @ self.standard.rows[own, self.d :],
            )

        parts = zip(*in_parallel(sums_of, range(len(means))), strict=True)
        sums = Components.of(*map(np.array, parts))
        cells = moments_of(sums, sums._replace(means=np.array(means, order="C")))
        shares = cells.shares + POOLED_SHARES * (cells.pooled().shares - cells.shares)
        return cells._replace(sizes=cells.sizes * (self.weight / weights.sum()), shares=shares)


def k_means(points: Block, centres: Floats, iterations: int) -> Partition:
    """A few of Lloyd's iterations."""
    return lloyd(
        MemoryBlocks([replace(points, scratch={})]), centres, max_iter=iterations, tol=1e-3
    )
