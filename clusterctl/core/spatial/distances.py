"""The metrics, as one formula.

Each is a sum of |gap|^power over columns (the largest gap, if the power is infinite), followed by a
rising curve. Cosine and haversine are Euclidean between unit vectors. So rows are first embedded as
*points*, searches compare *reduced* distances between points, and only results go along the curve.
Gaps are taken directly and added in column order: there is no cancellation, a pair has the same
distance in every kernel, and the distance to a box never rounds above that to a point inside it.
A precomputed distance is looked up instead, which kernels know by a power of 0.
"""

import math
import sys
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from clusterctl.core.arrays import Floats, as_rows
from clusterctl.core.jit.lanes import LANES, Lanes, bare, larger, load, spread, step, store
from clusterctl.core.jit.squares import add_squares
from clusterctl.core.spatial.embedding import Window, directions, numbered, on_the_globe
from clusterctl.core.threads import over_ranges
from clusterctl.errors import DataError
from clusterctl.settings.metric import Measured, MetricName

EARTH_RADIUS = 6371.0088  # the mean, in kilometres: the unit of every haversine distance
FAR = sys.float_info.max  # a bound that takes in every point, and no spare lane
NARROW = 15  # columns, up to which squares are rounded as SciPy and scikit-learn round them
RUN = 32  # columns between looks at whether a tile is already too far
MOST_FACTORS = 16
FINE_DIGITS = 4  # differences this many digits below the largest must not vanish
LOOK_UP = 0
POWERS = {"manhattan": 1, "chebyshev": math.inf, "precomputed": LOOK_UP}
ROOT, HALF, ARC = range(3)  # the curves from a reduced distance to a true one


class Form(NamedTuple):
    """A metric as kernels take it, so that one compiled signature serves all."""

    power: float
    curve: int


@dataclass(frozen=True)
class Metric:
    """A way to measure the distance between rows."""

    name: MetricName = "euclidean"
    p: float | None = None
    window: Window | None = None

    def __post_init__(self) -> None:
        if self.name != "precomputed":
            Measured(metric=self.name, p=self.p)

    @classmethod
    def of(cls, settings: Measured) -> Self:
        """The metric that the settings name."""
        return cls(settings.metric, settings.p)

    @property
    def form(self) -> Form:
        """What a kernel needs to know."""
        power = self.p or POWERS.get(self.name, 2)
        return Form(float(power), {"cosine": HALF, "haversine": ARC}.get(self.name, ROOT))

    @property
    def by_column(self) -> bool:
        """Whether a gap in one column is itself a distance."""
        return self.name not in ("cosine", "haversine", "precomputed") and not self.window

    def rows_of(self, data: ArrayLike) -> Floats:
        """A table as checked rows, any few of which can be embedded."""
        return numbered(as_rows(data)) if self.name == "precomputed" else as_rows(data)

    def embed(self, rows: Floats) -> Floats:
        """n × d rows as contiguous points. Haversine takes latitude and longitude in degrees."""
        if self.window:
            places = replace(self, window=None).embed(rows[:, :-1])
            rows = np.column_stack([places, self.window.embed(rows[:, -1])])
        elif self.name == "cosine":
            rows = directions(rows)
        elif self.name == "haversine":
            rows = on_the_globe(rows)
        elif self.name == "precomputed" and not np.isin(rows[:, -1], range(len(rows.T) - 1)).all():
            raise DataError("precomputed distances serve only the fit that they were given to")
        return np.require(rows, np.float64, ["C", "W"])

    def check_span(self, *boxes: Floats) -> None:
        """Refuse points, given by their 2 × d bounds, whose differences the power would lose."""
        spans = np.ptp(np.concatenate(boxes), axis=0)
        power, span = self.form.power, spans[: -1 if self.window else None].max()
        if 1 < power < math.inf and span:
            digits = math.log10(span)
            if power * digits > 303 or power * (digits - FINE_DIGITS) < -300:
                remedy = "a smaller --p or --metric chebyshev" if self.p else "--scale standard"
                raise DataError(
                    f"differences of up to {span:.3g} are out of range when raised to the power"
                    f" {power:g}: use {remedy}"
                )

    def reduce(self, distance: float) -> float:
        """A true distance as a reduced one, at most `FAR`."""
        return float(self.reduce_all(np.array(distance, dtype=np.float64)))

    def reduce_all(self, distances: Floats) -> Floats:
        """The same, for an array."""
        reduced = np.array(distances, dtype=np.float64, order="C")
        _reduce(reduced.reshape(-1), self.form)
        return reduced

    def inclusive(self, distance: float) -> float:
        """A bound that takes in a gap of this size, however the gap's distance is rounded."""
        return max(distance, float(self.restore(np.array(self.reduce(distance)))))

    def restore(self, reduced: Floats) -> Floats:
        """Reduced distances, of any shape, as true ones."""
        distances = np.array(reduced, dtype=np.float64, order="C")
        _restore(distances.reshape(-1), distances.size, self.form)
        return distances

    def between(self, rows: Floats, others: Floats) -> Floats:
        """The n × m true distances from n rows to m others."""
        points, tiles = self.embed(rows), as_tiles(self.embed(others))
        table = np.empty((len(points), len(tiles) * LANES))
        over_ranges(lambda a, b: _fill(points[a:b], tiles, self.form, table[a:b]), len(points), 256)
        return table[:, : len(others)]


