"""Seeded data, and the definitions that the kernels are checked against."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from clusterctl.core.mixture.fit import fit_gmm
from clusterctl.core.selection.mixtures import select_k
from clusterctl.settings.methods.mixture import MixtureSettings
from clusterctl.settings.methods.selection import SelectionSettings

KEYWORDS = {"weights", "levels", "start", "trace", "memory"}


def groups(sizes, width=2, apart=10.0, seed=0):
    """Rotated Gaussians on a grid with this spacing, and each row's group."""
    rng, side = np.random.default_rng(seed), int(np.ceil(np.sqrt(len(sizes))))
    parts = []
    for j, size in enumerate(sizes):
        turn = np.linalg.qr(rng.normal(size=(width, width)))[0]
        centre = apart * np.resize([j % side, j // side], width) if width > 1 else apart * j
        parts.append(rng.normal(size=(size, width)) * rng.uniform(0.5, 1, width) @ turn + centre)
    return np.concatenate(parts), np.repeat(np.arange(len(sizes)), sizes)


def with_gaps(rows, share=0.15):
    return np.where(np.random.default_rng(1).random(rows.shape) < share, np.nan, rows)


def fit(rows, **options):
    return _called(fit_gmm, MixtureSettings, rows, options)


def select(rows, **options):
    return _called(select_k, SelectionSettings, rows, options)


def _called(function, settings, rows, options):
    own = {name: options.pop(name) for name in options.keys() & KEYWORDS}
    return function(rows, settings(**options), **own)


def log_joint(model, rows):
    """n × k logs of weight × density, over the cells that each row has."""
    logs = np.tile(np.log(model.weights), (len(rows), 1))
    for seen in np.unique(~np.isnan(rows), axis=0):
        which = (~np.isnan(rows) == seen).all(axis=1)
        for j, covariance in enumerate(model.full_covariances if seen.any() else []):
            marginal = multivariate_normal(model.means[j, seen], covariance[np.ix_(seen, seen)])
            logs[which, j] += marginal.logpdf(rows[which][:, seen])
    return logs


def log_densities(model, rows):
    return logsumexp(log_joint(model, rows), axis=1)


def conditional(model, j, row):
    """The row's mean and covariance under component j, given the cells that it has."""
    seen, mean, covariance = ~np.isnan(row), model.means[j], model.full_covariances[j]
    slope = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    return mean + slope @ (row - mean)[seen], covariance - slope @ covariance[seen]
