"""Which columns a mixture should see on another scale, as BIC with the Jacobian says.

Skew in a whole column shows nothing, since Gaussian groups of unequal size have it too. So a pilot
mixture is fitted to a sample, and each column gets the power that is likeliest within its groups.
The powers are kept only if they then beat the plain columns. That takes three pilot fits, or one if
the groups are symmetric.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.mixture.fit import fit_gmm
from clusterctl.core.preparation.power import LEAST_GAIN, Power, candidates, likeliest
from clusterctl.core.preparation.sample import present, skewness, step_of
from clusterctl.errors import FitError
from clusterctl.settings.methods.mixture import MixtureSettings

ROWS, FEWEST_ROWS = 2000, 30
FEW_VALUES = 10
KS = (1, 2, 3, 4, 6, 9, 13)  # of the pilot, until two in a row are no better
NARROW, WIDE = 10, 64  # columns, up to which its groups have their own covariances, or share one
SKEWED = 0.5  # the skewness from which a column with negative values is tried
SYMMETRIC = 0.25  # the skewness within groups under which a column is left alone

Powers = dict[int, Power]


class _Pilot(NamedTuple):
    bic: float  # in the units of the file
    shares: Floats  # n × k


def choose_powers(sample: Floats, k: int | None) -> list[Power | None]:
    """Each column's transformation, for a mixture of k groups of an n × d sample with gaps."""
    powers = _chosen(sample[~np.isnan(sample).all(axis=1)], k)
    return list(map(powers.get, range(sample.shape[1])))


def _chosen(sample: Floats, k: int | None) -> Powers:
    if sample.shape[1] > len(
        sample
    ):  # a pilot's groups would then be chance, and so would their skew
        return {}
    sample = sample[:: len(sample) // (ROWS + 1) + 1]
    guesses = {
        at: guess for at, own in enumerate(sample.T) if (guess := _first_guess(present(own)))
    }
    if not guesses:
        return {}
    rows = _dequantised(sample, list(guesses))

    def refitted(pilot: _Pilot) -> Powers:
        found = {at: _likeliest(sample[:, at], rows[:, at], pilot.shares) for at in guesses}
        return {at: power for at, power in found.items() if power}

    try:
        if not (powers := refitted(curved := _pilot(rows, guesses, k))):
            return {}
        if powers != guesses:
            powers = refitted(curved := _pilot(rows, powers, k))
        plain = _pilot(rows, {}, k)
    except FitError:  # too few distinct rows, which the real fit will report
        return {}
    return powers if curved.bic < plain.bic - 2 * LEAST_GAIN * len(rows) else {}


def _first_guess(values: Floats) -> Power | None:
    """A scale on which skewed groups would show, unless the column cannot be hiding any."""
    if len(values) < FEWEST_ROWS:
        return None
    amount = 0 <= 2 * values.min() < values.max()  # a log hardly bends a narrower range
    if not (amount or abs(skewness(values)) > SKEWED) or len(np.unique(values)) < FEW_VALUES:
        return None
    powers, skew = candidates(values), skewness(values)
    if amount and skew > -SKEWED:  # a shift would be fitted to the groups, and not to their tails
        powers = [power for power in powers if not power.origin] or powers
    best = likeliest(values, powers, np.ones((len(values), 1))) if abs(skew) > SKEWED else None
    return best or [power for power in powers if not power.exponent][-1]


def _dequantised(rows: Floats, columns: list[int]) -> Floats:
    """Rounded values spread over their steps, which a transformation would make uneven."""
    rows, rng = rows.copy(), np.random.default_rng(0)
    for at in columns:
        rows[:, at] += step_of(present(rows[:, at])) * rng.uniform(-0.5, 0.5, len(rows))
    return rows


def _pilot(rows: Floats, powers: Powers, k: int | None) -> _Pilot:
    curved, cost = rows.copy(), 0.0
    for at, power in powers.items():
        curved[:, at] = power.apply(rows[:, at])
        cost += power.parameters * math.log(len(rows))
        cost -= 2 * float(np.nansum(power.log_jacobian(curved[:, at])))
    shape = _shape(*rows.shape)
    fits = []
    for count in [k] if k else KS:
        settings = MixtureSettings(k=count, covariance=shape, n_init=1, tol=1e-3, max_iter=30)
        fits.append(fit_gmm(curved, settings))
        best = min(fits, key=lambda fit: (len(fit.collapsed), fit.scores.bic))
        if not any(best is fit for fit in fits[-2:]):
            break
    return _Pilot(best.scores.bic + cost, best.model.proba(curved))


def _shape(count: int, width: int) -> str:
    """The richest that is quick and that the rows can support: a power may spoil a correlation."""
    if width <= min(NARROW, count / 50):
        return "full"
    return "tied" if width <= min(WIDE, count / 3) else "diag"


def _likeliest(column: Floats, dequantised: Floats, shares: Floats) -> Power | None:
    known = ~np.isnan(column)
    values, shares = dequantised[known], shares[known]
    sizes = shares.sum(axis=0) + 1e-9
    offsets = (values[:, None] - values @ shares / sizes) / np.ptp(values)
    squares = shares * offsets * offsets
    cubes = (squares * offsets).sum(axis=0) / (squares.sum(axis=0) / sizes + 1e-18) ** 1.5
    if abs(cubes.sum()) < SYMMETRIC * len(values):
        return None
    return likeliest(values, candidates(column[known]), shares)
