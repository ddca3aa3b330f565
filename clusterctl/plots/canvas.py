"""What every picture shares: one style, one palette, safe text, and bytes that do not change.

Figures are made without pyplot, so no display is needed. The first six colours are Okabe and Ito's,
which readers with a common colour blindness can tell apart.
"""

import io
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats
from clusterctl.plots.fonts import choose_fonts

SIZE = (8.0, 5.6)
INK = "#222222"
MUTED = "#666666"
GREY = "#b8b8b8"  # noise, and whatever else is background
ALERT = "#c1121f"
HUES = to_rgba_array([
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#332288", "#999933", "#882255", "#6b4a1b",
])[:, :3]  # fmt: skip
PALETTE = np.concatenate([HUES, 0.55 * HUES + 0.45, 0.65 * HUES])  # then lighter, then darker

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column may be called "$ spent in $"
    "text.color": INK,
    "font.size": 10,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.titlesize": 13,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titlecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-5, 9),
    "date.converter": "concise",
    "grid.color": "#ececec",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.title_fontsize": 9,
    "savefig.dpi": 150,
    "svg.hashsalt": "clusterctl",  # or the ids in the file are random
}
UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def new_figure(title: str, size: tuple[float, float]) -> Figure:
    """An empty figure in our style, `size` inches wide and high."""
    _use_style()
    figure = Figure(figsize=size)
    if title:
        figure.suptitle(plain(title, int(9 * size[0])), x=0.1 / size[0], ha="left")
    return figure


def new_axes(title: str = "", size: tuple[float, float] = SIZE) -> tuple[Figure, Axes]:
    """A new figure, and its one panel."""
    figure = new_figure(title, size)
    return figure, figure.add_subplot()


def render(figure: Figure, format: str, warn: Callable[[str], object] = warnings.warn) -> bytes:
    """The figure as a png, svg or pdf file: the same bytes on every run."""
    if lacking := choose_fonts(figure):
        warn(
            f"no installed font has letters such as {min(lacking)!r}, so the picture shows boxes. "
            "Install one (for Chinese, Japanese and Korean on Debian: fonts-noto-cjk)"
        )
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # matplotlib repeats it for each
        figure.savefig(file, format=format, metadata=UNDATED.get(format))
    return file.getvalue()


def colors(clusters: ArrayLike) -> Floats:
    """The RGB colour of a cluster number, or n × 3 for n of them. Noise is grey."""
    numbers = np.asarray(clusters, dtype=np.int64)
    noise = to_rgba_array(GREY)[0, :3]
    return np.where(numbers[..., None] < 0, noise, PALETTE[numbers % len(PALETTE)])


def color(cluster: int) -> str:
    """A cluster's colour, as #rrggbb."""
    red, green, blue = colors(cluster)
    return mpl.colors.to_hex((red, green, blue))


def plain(text: object, width: int = 40) -> str:
    """A user's text on one line of at most `width` letters, with control characters spelt out."""
    shown = "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter).startswith("C") else letter
        for letter in str(text)
    )
    widths = np.array([1 + (unicodedata.east_asian_width(letter) in "WF") for letter in shown])
    if widths.sum() <= width:
        return shown
    # Long names often differ only at the end, so the middle goes.
    head = (widths.cumsum() <= 2 * (width - 1) // 3).sum()
    tail = (widths[::-1].cumsum() <= (width - 1) // 3).sum()
    return f"{shown[:head]}…{shown[len(shown) - tail :]}"


def plain_ticks(axis: Axis) -> None:
    """Write ticks as ordinary numbers. A log axis needs this, since mathtext is off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))
    axis.set_minor_formatter(NullFormatter())


def whole_ticks(axis: Axis) -> None:
    """Put ticks at whole numbers only, even if there is just one."""
    axis.set_major_locator(MaxNLocator(16, integer=True, steps=[1, 2, 5], min_n_ticks=1))


@cache
def _use_style() -> None:
    """Ticks are made as late as drawing, so the style is set for good, over any matplotlibrc."""
    mpl.rcdefaults()
    mpl.rcParams.update(STYLE)
