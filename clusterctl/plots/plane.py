"""The flat view of a table: its two columns, a strip for one, or a projection for more.

The projection is onto the two directions, in standardised columns, along which the clusters' means
differ most (between-group principal components). Where the means leave a direction open, the rows'
own spread settles it. It is linear, so a Gaussian in the table is a Gaussian in the picture.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.blocks import as_blocks
from clusterctl.core.columns import describe
from clusterctl.plots.canvas import SIZE, plain

SAMPLE_CELLS = 2_000_000
LABEL_WIDTH = 50
SPREAD_SHARE = 0.02  # how much the rows' own spread counts, beside that of the means


@dataclass(frozen=True)
class Plane:
    """A linear map from rows of d columns to points of the picture."""

    origin: Floats  # d
    basis: Floats  # d × 2
    x_label: str
    y_label: str
    west: float | None = None  # on a map, the longitude at which the globe is cut

    @classmethod
    def of(
        cls,
        rows: Floats,
        names: Sequence[str],
        labels: Ints | None = None,
        *,
        geographic: bool = False,
    ) -> "Plane":
        """The view of n × d rows, which may have gaps. Geographic rows are latitude, longitude."""
        titles = [plain(name, 45) for name in names]
        if len(names) == 1:
            return cls(np.zeros(1), np.eye(1, 2), titles[0], "")
        if len(names) > 2:
            return _projection(rows, names, np.full(len(rows), NOISE) if labels is None else labels)
        if geographic:
            return cls(np.zeros(2), np.eye(2)[::-1], titles[1], titles[0], _widest_gap(rows[:, 1]))
        return cls(np.zeros(2), np.eye(2), titles[0], titles[1])

    @property
    def geographic(self) -> bool:
        """Whether this is a map."""
        return self.west is not None

    @property
    def is_strip(self) -> bool:
        """Whether there is one column, so that height means nothing."""
        return len(self.origin) == 1

    @property
    def is_projection(self) -> bool:
        """Whether there are more columns than axes."""
        return len(self.origin) > 2

    @property
    def size(self) -> tuple[float, float]:
        """The inches that a picture of dots takes."""
        return (SIZE[0], 4.6) if self.is_strip else SIZE

    def points(self, rows: Floats) -> Floats:
        """n × 2 points. A projection takes a gap as the column's mean; elsewhere it stays NaN."""
        offsets = rows - self.origin
        if self.is_projection:
            offsets[np.isnan(offsets)] = 0.0
        if self.west is not None:
            offsets[:, 1] -= 360 * np.floor((offsets[:, 1] - self.west) / 360)
        return offsets @ self.basis

    def scattered(self, rows: Floats) -> Floats:
        """Like `points`, but spread over the height of a strip."""
        points = self.points(rows)
        if self.is_strip:
            points[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(points))
        return points

    def covariances(self, covariances: Floats) -> Floats:
        """k × 2 × 2 covariances, from k × d × d ones or from their k × d diagonals."""
        if covariances.ndim == 2:
            return (self.basis.T * covariances[:, None]) @ self.basis
        return self.basis.T @ covariances @ self.basis

    def frame(self, axes: Axes, points: Floats, around: Floats | None = None) -> None:
        """Name the axes, and fix their limits around n × 2 points and the bulk of any others."""
        sets = [points] if around is None else [points, around.reshape(-1, 2)]
        (left, right), (bottom, top) = (
            limits(*(each[:, axis] for each in sets)) for axis in (0, 1)
        )
        axes.set(xlabel=self.x_label, ylabel=self.y_label, xlim=(left, right), ylim=(bottom, top))
        if self.is_projection:
            axes.xaxis.label.set_fontsize(9)
            axes.yaxis.label.set_fontsize(9)
        if self.is_strip:
            axes.set(ylim=(-1.3, 1.3), yticks=[])
            axes.spines["left"].set_visible(False)
        if self.geographic:
            _as_map(axes)


