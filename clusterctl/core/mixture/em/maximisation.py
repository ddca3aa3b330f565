"""The M-step: from each component's moments to the most likely covariances of a shape.

All 14 shapes take one route: choose axes, measure the rows' spread along them, and constrain those
spreads. The floor clips variances, so a fit that is clear of it is the exact maximum.
It costs O(k d³), or O(k d) when the axes are the columns.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.axes import WIDE, diagonalise, seen_from, sweep
from clusterctl.core.mixture.em.matrices import exceeds
from clusterctl.core.mixture.em.variances import EQUAL, IDENTITY, VARYING, constrain
from clusterctl.core.mixture.shapes import WHEN_RESCALED

EMPTY = 1e-30  # the share that a component keeps when it has no rows
SLIGHT = 1e-5  # a ratio of variances
WARM_SWEEPS, COLD_SWEEPS = 2, 8
COLD_EFFORT = 4000  # sweeps × d²: narrow tables can afford to settle their axes at once


class Family(NamedTuple):
    """A shape and a floor, as kernels take them."""

    volume: int
    form: int
    orientation: int
    floor: Floats  # d variances
    units: Floats  # d: columns are divided by these while axes are found
    domain: Domain

    @classmethod
    def of(cls, shape: str, floor: Floats, domain: Domain = Domain()) -> "Family":
        """Where the shape allows it, units make the floor round, and so the same on every axis."""
        units = np.sqrt(
            np.full(len(floor), floor.max(initial=0)) if shape in WHEN_RESCALED else floor
        )
        volume, form, orientation = ("IEV".index(letter) for letter in shape)
        return cls(volume, form, orientation, floor, units, domain)

    def blank_axes(self, k: int) -> Floats:
        """Room for the axes of k components, which `maximise` keeps up to date."""
        d = len(self.floor)
        return np.zeros((k if self.orientation != IDENTITY else 0, d, d))


@kernel
def moments_of(sums: Components, about: Components) -> Components:
    """Sizes, means and scatters, from sums about some components' means."""
    k, height, d = sums.matrices.shape
    sizes, means, scatters, total = np.zeros(k), about.means.copy(), about.matrices.copy(), EMPTY
    shares = np.zeros((k, about.shares.shape[1]))
    for j in range(k):
        total += sums.sizes[j]
    for j in range(k):
        size = sizes[j] = max(sums.sizes[j], EMPTY * total)
        for level in range(shares.shape[1]):
            shares[j, level] = sums.shares[j, level] / size
        for b in range(d if size > EMPTY * total else 0):
            shift = sums.means[j, b] / size
            means[j, b] += shift
            for a in range(height):
                other = shift if height == 1 else sums.means[j, a] / size
                scatters[j, a, b] = sums.matrices[j, a, b] / size - shift * other
    return Components(sizes, means, scatters, shares)


@kernel
def maximise(moments: Components, family: Family, axes: Floats) -> Components:
    """The most likely components of the family. It starts from the axes, unless they are blank."""
    covariances = _covariances(moments.sizes, moments.matrices, family, axes)
    return Components(
        moments.sizes, moments.means, covariances, _shares(moments.shares, family.domain)
    )


@kernel(inner=True)
def _shares(seen: Floats, domain: Domain) -> Floats:
    """Each category's shares among the rows that have it, and none under the floor."""
    shares = seen.copy()
    for j in range(len(seen)):
        for c in range(len(domain.edges) - 1):
            total = 0.0
            for level in range(domain.edges[c], domain.edges[c + 1]):
                shares[j, level] = max(seen[j, level], domain.least_share)
                total += shares[j, level]
            for level in range(domain.edges[c], domain.edges[c + 1]):
                shares[j, level] /= total
    return shares


@kernel(inner=True)
def _covariances(sizes: Floats, matrices: Floats, family: Family, axes: Floats) -> Floats:
    covariances, (k, _, d) = matrices.copy(), matrices.shape
    spreads, floors = np.zeros((k, d)), np.zeros((k, d))
    if family.orientation == IDENTITY:
        for j in range(k):
            for i in range(d):
                spreads[j, i], floors[j, i] = matrices[j, 0, i], family.floor[i]
        constrain(family.volume, family.form, sizes, spreads, floors)
        for j in range(k):
            for i in range(d):
                covariances[j, 0, i] = spreads[j, i]
        return covariances

    # Full and tied covariances that clear the floor need no axes.
    plain = family.volume == family.form == family.orientation
    tied = plain and family.volume == EQUAL
    scatters = _in_units(matrices, family.units)
    if tied:
        scatters, k = _pooled(scatters, sizes), 1
    for j in range(k):
        plain = plain and _clears_floor(scatters[j])
    if not plain:
        _orient(scatters, family, sizes[:k], axes, spreads[:k], floors[:k])
    for j in range(len(covariances)):
        for a in range(d):
            for b in range(a + 1):
                value = scatters[min(j, k - 1), a, b] * family.units[a] * family.units[b]
                covariances[j, a, b] = covariances[j, b, a] = value
    return covariances


