"""An axis of a picture of rows: its limits, and its ticks in the units of the file."""

import math
from itertools import count

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.wording import readable
from clusterctl.features.encoders import Banded, Category, Date, Encoder, Words
from clusterctl.plots.canvas import plain

CURVED_TICKS = 7
MOST_LEVELS = 30  # that are named along an axis


def levels_of(encoder: Encoder) -> list[str]:
    """The names of the positions 0, 1, ... on the axis of a column of words; none for others."""
    if not isinstance(encoder, Words):
        return []
    if isinstance(encoder, Banded):
        ranges = zip(encoder.bands.lows, encoder.bands.highs, strict=True)
        ends = (
            dict.fromkeys(readable(end, high - low) for end in (low, high)) for low, high in ranges
        )
        return [*map(" to ".join, ends), encoder.levels[-1]]
    return [*encoder.levels, *["(other)"] * bool(isinstance(encoder, Category) and encoder.pooled)]


def in_file_units(axis: Axis, encoder: Encoder) -> None:
    """Mark an axis of encoded values, whose limits are set, with the file's own."""
    if levels := levels_of(encoder)[:MOST_LEVELS]:
        axis.set_ticks(range(len(levels)), [plain(level, 20) for level in levels])
        if isinstance(axis, XAxis) and len(levels) * max(map(len, levels)) > 60:
            axis.set_tick_params(labelrotation=90)
    elif isinstance(encoder, Date):
        axis.axis_date()  # matplotlib counts days from 1970 too
    elif encoder.captions != encoder.names:
        edges = np.linspace(*axis.get_view_interval(), 3 * CURVED_TICKS)
        cells = encoder.decode(edges[:, None]).reshape(CURVED_TICKS, 3)
        values = np.unique([_roundest(low, high) for low, _, high in cells.tolist()])
        words = [f"{value:z,.10g}".replace("-", "−") for value in values]
        axis.set_ticks(encoder.encode(values)[:, 0], words)


def _roundest(low: float, high: float) -> float:
    """The number in a range that has the fewest digits."""
    if low <= 0 <= high or low >= high:
        return max(min(0, high), low)
    largest = math.ceil(math.log10(max(-low, high)))
    steps = (step * 10.0**power for power in count(largest, -1) for step in (5, 2, 1))
    return next(value for step in steps if (value := math.ceil(low / step) * step) <= high)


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


def widest_gap(longitudes: Floats) -> float:
    """The middle of the widest gap between longitudes, where a cut splits no cluster."""
    around = np.unique(longitudes[np.isfinite(longitudes)] % 360)
    gaps = np.diff(around, append=around[:1] + 360)
    return float(around[gaps.argmax()] + gaps.max() / 2 - 360) if len(around) else -180.0


def as_map(axes: Axes) -> None:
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