def limits(*sets: Floats) -> tuple[float, float]:
    """A range for an axis that holds every value, except far outliers."""
    values = np.concatenate([_without_outliers(each[np.isfinite(each)]) for each in sets])
    if not len(values):
        return -1.0, 1.0
    low, high = float(values.min()), float(values.max())
    margin = max(0.04 * (high - low), 1e-12 * abs(high)) if high > low else abs(high) / 10 or 1.0
    return low - margin, high + margin


def _without_outliers(values: Floats) -> Floats:
    if not len(values):
        return values
    lower, upper = np.quantile(values, [0.01, 0.99], method="nearest")
    reach = 2 * (upper - lower) or np.inf
    return np.extract((values >= lower - reach) & (values <= upper + reach), values)


def _widest_gap(longitudes: Floats) -> float:
    """The middle of the widest gap between longitudes, where a cut splits no cluster."""
    around = np.unique(longitudes[np.isfinite(longitudes)] % 360)
    gaps = np.diff(around, append=around[:1] + 360)
    return float(around[gaps.argmax()] + gaps.max() / 2 - 360) if len(around) else -180.0


def _as_map(axes: Axes) -> None:
    """Give a kilometre one length both ways, in a figure about as high as that needs."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    stretch = 1 / max(np.cos(np.radians((bottom + top) / 2)), 0.2)
    shape = stretch * (top - bottom) / (right - left)
    if 0.2 < shape < 5:
        axes.set_aspect(stretch)
        axes.figure.figure.set_size_inches(
            (11.0, max(1.4 + 8.6 * shape, 4.6)) if shape < 0.6 else (8.0, 6.4)
        )
    axes.locator_params(axis="x", steps=[1, 2, 3, 6])  # which divide 360
    axes.xaxis.set_major_formatter(lambda x, _: f"{(x + 180) % 360 - 180:z.9g}".replace("-", "−"))


def sample_size(width: int) -> int:
    """The rows that are enough to find a view of this many columns."""
    return max(SAMPLE_CELLS // width, 1000)


def _projection(rows: Floats, names: Sequence[str], labels: Ints) -> Plane:
    size = min(len(rows), sample_size(len(names)))
    chosen = np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))
    stats = describe(as_blocks(rows[chosen], gaps=True))
    spread = np.where(stats.spread > 0, stats.spread, np.inf)
    standard = np.nan_to_num((rows[chosen] - stats.mean) / spread)
    directions = _principal_axes(
        np.vstack([_means(standard, labels[chosen]), SPREAD_SHARE**0.5 * standard])
    )
    directions = directions * np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
    shares = np.square(standard @ directions).sum(axis=0) / (np.square(standard).sum() or 1.0)
    x_label, y_label = (
        f"Projection {axis + 1} ({shares[axis]:.0%} of the variance)\n"
        + _loadings(directions[:, axis], names)
        for axis in range(2)
    )
    return Plane(stats.mean, directions / spread[:, None], x_label, y_label)


def _means(centred: Floats, labels: Ints) -> Floats:
    """The clusters' means, each times the root of its size, as in the between-group scatter."""
    numbers, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.array([np.bincount(groups, column) for column in centred.T])
    return np.asarray((sums * (numbers != NOISE) / np.sqrt(sizes)).T)


def _principal_axes(vectors: Floats) -> Floats:
    """The d × 2 directions of most scatter in m × d vectors, from the smaller of two products."""
    if len(vectors) >= vectors.shape[1]:
        return np.asarray(np.linalg.eigh(vectors.T @ vectors)[1][:, :-3:-1])
    left = np.linalg.eigh(vectors @ vectors.T)[1][:, :-3:-1]
    return np.asarray(np.linalg.qr(vectors.T @ left)[0])


def _loadings(direction: Floats, names: Sequence[str]) -> str:
    """The columns that count most along a direction, as in `0.71 height − 0.52 age …`."""
    terms = ""
    for column in np.argsort(-np.abs(direction), kind="stable"):
        sign = "−" if direction[column] < 0 else "+"
        term = f" {sign} {abs(direction[column]):.2f} {plain(names[column], 18)}"
        if len(terms + term) > LABEL_WIDTH + 3:
            return terms.removeprefix(" + ") + " …"
        terms += term
    return terms.removeprefix(" + ")
