"""Splitting, inserting and merging components. Splits and merges keep the first two moments."""

import numpy as np
from numpy.random import Generator

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.expectation import PerRow
from clusterctl.core.mixture.em.rows import Rows
from clusterctl.core.mixture.floor import Floor

APART = 0.8  # deviations from a split component's mean to each half's, as for a cut Gaussian
TINY = 1e-300
NEIGHBOURS = 8  # the components with which each one may merge


def split(components: Components, k: int, floor: Floor, rng: Generator) -> Components:
    """Halve components, likelier the large and wide, until there are k."""
    while (lacking := k - components.k) > 0:
        variances = (components.variances + floor.variances) / floor.scale**2
        impurity = np.abs(components.shares * (1 - components.shares)).sum(axis=1)
        errors = np.log(components.sizes * (variances.sum(axis=1) + impurity + TINY))
        order = np.argsort(-errors - rng.gumbel(size=components.k))
        halves = _halves(components.take(order[:lacking]), floor, rng)
        components = components.take(order[lacking:]).joined(halves)
    return components


def insert(components: Components, scored: PerRow, rows: Rows, rng: Generator) -> Components:
    """Move a tenth of a component to a row that is drawn by how badly they explain it."""
    draws = rng.gumbel(size=len(rows.weights)) - scored.log_densities
    row = np.where(rows.weights > 0, draws, -np.inf).argmax()
    parent = min(scored.labels[row], components.k - 1)  # any will do for a row of noise
    grown = components.take(np.append(np.arange(components.k), parent))
    grown.sizes[[parent, -1]] *= [0.9, 0.1]
    np.copyto(grown.means[-1], rows.columns[:, row], where=~np.isnan(rows.columns[:, row]))
    grown.shares[-1] = (
        grown.shares[-1] + np.isin(np.arange(grown.shares.shape[1]), rows.levels[row])
    ) / 2
    return grown


def merge(components: Components, k: int, floor: Floor) -> Components:
    """Merge the pairs that lose the least likelihood, until k components are left."""
    while (spare := components.k - k) > 0:
        first, second = _neighbours(components, floor)
        unions = _unions(components.take(first), components.take(second))
        own, share = entropies(components, floor), components.sizes[first] / unions.sizes
        bound = entropies(unions, floor) - share * own[first] - (1 - share) * own[second]
        # Runnalls' (2007) bound, less the information that the label carries: it is all of the
        # bound for twins, and the label's entropy for components far apart.
        share = share.clip(1e-12, 1 - 1e-12)
        entropy = -share * np.log(share) - (1 - share) * np.log1p(-share)
        losses = unions.sizes * (bound - entropy * np.tanh(bound / entropy))
        free, merged = np.ones(components.k, bool), np.zeros(unions.k, bool)
        for pair in np.argsort(losses)[: (spare + 1) // 2]:
            if free[first[pair]] and free[second[pair]]:
                free[[first[pair], second[pair]]], merged[pair] = False, True
        components = components.take(free).joined(unions.take(merged))
    return components


def entropies(components: Components, floor: Floor) -> Floats:
    """Each component's entropy, with the floor added, up to a constant."""
    if components.diagonal:
        logs: Floats = np.log(np.abs(components.variances) + floor.variances).sum(axis=1)
    else:
        guard = 1 + 1e-12 * np.eye(len(floor.variances))  # rounding can swallow the floor
        logs = np.linalg.slogdet(components.widened(floor.variances).matrices * guard)[1]
    shares = components.shares.clip(TINY)
    return np.asarray(logs / 2 - (shares * np.log(shares)).sum(axis=1))


def _halves(whole: Components, floor: Floor, rng: Generator) -> Components:
    """Each component cut in two, across a random long direction and a random tilt of its shares."""
    direction = rng.standard_normal(whole.means.shape) / floor.scale
    for _ in range(rng.integers(4)):  # each power turns it towards the longest axis
        direction = _times(whole, direction, floor) / floor.scale**2
        direction /= np.abs(direction * floor.scale).max(axis=1, keepdims=True, initial=TINY)
    offsets = _times(whole, direction, floor)
    offsets *= APART / np.sqrt((offsets * direction).sum(axis=1, keepdims=True) + TINY)
    sizes, matrices = whole.sizes / 2, whole.matrices - whole.outer(offsets)
    tilts = rng.uniform(-APART, APART, whole.shares.shape) * np.minimum(
        whole.shares, 1 - whole.shares
    )
    first = Components(sizes, whole.means + offsets, matrices, whole.shares + tilts)
    return first.joined(Components(sizes, whole.means - offsets, matrices, whole.shares - tilts))


def _neighbours(components: Components, floor: Floor) -> tuple[Ints, Ints]:
    """The pairs in which one is among the other's nearest."""
    means = np.hstack([floor.standardised(components.means), components.shares])
    squares = np.square(means).sum(axis=1) - 2 * np.einsum("ad,bd->ab", means, means)
    near = np.argsort(np.argsort(squares, axis=1), axis=1) <= NEIGHBOURS
    first, second = np.nonzero(near | near.T)
    return first[first < second], second[first < second]


def _unions(first: Components, second: Components) -> Components:
    sizes, step = first.sizes + second.sizes, second.means - first.means
    share = (second.sizes / sizes)[:, None]
    widening = second.matrices - first.matrices + (1 - share[:, None]) * first.outer(step)
    matrices = first.matrices + share[:, None] * widening
    shares = first.shares + share * (second.shares - first.shares)
    return Components(sizes, first.means + share * step, matrices, shares)


def _times(components: Components, vectors: Floats, floor: Floor) -> Floats:
    """Each covariance, with the floor added, times its vector."""
    if components.diagonal:
        return (np.abs(components.variances) + floor.variances) * vectors
    products: Floats = np.einsum("kab,kb->ka", components.matrices, vectors)
    return products + floor.variances * vectors