def as_tiles(points: Floats) -> Floats:
    """n × d points as ⌈n / 32⌉ × d × 32. The spare lanes of the last tile are infinitely far."""
    count, width = points.shape
    full, rest = divmod(count, LANES)
    tiles = empty_tiles(count, width)
    tiles[:full] = points[: full * LANES].reshape(full, LANES, width).transpose(0, 2, 1)
    tiles[full:, :, :rest] = points[full * LANES :].T
    return tiles


def empty_tiles(count: int, width: int, kind: DTypeLike = np.float64) -> NDArray[Any]:
    """Room for `count` points, aligned so that no vector straddles two cache lines."""
    size = -(-count // LANES) * width * LANES
    room = np.empty(size + 16, kind)
    start = -room.ctypes.data % 64 // room.itemsize
    tiles = room[start : start + size].reshape(-1, width, LANES)
    tiles[-1:] = np.inf
    return tiles


@step
def accumulate(total: Lanes, gap: Lanes, power: float) -> Lanes:
    """Reduced distances after one more column, for any power but 2, which has `add_squares`."""
    if power == 1:
        return total + abs(gap)
    if power == math.inf:
        return larger(total, abs(gap))
    return total + _raised(abs(gap), power)


@step
def _raised(sizes: Any, power: float) -> Any:
    """Lanes, or a float, to a finite power. Products are many times as quick as `pow`."""
    if power > MOST_FACTORS or power != int(power):
        return sizes**power
    product = sizes
    for _ in range(int(power) - 1):
        product = product * sizes
    return product


@step
def reduced_to_tile(point: Floats, tiles: Floats, tile: int, power: float, bound: float) -> Lanes:
    """Reduced distances from a point to a tile. Once all exceed `bound`, adding may stop."""
    width, total, start = len(point), spread(0.0), tile * tiles.shape[1]
    if power == LOOK_UP:
        return load(tiles, (start + int(point[width - 1])) * LANES)
    if power != 2:
        for column in range(width):
            gap = load(tiles, (start + column) * LANES) - point[column]
            total = accumulate(total, gap, power)
        return total
    if width <= NARROW:
        return add_squares(total, tiles, tile, 0, width, point, None, False)
    first = 0
    while first < width and (first == 0 or total <= bound):
        total = add_squares(total, tiles, tile, first, min(first + RUN, width), point, None, True)
        first += RUN
    return total


@bare
def distances_to_tiles(
    point: Floats, tiles: Floats, first: int, last: int, form: Form, out: Floats
) -> None:
    """True distances from a point to tiles `first:last`, into `out[: 32 * (last - first)]`."""
    for tile in range(first, last):
        store(out, (tile - first) * LANES, reduced_to_tile(point, tiles, tile, form.power, FAR))
    _restore(out, (last - first) * LANES, form)


@bare
def _fill(points: Floats, tiles: Floats, form: Form, table: Floats) -> None:
    for first in range(0, len(tiles), 8):  # few enough to stay in the cache
        last = min(first + 8, len(tiles))
        for row in range(len(points)):
            distances_to_tiles(points[row], tiles, first, last, form, table[row, first * LANES :])


@bare
def _reduce(values: Floats, form: Form) -> None:
    """Rounded as a gap is, so that a pair at exactly a given distance is within it."""
    for i, value in enumerate(values):
        if form.curve == ARC:
            angle = value / EARTH_RADIUS
            value = (2 * math.sin(angle / 2)) ** 2 if angle < math.pi else FAR
        elif form.curve == HALF:
            value = 2 * value
        elif form.power < math.inf:
            value = _raised(value, form.power)
        values[i] = min(value, FAR)


@bare
def _restore(values: Floats, count: int, form: Form) -> None:
    if form.curve == HALF:
        for i in range(count):
            values[i] /= 2
    elif form.curve == ARC:
        for i in range(count):
            if values[i] < math.inf:
                values[i] = 2 * EARTH_RADIUS * math.asin(math.sqrt(min(values[i], 4.0)) / 2)
    elif form.power == 2:
        for i in range(count):
            values[i] = math.sqrt(values[i])
    elif 1 < form.power < math.inf:
        for i in range(count):
            values[i] **= 1 / form.power
