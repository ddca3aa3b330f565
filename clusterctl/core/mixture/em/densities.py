"""Components in the form that the E-step evaluates."""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.matrices import cholesky, invert_lower
from clusterctl.core.mixture.em.tiles import LOG_TAU

LEAST_NOISE = 1e-12  # of the weight
FAR = 1e6  # deviations between means, beyond which measuring from one of them loses digits


class Densities(NamedTuple):
    """A row's log of weight × density: constant − |factor · (row − mean)|² / 2 + its log shares.

    Any noise has the last constant and log shares, and each number takes off its log range.
    """

    constants: Floats  # k, or k + 1
    means: Floats  # k × d
    factors: Floats  # the inverse Cholesky factors, in the form of the components' matrices
    log_shares: Floats  # for each constant, T and then a 0 for gaps
    log_ranges: Floats  # d, if there is noise


@kernel
def densities_of(components: Components, domain: Domain) -> Densities:
    """The densities. A covariance that repeats the first is not factored again."""
    sizes, matrices, shares = components.sizes, components.matrices, components.shares
    (k, height, d), noisy = matrices.shape, domain.weight > 0
    constants, factors, total = np.zeros(k + noisy), matrices.copy(), 0.0
    log_shares, log_ranges = np.zeros((k + noisy, shares.shape[1] + 1)), np.zeros(d * noisy)
    for j in range(k):
        total += sizes[j]
        for level in range(shares.shape[1]):
            log_shares[j, level] = math.log(shares[j, level])
    if noisy:
        noise = max(domain.weight - total, LEAST_NOISE * domain.weight)
        total += noise
        constants[k] = math.log(noise / total)
        for i in range(d):
            log_ranges[i] = math.log(domain.box[1, i] - domain.box[0, i])
        for c in range(len(domain.edges) - 1):
            for level in range(domain.edges[c], domain.edges[c + 1]):
                log_shares[k, level] = -math.log(domain.edges[c + 1] - domain.edges[c])
    for j in range(k):
        if j and _is_like_first(matrices, j):
            for a in range(height):
                for b in range(d):
                    factors[j, a, b] = factors[0, a, b]
        elif height > 1:
            cholesky(factors[j])
            invert_lower(factors[j])
        else:
            for i in range(d):
                factors[j, 0, i] = 1 / math.sqrt(factors[j, 0, i])
        constants[j] = math.log(sizes[j] / total) - 0.5 * d * LOG_TAU
        for i in range(d):
            constants[j] += math.log(factors[j, min(i, height - 1), i])
    return Densities(constants, components.means, factors, log_shares, log_ranges)


@kernel(fast=True, inner=True)
def whitened_means(means: Floats, factors: Floats) -> Floats:
    """If all share a whole factor, the k × d means as it whitens them about the first. Or none."""
    k, height, d = factors.shape
    whitened = np.zeros((k, d))
    for j in range(k):
        if k == 1 or height == 1 or not _is_like_first(factors, j):
            return whitened[:0]
        for a in range(d):
            offset = 0.0
            for b in range(a + 1):
                offset += factors[0, a, b] * (means[j, b] - means[0, b])
            if abs(offset) > FAR:
                return whitened[:0]
            whitened[j, a] = offset
    return whitened


@kernel(inner=True)
def _is_like_first(matrices: Floats, j: int) -> bool:
    for a in range(matrices.shape[1]):
        for b in range(matrices.shape[2]):
            if matrices[j, a, b] != matrices[0, a, b]:
                return False
    return True
