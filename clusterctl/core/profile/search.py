"""The search for a group's rule: the box with the best F1, which balances precision and coverage.

Columns join one at a time, and after each the ranges are fitted again. The best range of a column
is a largest-sum run of its bins, by Dinkelbach's method (1967) for maximising a ratio. Last, bounds
that hardly matter go, and the others become the roundest numbers that do as well. The search sees a
sample, so its cost does not grow with the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.rules import Bound, Feature

QUANTILES = 128  # of the group's own numbers, at which a range may end
LEAST_GAIN = 0.015  # the share by which a bound must raise F1, to be worth reading
ROUNDING_LOSS = 0.003

Box = list[Bound]


class Search:
    """The search for one group's box among f features. Rows are those of the sample."""

    def __init__(self, sample: Groups, group: int, features: Sequence[Feature]) -> None:
        self.features, self.weights, self.own = features, sample.weights, sample.span(group)
        self.size = float(self.weights[self.own].sum())
        own = np.sort([each.ranks[self.own] for each in features])
        own = own[:, np.linspace(0, own.shape[1] - 1, min(own.shape[1], QUANTILES)).astype(int)]
        gap = np.array([[len(each.distinct)] for each in features])  # the rank of a missing cell
        # Bins start on either side of the group's own numbers, so they fit however small it is.
        self.starts = np.sort(np.minimum(np.hstack([0 * gap, own, own + 1, gap]), gap))
        bins = np.arange(self.starts.shape[1], dtype=np.int16)
        self.bin_of_rank = [bins.repeat(each) for each in np.diff(self.starts, append=gap + 1)]

    def box(self, most_columns: int) -> Box:
        """The bounds of a good box, in the order in which their columns joined."""
        box: Box = []
        used: list[int] = []
        while len(used) < min(most_columns, len(self.features)):
            unused = [at for at in range(len(self.features)) if at not in used]
            grown, new = self._grown(box, unused)
            for at in [*used, new] if used else []:
                others = [bound for bound in grown if bound.feature is not self.features[at]]
                grown, _ = self._grown(others, [at])
            if self.f1(grown) < self.f1(box) * (1 + LEAST_GAIN):
                break
            box, used = grown, [*used, new]
        return self._rounded(self._pruned(box))

    def f1(self, box: Box) -> float:
        """The harmonic mean of the box's precision and coverage."""
        return self._f1_of(self._inside(box))

    def _f1_of(self, rows: Ints) -> float:
        weights = self.weights.take(rows)
        return float(2 * weights[self._members(rows)].sum() / (weights.sum() + self.size))

    def _inside(self, box: Box) -> Ints:
        inside = np.ones(len(self.weights), dtype=np.bool_)
        for bound in box:
            inside &= bound.inside
        return inside.nonzero()[0]

    def _members(self, rows: Ints) -> slice:
        """Where the group's own are among ascending rows."""
        return slice(*rows.searchsorted([self.own.start, self.own.stop]))

    def _grown(self, box: Box, candidates: list[int]) -> tuple[Box, int]:
        """The box with the best range of any one of these features, and which that is."""
        rows = self._inside(box)
        hits = self._weights_below(candidates, rows[self._members(rows)])
        best, start, stop = _best_run(hits, self._weights_below(candidates, rows), self.size)
        at = candidates[best]
        feature = self.features[at]
        sides = [
            Bound(feature, is_lower, float(feature.distinct[rank - 1]))
            for is_lower, rank in zip((True, False), self.starts[at, [start, stop]], strict=True)
            if 0 < rank < len(feature.distinct) and (is_lower or feature.category is None)
        ]
        return box + sides, at

    def _weights_below(self, candidates: list[int], rows: Ints) -> Floats:
        """For each of these features, the weight of the rows below the start of each bin."""
        if len(rows) == len(self.weights):
            return np.array([self.features[at].weights_below[self.starts[at]] for at in candidates])
        weights, count = self.weights.take(rows), self.starts.shape[1]
        binned = (
            self.bin_of_rank[at].take(self.features[at].ranks.take(rows)) for at in candidates
        )
        totals = np.array([np.bincount(bins, weights, count) for bins in binned], dtype=np.float64)
        return np.hstack([np.zeros((len(totals), 1)), totals[:, :-1].cumsum(axis=1)])

    def _pruned(self, box: Box) -> Box:
        """The box without the bounds that add next to nothing."""
        one_row = min(0.75 / self.size, 0.1)  # a bound that excludes one row is overfitting
        while box:
            rest = max(([b for b in box if b is not bound] for bound in box), key=self.f1)
            if self.f1(rest) < self.f1(box) * (1 - max(LEAST_GAIN, one_row)):
                break
            box = rest
        return box

    def _rounded(self, box: Box) -> Box:
        """The box with the roundest bounds that do about as well."""
        for index, bound in enumerate(box):
            box[index] = self._roundest(bound, self._inside(box[:index] + box[index + 1 :]))
        return box

    def _roundest(self, bound: Bound, rows: Ints) -> Bound:
        """The roundest bound that does about as well as this one, among these rows."""
        numbers = bound.feature.sampled.take(rows)

        def f1(trial: Bound) -> float:
            return self._f1_of(rows.compress(trial.admits(numbers)))

        enough = f1(bound) * (1 - ROUNDING_LOSS)
        for values in _roundings(bound.value):
            if f1(best := max((replace(bound, value=each) for each in values), key=f1)) >= enough:
                return best
        return bound


def _best_run(hits: Floats, matches: Floats, size: float) -> tuple[int, int, int]:
    """The feature, start and stop of the run with the best F1, from cumulative weights."""
    f1, best = 0.0, (0, 0, 0)
    while True:
        gain = 2 * hits - f1 * matches  # a run beats f1 if it gains more than f1 × size
        runs = gain - np.minimum.accumulate(gain, axis=1)
        at, stop = divmod(int(runs.argmax()), runs.shape[1])
        start = int(gain[at, : stop + 1].argmin())
        found = 2 * (hits[at, stop] - hits[at, start])
        found /= matches[at, stop] - matches[at, start] + size
        if found <= f1:
            return best
        f1, best = found, (at, start, stop)


def _roundings(value: float) -> Iterator[list[float]]:
    """The numbers either side of a value, with ever more digits."""
    exact = Decimal(repr(value))
    for digits in range(16):
        step = Decimal(1).scaleb(exact.adjusted() - digits)
        yield [float(exact.quantize(step, way)) for way in (ROUND_FLOOR, ROUND_CEILING)]
