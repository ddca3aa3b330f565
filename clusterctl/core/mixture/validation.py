"""Checks of a mixture's parameters: a damaged file's must not reach a kernel."""

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.mixture.em.matrices import exceeds
from clusterctl.errors import DataError

TOLERANCE = 0.01  # of a sum that should be 1, since people write 0.33


def check_gaussians(means: Floats, covariances: Floats) -> None:
    """Refuse anything that is not finite, or not a covariance."""
    if not all(np.isfinite(each).all() for each in (means, covariances)):
        raise DataError("the means and covariances must be finite")
    if not _positive_definite(covariances):
        raise DataError("every covariance must be symmetric and positive definite")


def check_weights(weights: Floats, noise_weight: float) -> None:
    """Refuse weights that are not probabilities."""
    positive = (weights > 0).all() and noise_weight >= 0
    if not positive or not abs(weights.sum() + noise_weight - 1) <= TOLERANCE:
        raise DataError("the weights must be positive, and add up to 1")


def check_shares(shares: Floats, k: int) -> None:
    """Refuse a category's shares unless they are k rows of probabilities."""
    positive = shares.ndim == 2 and len(shares) == k and (shares > 0).all()
    if not positive or not np.allclose(shares.sum(axis=1), 1, atol=TOLERANCE):
        raise DataError("each cluster's shares of a category must be positive, and add up to 1")


def check_box(box: Floats, d: int) -> None:
    """Refuse a box of noise that has no volume."""
    if box.shape != (2, d) or not np.isfinite(box).all() or not (box[0] < box[1]).all():
        raise DataError("noise needs a low and a high end of each column")


def _positive_definite(covariances: Floats) -> bool:
    """Whether k × d variances or k × d × d covariances are valid, to within rounding."""
    if covariances.ndim == 2:
        return bool((covariances > 0).all())
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    if not (variances > 0).all():
        return False
    spreads = np.sqrt(variances)
    correlations = covariances / spreads[:, :, None] / spreads[:, None, :]
    symmetric = np.abs(correlations - correlations.mT).max() < 1e-9
    allowance = np.full(spreads.shape[1], -1e-11)
    return bool(symmetric) and all(exceeds(each, allowance) for each in correlations)
