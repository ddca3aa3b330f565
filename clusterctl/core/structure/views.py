"""The few projections of a table in which to look for groups.

Density cannot be measured in many dimensions, so it is measured on the leading principal axes, and
along the columns and axes that look most like two heaps. The cost is linear in rows and columns.
"""

from collections.abc import Iterator

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.preparation.spread import unit_share

AXES = 6
TAIL = 0.01  # the share at each end of a column that has no say in scales and axes
POWER_STEPS = 4
WIDE = 200  # more columns than this are an embedding, whose columns mean nothing alone


def views(rows: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Projections of n × d rows."""
    width = rows.shape[1]
    if width > WIDE:
        scaled = tamed = rows - rows.mean(axis=0)
    else:
        clipped = np.clip(rows, *np.quantile(rows, [TAIL, 1 - TAIL], axis=0))
        centre, unit = clipped.mean(axis=0), units(clipped)
        scaled, tamed = (rows - centre) / unit, (clipped - centre) / unit
    if width <= 2:  # a projection could only mislead: that of a ring has two peaks
        yield scaled
        return
    axes = principal_axes(tamed, AXES, rng)
    components = scaled @ axes
    for count in sorted({2, 3, min(width, AXES)}):
        yield components[:, :count]
    yield components[:, [_peakedness(tamed @ axes).argmin()]]
    if width <= WIDE:
        columns = scaled[:, np.argsort(_peakedness(tamed))[:2]]
        yield columns[:, :1]
        yield columns


def standardised(rows: Floats) -> Floats:
    """Columns less their means and over their standard deviations."""
    spread = rows.std(axis=0)
    return np.asarray((rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1))


def units(rows: Floats) -> Floats:
    """Each column's standard deviation, or less if its own groups are what make that wide."""
    return np.array([each.std() * unit_share(each) if np.ptp(each) else 1.0 for each in rows.T])


def principal_axes(centred: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` leading axes as columns, by subspace iteration (Halko et al. 2011)."""
    basis = rng.standard_normal((centred.shape[1], 2 * count + 10))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    reduced = centred @ basis
    ascending = np.linalg.eigh(reduced.T @ reduced).eigenvectors
    return np.asarray(basis @ ascending[:, ::-1][:, :count])


def _peakedness(columns: Floats) -> Floats:
    """Kurtosis less squared skewness: 3 for a Gaussian, and at its least, 1, for two points."""
    scores = standardised(columns)
    squares = scores * scores
    excess = (squares * squares).mean(axis=0) - (squares * scores).mean(axis=0) ** 2
    return np.where(squares.any(axis=0), excess, np.inf)
