"""Shifted power transformations (Box and Cox 1964), and the likeliest one for a column.

The likelihood is that of Gaussian groups on the new scale, times the Jacobian, so that different
transformations can be compared. It is maximised over a grid, at O(n k) for each candidate.
"""

import math
from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.preparation.sample import present, skewness, step_of
from clusterctl.errors import DataError

EXPONENTS = (0.0, 0.1, 0.2, 0.25, 0.33, 0.5)
OFFSETS = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0)  # of the origin from the edge, in median distances
LEAST_GAIN = 0.01  # of log-likelihood for each row: about that of a skewness of 0.35
SKEWED = 1.0  # the skewness from which a column is straightened for a distance
REPEATED = 0.005  # of the rows, at the edge
POSITIVE = 0.95  # of the rows, for an origin at 0 to be tried
LARGEST_LOG = 340.0  # keeps the square of any result finite


@dataclass(frozen=True)
class Power:
    """x becomes (x − origin) ** exponent, or its logarithm if the exponent is 0.

    `edge` is the training value nearest to the origin. If it is below the origin, the tail is on
    the left and the map is mirrored. Past the edge the curve goes on as its own reflection, so it
    increases and is finite everywhere.
    """

    exponent: float
    origin: float
    edge: float

    def __post_init__(self) -> None:
        if not (0 <= self.exponent <= 1 and 0 < abs(self.edge - self.origin) < math.inf):
            raise DataError("a power needs an exponent from 0 to 1, and an edge off its origin")

    def apply(self, values: Floats) -> Floats:
        """The values on the new scale."""
        inward = self._sign * (values - self.edge)
        curved = self._curve(self._margin + np.abs(inward))
        return self._sign * np.where(inward < 0, 2 * self._curve(self._margin) - curved, curved)

    def undo(self, values: Floats) -> Floats:
        """Values of the new scale in the file's units, and never past the edge."""
        curved = np.maximum(self._sign * values, self._curve(self._margin))
        logs = np.log(curved) / self.exponent if self.exponent else curved
        distances = np.maximum(np.exp(np.minimum(logs, LARGEST_LOG)), self._margin)
        return np.asarray(self.origin + self._sign * distances)

    def log_jacobian(self, values: Floats) -> Floats:
        """The logarithm of the slope, at each value of the new scale."""
        edge = self._curve(self._margin)
        curved = edge + np.abs(self._sign * values - edge)
        if not self.exponent:
            return np.asarray(-curved)
        return np.asarray((1 - 1 / self.exponent) * np.log(curved) + math.log(self.exponent))

    @property
    def parameters(self) -> int:
        """What BIC charges for it, so that log(x) is not given up for a like curve by chance."""
        return 1 + (self.exponent != 0) + (self.origin != 0)

    def formula(self, name: str) -> str:
        """The transformation of a named column, such as `log(spend+1)`."""
        shifted = f"{name}{-self.origin:+.12g}" if self.origin else name
        inner = shifted if self._sign > 0 else f"{self.origin:.12g}-{name}"
        base = inner if inner == name else f"({inner})"
        curve = f"{base}^{self.exponent:g}" if self.exponent else f"log({inner})"
        return curve if self._sign > 0 else f"-{curve}"

    @property
    def _sign(self) -> float:
        return math.copysign(1, self.edge - self.origin)

    @property
    def _margin(self) -> float:
        return abs(self.edge - self.origin)

    def _curve(self, distances: Floats | float) -> Floats:
        return np.asarray(
            np.power(distances, self.exponent) if self.exponent else np.log(distances)
        )


def straightening(column: Floats) -> Power | None:
    """The transformation that brings a plainly skewed column nearest to one Gaussian."""
    values = present(column)
    if abs(skewness(values)) < SKEWED or len(np.unique(values)) < 3:
        return None
    return likeliest(values, candidates(values), np.ones((len(values), 1)))


def candidates(values: Floats) -> list[Power]:
    """The transformations that shorten the longer tail of values that are not all alike."""
    sign = -1.0 if skewness(values) < 0 else 1.0
    edge = float(values.min() if sign > 0 else values.max())
    distances = np.abs(values - edge)
    median = float(np.median(distances[distances > 0]))
    # An origin close to a repeated value would set it far from all the others.
    least = max(
        step_of(values) / 2, 0.1 * median * ((distances == 0).sum() > 1 + REPEATED * len(values))
    )
    offsets = sorted({max(share * median, least) for share in OFFSETS})
    origins = [(_rounded(edge - sign * offset, offset), edge) for offset in offsets]
    if (values > 0).mean() > POSITIVE and (smallest := float(values[values > 0].min())) >= least:
        origins.insert(0, (0.0, smallest))
    return [
        Power(exponent, origin, edge)
        for origin, edge in origins
        for exponent in EXPONENTS
        if origin != edge
    ]


def likeliest(values: Floats, powers: list[Power], shares: Floats) -> Power | None:
    """The best for groups with these n × k shares of the values, if BIC prefers it to none."""
    shares = shares[:, shares.sum(axis=0) >= 3]
    if not shares.size:
        return None
    sizes, count = shares.sum(axis=0), len(values)

    def log_likelihood(curved: Floats) -> float:
        centred = curved - curved.mean()
        variances = centred**2 @ shares / sizes - (centred @ shares / sizes) ** 2
        return float(-sizes @ np.log(np.maximum(variances, 1e-9 * centred.var() + 1e-300)) / 2)

    kept, plain = shares.sum(axis=1), log_likelihood(values)

    def gain(power: Power) -> float:
        curved = power.apply(values)
        penalty = power.parameters * math.log(count) / 2
        return log_likelihood(curved) + float(kept @ power.log_jacobian(curved)) - plain - penalty

    gains = list(map(gain, powers))
    return powers[int(np.argmax(gains))] if max(gains, default=0) > LEAST_GAIN * count else None


def _rounded(origin: float, offset: float) -> float:
    """The origin with no more digits than its offset from the edge calls for."""
    return round(origin, 1 - math.floor(math.log10(offset))) + 0.0
