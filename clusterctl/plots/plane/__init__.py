"""The flat view of a table: its two columns, a strip for one, or a projection for more.

The view is linear in the features, so a Gaussian in the table is a Gaussian in the picture. Ticks
undo each column's encoding, and dots on an axis of categories are jittered.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.features.encoders import Category, Encoder, Number, Words
from clusterctl.features.features import Features
from clusterctl.plots.canvas import SIZE, plain
from clusterctl.plots.plane.axis import as_map, in_file_units, levels_of, limits, widest_gap
from clusterctl.plots.plane.projection import project

Names = Features | Sequence[str]  # the columns of some rows, or just a name for each number

SAMPLE_CELLS = 2_000_000
LEVEL_JITTER = 0.3  # of the step between two categories
PROJECTED_JITTER = 0.08  # of the standard deviation along an axis


@dataclass(frozen=True)
class Plane:
    """A linear map from rows to points of the picture. Categories count as their d indicators."""

    features: Features
    origin: Floats  # d
    basis: Floats  # d × 2
    titles: Sequence[str]  # of the two axes
    jitter: Floats  # 2
    shown: Sequence[Encoder] = ()  # the column on each axis, unless this is a projection
    west: float | None = None  # on a map, the longitude at which the globe is cut

    @classmethod
    def of(
        cls, rows: Floats, names: Names, labels: Ints | None = None, *, geographic: bool = False
    ) -> "Plane":
        """The view of n rows, which may have gaps. Geographic rows are latitude, longitude."""
        features = names if isinstance(names, Features) else _numbers(names)
        if features.embeddings and features.width <= 2:
            features = _numbers(features.captions)
        if features.embeddings or len(features.columns) > 2:
            return _projection(rows, features, labels)
        indicated = features.one_hot
        shown = indicated.encoders[:: -1 if geographic else 1]
        basis, jitter = np.zeros((indicated.width, 2)), np.array([0.0, 1.0])
        for axis, each in enumerate(shown):
            steps = np.arange(each.width) if isinstance(each, Category) else 1
            basis[indicated.spans[each.column], axis] = steps
            jitter[axis] = LEVEL_JITTER * isinstance(each, Words)
        titles = [*(plain(each.column, 45) for each in shown), ""][:2]
        west = widest_gap(rows[:, 1]) if geographic else None
        return cls(features, np.zeros(len(basis)), basis, titles, jitter, shown, west)

    @property
    def geographic(self) -> bool:
        """Whether this is a map."""
        return self.west is not None

    @property
    def is_strip(self) -> bool:
        """Whether there is one column, so that height means nothing."""
        return len(self.shown) == 1

    @property
    def is_projection(self) -> bool:
        """Whether there are more columns than axes."""
        return not self.shown

    @property
    def size(self) -> tuple[float, float]:
        """The inches that a picture of dots takes."""
        return (SIZE[0], 4.6) if self.is_strip else SIZE

    def points(self, rows: Floats) -> Floats:
        """n × 2 points. A projection takes a gap as the column's mean; elsewhere it stays NaN."""
        offsets = self.features.indicated(rows) - self.origin
        if self.is_projection:
            offsets[np.isnan(offsets)] = 0.0
        if self.west is not None:
            offsets[:, 1] -= 360 * np.floor((offsets[:, 1] - self.west) / 360)
        return offsets @ self.basis

    def scattered(self, rows: Floats) -> Floats:
        """Like `points`, but jittered, and spread over the height of a strip."""
        noise = np.random.default_rng(0).uniform(-1, 1, (2, len(rows)))[::-1].T
        return self.points(rows) + noise * self.jitter

    def covariances(self, covariances: Floats) -> Floats:
        """k × 2 × 2 covariances, from k × d × d ones or from their k × d diagonals."""
        if covariances.ndim == 2:
            return (self.basis.T * covariances[:, None]) @ self.basis
        return self.basis.T @ covariances @ self.basis

    def frame(self, axes: Axes, points: Floats, around: Floats | None = None) -> None:
        """Name the axes, and fix their limits around n × 2 points and the bulk of any others."""
        sets = [points] if around is None else [points, around.reshape(-1, 2)]
        spans = [limits(*(each[:, axis] for each in sets)) for axis in (0, 1)]
        for axis, each in enumerate(self.shown):
            spans[axis] = (-0.5, len(levels) - 0.5) if (levels := levels_of(each)) else spans[axis]
        axes.set(xlabel=self.titles[0], ylabel=self.titles[1], xlim=spans[0], ylim=spans[1])
        for ticked, encoder in zip((axes.xaxis, axes.yaxis), self.shown, strict=False):
            in_file_units(ticked, encoder)
        if self.is_projection:
            axes.xaxis.label.set_fontsize(9)
            axes.yaxis.label.set_fontsize(9)
        if self.is_strip:
            axes.set(ylim=(-1.3, 1.3), yticks=[])
            axes.spines["left"].set_visible(False)
        if self.geographic:
            as_map(axes)


def sample_size(width: int) -> int:
    """The rows that are enough to find a view of this many columns."""
    return max(SAMPLE_CELLS // width, 1000)


def _numbers(names: Sequence[str]) -> Features:
    return Features(tuple(Number(column=name) for name in names))


def _projection(rows: Floats, features: Features, labels: Ints | None) -> Plane:
    encoders = features.one_hot.encoders
    size = min(len(rows), sample_size(features.one_hot.width))
    chosen = np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))
    sample = features.indicated(rows[chosen])
    origin, basis, titles = project(
        sample,
        features.one_hot.captions,
        np.full(size, NOISE) if labels is None else labels[chosen],
        np.array([isinstance(each, Category) for each in encoders for _ in each.names]),
    )
    discrete = all(isinstance(each, Words) for each in encoders)
    jitter = PROJECTED_JITTER * discrete * (np.nan_to_num(sample - origin) @ basis).std(axis=0)
    return Plane(features, origin, basis, titles, jitter)