@kernel(fast=True, inner=True)
def _orient(
    scatters: Floats, family: Family, sizes: Floats, axes: Floats, spreads: Floats, floors: Floats
) -> None:
    """Replace the lower triangles of the scatters by those of the family's covariances."""
    k, d = spreads.shape
    own = family.orientation == VARYING or k == 1
    cold = _fill_if_blank(axes)
    sweeps = max(COLD_SWEEPS, COLD_EFFORT // d**2) if cold else WARM_SWEEPS
    turned, costs = np.zeros((k, d, d)), np.zeros((k, d))
    if cold and not own:
        diagonalise(axes[0], _pooled(scatters, sizes)[0], turned[:1], sweeps)
    for j in range(k):
        if own:
            diagonalise(axes[j], scatters[j], turned[j : j + 1], sweeps)
        else:
            seen_from(axes[0], scatters[j], turned[j])
    settled = own
    for done in range(sweeps + 1):
        for j in range(k):
            for a in range(d):
                floor = 0.0
                for i in range(d):
                    floor += (axes[j * own, a, i] / family.units[i]) ** 2 * family.floor[i]
                spreads[j, a], floors[j, a] = turned[j, a, a], floor
        constrain(family.volume, family.form, sizes, spreads, floors)
        if settled or done == sweeps:
            break
        for j in range(k):
            for a in range(d):
                costs[j, a] = sizes[j] / spreads[j, a]
        settled = sweep(axes[0], turned, costs)
    for j in range(k):
        for a in range(d):
            for b in range(a + 1):
                scatters[j, a, b] = 0.0
            for i in range(d):
                length = spreads[j, i] * axes[j * own, i, a]
                for b in range(a + 1):
                    scatters[j, a, b] += length * axes[j * own, i, b]


@kernel(inner=True)
def _fill_if_blank(axes: Floats) -> bool:
    """Lay blank axes along the columns, and say whether they were blank."""
    for i in range(axes.shape[2]):
        if axes[0, 0, i]:
            return False
    for j in range(len(axes)):
        for i in range(axes.shape[2]):
            axes[j, i, i] = 1.0
    return True


@kernel(inner=True)
def _in_units(matrices: Floats, units: Floats) -> Floats:
    k, _, d = matrices.shape
    scatters = np.zeros((k, d, d))
    for j in range(k):
        for a in range(d):
            for b in range(d):
                scatters[j, a, b] = matrices[j, a, b] / (units[a] * units[b])
    return scatters


@kernel(inner=True)
def _pooled(scatters: Floats, sizes: Floats) -> Floats:
    k, d, _ = scatters.shape
    pooled, total = np.zeros((1, d, d)), 0.0
    for j in range(k):
        total += sizes[j]
    for j in range(k):
        for a in range(d):
            for b in range(d):
                pooled[0, a, b] += sizes[j] / total * scatters[j, a, b]
    return pooled


@kernel(inner=True)
def _exceeds(scatter: Floats, variance: float) -> bool:
    variances = np.zeros(len(scatter))
    for i in range(len(scatter)):
        variances[i] = variance
    return exceeds(scatter, variances)


@kernel(inner=True)
def _clears_floor(scatter: Floats) -> bool:
    """Whether a scatter, in units of the floor, needs no clipping.

    Clipping a wide one takes an eigendecomposition. If it is singular and the floor is slight,
    adding the floor comes to the same, and is done here.
    """
    d = len(scatter)
    if _exceeds(scatter, 1.0):
        return True
    slight = d > WIDE
    for i in range(d):
        slight &= scatter[i, i] * SLIGHT > 1
    if not slight or _exceeds(scatter, SLIGHT):
        return False
    if not _exceeds(scatter, -0.5):  # momentum can overshoot a singular scatter
        return False
    for i in range(d):
        scatter[i, i] += 1.0
    return True
