"""The two directions along which the clusters' means differ most.

These are between-group principal components of the standardised columns. Where the means leave a
direction open, the rows' own spread settles it.
"""

from collections.abc import Sequence

import numpy as np

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints
from clusterctl.core.blocks import as_blocks
from clusterctl.core.columns import describe
from clusterctl.plots.canvas import plain

LABEL_WIDTH = 50
SPREAD_SHARE = 0.02  # how much the rows' own spread counts, beside that of the means
LEAST_LOADING = 0.2  # in a direction whose columns are worth naming


def project(
    rows: Floats, names: Sequence[str], labels: Ints, indicators: Bools
) -> tuple[Floats, Floats, list[str]]:
    """The origin, the d × 2 basis and the axes' labels, for n × d rows that may have gaps."""
    stats = describe(as_blocks(rows, gaps=True))
    # Standardised, a rare category would be far from everything.
    spread = np.where(stats.spread > 0, np.where(indicators, 0.5**0.5, stats.spread), np.inf)
    standard = np.nan_to_num((rows - stats.mean) / spread)
    directions = _principal_axes(
        np.vstack([_means(standard, labels), SPREAD_SHARE**0.5 * standard])
    )
    directions = directions * np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
    shares = np.square(standard @ directions).sum(axis=0) / (np.square(standard).sum() or 1.0)
    titles = [
        f"Projection {axis + 1} ({shares[axis]:.0%} of the variance)"
        + (f"\n{_loadings(direction, names)}" if direction.max() > LEAST_LOADING else "")
        for axis, direction in enumerate(directions.T)
    ]
    return np.nan_to_num(stats.mean), directions / spread[:, None], titles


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
    strongest: dict[str, int] = {}  # of a category's `name=value` indicators, one is enough
    for column in np.argsort(-np.abs(direction), kind="stable"):
        strongest.setdefault(names[column].partition("=")[0], column)
    for column in strongest.values():
        sign = "−" if direction[column] < 0 else "+"
        term = f" {sign} {abs(direction[column]):.2f} {plain(names[column], 22)}"
        if len(terms + term) > LABEL_WIDTH + 3:
            return terms.removeprefix(" + ") + " …"
        terms += term
    return terms.removeprefix(" + ")
