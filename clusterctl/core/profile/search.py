"""The search for a group's rule: the box with the best F1.

Columns join one at a time, and after each the ranges are fitted again. The best range of a column
is a largest-sum run of its bins, by Dinkelbach's method (1967) for maximising a ratio. Last, bounds
that hardly matter go, and the others become the roundest numbers that do as well. The search sees a
sample, so its cost does not grow with the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.rules import Bound, Feature

QUANTILES = 200  # of the group's own numbers, at which a range may end
LEAST_GAIN = 0.015  # the share by which a bound must raise F1, to be worth reading
ROUNDING_LOSS = 0.003


class Binned(NamedTuple):
    """A feature's sampled numbers in bins. Bin i is above edge i and up to edge i + 1."""

    feature: Feature
    edges: Floats  # from -inf to inf
    bins: NDArray[np.int16]  # m; gaps are in an extra, last bin


@dataclass(frozen=True)
class Search:
    """The search for one group's box, in a sample of m rows."""

    own: Floats  # m weights, which are zero outside the group
    weights: Floats  # m

    def box(self, features: Sequence[Feature], most_columns: int) -> list[Bound]:
        """The bounds of a good box in these features, in the order of their joining."""
        box: list[Bound] = []
        binned = {feature: self._binned(feature) for feature in features}
        for _ in range(most_columns):
            used = {bound.feature for bound in box}
            grown = self._grown(box, [binned[each] for each in features if each not in used])
            for feature in dict.fromkeys(bound.feature for bound in grown if box):
                grown = self._grown(
                    [b for b in grown if b.feature is not feature], [binned[feature]]
                )
            if self.f1(grown) < self.f1(box) * (1 + LEAST_GAIN):
                break
            box = grown
        return self._rounded(self._pruned(box))

    def f1(self, box: Sequence[Bound]) -> float:
        """The harmonic mean of the box's precision and coverage."""
        inside = self._inside(box)
        return float(2 * self.own[inside].sum() / (self.weights[inside].sum() + self.size))

    @cached_property
    def size(self) -> float:
        """The rows in the group."""
        return float(self.own.sum())

    @cached_property
    def members(self) -> Ints:
        """The group's places in the sample."""
        return np.flatnonzero(self.own)

    def _inside(self, box: Sequence[Bound]) -> Ints:
        inside = np.ones(len(self.own), dtype=np.bool_)
        for bound in box:
            inside &= bound.admits(bound.feature.sampled)
        return np.flatnonzero(inside)

    def _binned(self, feature: Feature) -> Binned:
        """Bins that end on either side of the group's quantiles, however small the group is."""
        distinct, ranks = feature.ranked
        own = np.sort(ranks[self.members])
        own = own[np.linspace(0, len(own) - 1, QUANTILES).astype(np.int64)]
        starts = np.union1d(own, own + 1)
        starts = starts[(starts > 0) & (starts < len(distinct))]
        widths = np.diff([0, *starts, len(distinct), len(distinct) + 1])
        bins = np.arange(len(widths), dtype=np.int16).repeat(widths)[ranks]
        return Binned(feature, np.concatenate([[-np.inf], distinct[starts - 1], [np.inf]]), bins)

    def _grown(self, box: list[Bound], features: Sequence[Binned]) -> list[Bound]:
        """The box with the best range of any one of these features."""
        inside = self._inside(box)
        members, weights = inside[self.own[inside] > 0], self.weights[inside]
        best, sides = 0.0, []
        for feature, edges, bins in features:
            hits = np.bincount(bins[members], self.own[members], len(edges))[:-1]
            matches = np.bincount(bins[inside], weights, len(edges))[:-1]
            f1, start, stop = _best_run(hits, matches, self.size, best)
            if f1 > best:
                low, high = map(float, edges[[start, stop]])
                best, sides = f1, [Bound(feature, True, low), Bound(feature, False, high)]
        return box + [side for side in sides if np.isfinite(side.value)]

    def _pruned(self, box: list[Bound]) -> list[Bound]:
        """The box without the bounds that add next to nothing."""
        one_row = min(0.75 / self.size, 0.1)  # a bound that shuts out one row is a fluke
        while box:
            rest = max(([b for b in box if b is not bound] for bound in box), key=self.f1)
            if self.f1(rest) < self.f1(box) * (1 - max(LEAST_GAIN, one_row)):
                break
            box = rest
        return box

    def _rounded(self, box: list[Bound]) -> list[Bound]:
        """The box with the roundest bounds that do about as well."""
        for index, bound in enumerate(box):
            enough = self.f1(box) * (1 - ROUNDING_LOSS)
            for values in _roundings(bound.value):
                trials = [
                    [*box[:index], replace(bound, value=v), *box[index + 1 :]] for v in values
                ]
                if self.f1(best := max(trials, key=self.f1)) >= enough:
                    box = best
                    break
        return box


def _best_run(
    hits: ArrayLike, matches: ArrayLike, size: float, f1: float
) -> tuple[float, int, int]:
    """The F1, start and stop of the best run of bins, if it beats `f1`; else that and no run."""
    hits, matches = np.append(0, hits).cumsum(), np.append(0, matches).cumsum()
    start = stop = 0
    while True:
        gain = 2 * hits - f1 * matches  # a run beats f1 if it gains more than f1 × size
        last = int((gain - np.minimum.accumulate(gain)).argmax())
        first = int(gain[: last + 1].argmin())
        found = 2 * (hits[last] - hits[first]) / (matches[last] - matches[first] + size)
        if found <= f1:
            return f1, start, stop
        f1, start, stop = float(found), first, last


def _roundings(value: float) -> Iterator[list[float]]:
    """The numbers either side of a value, with ever more digits, ending at the value itself."""
    exact = Decimal(repr(value))
    for digits in range(17):
        step = Decimal(1).scaleb(exact.adjusted() - digits)
        yield [float(exact.quantize(step, way)) for way in (ROUND_FLOOR, ROUND_CEILING)]
