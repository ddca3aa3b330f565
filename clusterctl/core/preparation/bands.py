"""Ordered bands, for a column that is not Gaussian on any scale.

No transformation spreads out a heap of equal values, such as the zeros of an amount or the ones of
a count, and a mixture would spend a cluster on each. So the column is cut into bands, each heap in
its own, and every cluster gets a histogram of them.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.preparation.power import Power
from clusterctl.core.preparation.sample import present, skewness, step_of
from clusterctl.errors import DataError

HEAP, HEAP_ROWS = 0.04, 20  # the share and the number of rows of a value that gets its own band
SPIKE = 5  # times as many rows as a typical value has, for which half that share is enough
COARSE = 0.1  # the share of the commonest value, from which no curve could help
SKEWED = 0.25
QUANTILES = (1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6, 0.95)  # of the rows that are not in heaps
BAND_ROWS = 10
BEYOND = -30.0  # the log density of a value that is farther from the range than that is long


@dataclass(frozen=True)
class Bands:
    """Ascending ranges of values, numbered from 0. One more number stands for far outside them."""

    lows: tuple[float, ...]
    highs: tuple[float, ...]
    means: tuple[float, ...]
    step: float  # to which values are rounded, or 0

    def __post_init__(self) -> None:
        if not 0 < len(self.lows) == len(self.highs) == len(self.means) or not self.step >= 0:
            raise DataError("each band needs a lowest, a highest and a mean value")
        if (np.diff(np.column_stack((self.lows, self.means, self.highs)).ravel()) < 0).any():
            raise DataError("bands must ascend")

    @classmethod
    def of(cls, column: Floats, power: Power | None = None) -> "Bands | None":
        """The bands of a column that has a heap which stands alone, or that is a skewed count.

        So has one with heaps at the edge of its `power`, where that stretches the steps most.
        """
        values = np.sort(present(column))
        distinct, counts = np.unique(values, return_counts=True)
        if len(distinct) < 3:
            return None
        others = np.delete(counts, counts.argmax())
        spiked = counts.max() >= SPIKE * np.median(np.repeat(others, others))
        heaps = counts >= max(HEAP * len(values) / (1 + spiked), HEAP_ROWS)
        skewed = abs(skewness(values)) > max(SKEWED, 3 * math.sqrt(6 / len(values)))
        coarse = skewed and counts.max() >= COARSE * len(values)
        stretched = power and (heaps[:2] if power.edge > power.origin else heaps[-2:]).any()
        if not (heaps.any() and (spiked or coarse or stretched)):
            return None
        pieces = np.split(values, _starts(counts, heaps))
        rest = values[np.repeat(~heaps, counts)]
        whole = bool((distinct == np.round(distinct)).all())
        return cls(
            tuple(float(piece[0]) for piece in pieces),
            tuple(float(piece[-1]) for piece in pieces),
            tuple(float(piece.mean().clip(piece[0], piece[-1])) for piece in pieces),
            max(step_of(rest), 1.0) if whole else 0.0,
        )

    @property
    def names(self) -> tuple[str, ...]:
        """Each band's range, as `0` or `3..7`."""
        ranges = zip(self.lows, self.highs, strict=True)
        return (*(f"{a:.12g}" if a == b else f"{a:.7g}..{b:.7g}" for a, b in ranges), "(beyond)")

    def apply(self, values: Floats) -> Floats:
        """Each value's band, and NaN for a gap."""
        lows, highs = np.array(self.lows), np.array(self.highs)
        single, reach = lows == highs, highs[-1] - lows[0]
        # A band of one value leaves what lies beside it to a neighbour that is a range.
        cuts = np.where(single[:-1] & ~single[1:], highs[:-1], np.nextafter(lows[1:], -np.inf))
        least = max(lows[0] - reach, 0.0 if lows[0] >= 0 else -np.inf)  # an amount is not negative
        beyond = (values < least) | (values > highs[-1] + reach)
        bands = np.where(beyond, len(lows), cuts.searchsorted(values))
        return np.where(np.isnan(values), np.nan, bands)

    def undo(self, bands: Floats, rng: np.random.Generator | None = None) -> Floats:
        """A value for each band's number: its mean, or a random one with about that mean."""
        at = np.nan_to_num(bands).astype(int).clip(max=len(self.lows) - 1)
        low, high, values = (np.take(each, at) for each in (self.lows, self.highs, self.means))
        if rng is not None:
            share = ((values - low) / np.where(high > low, high - low, 1)).clip(0.001, 0.999)
            values = low + (high - low) * rng.beta(1, 1 / share - 1)
        if self.step:
            values = np.minimum(low + np.round((values - low) / self.step) * self.step, high)
        return np.where(np.isnan(bands), np.nan, values)

    def log_density(self, bands: Floats) -> Floats:
        """That of a value within its band, taken as uniform. For a single value it is 0."""
        widths = np.subtract(self.highs, self.lows)
        logs = np.append(-np.log(np.where(widths > 0, widths + self.step, 1)), BEYOND)
        return np.where(np.isnan(bands), np.nan, logs[np.nan_to_num(bands).astype(int)])


def _starts(counts: Ints, heaps: Bools) -> list[int]:
    """Where bands begin among the sorted rows: on each side of a heap, and at quantiles."""
    ends, rest = counts.cumsum(), (counts * ~heaps).cumsum()
    fixed = sorted({0, *ends[heaps], *(ends - counts)[heaps], ends[-1]})
    quantiles = ends[rest.searchsorted(np.multiply(QUANTILES, rest[-1]))]
    least = max(BAND_ROWS, ends[-1] // 100)
    starts = []
    for start, stop in pairwise(fixed):
        starts.append(start)
        for cut in quantiles:
            if starts[-1] + least <= cut <= stop - least:
                starts.append(cut)
    return starts[1:]
