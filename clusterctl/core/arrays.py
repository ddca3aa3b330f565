"""Names for the arrays that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clusterctl.errors import DataError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]  # new columns, by what follows "cluster" in their names

NOISE = -1
LARGEST = 1e150  # sums of squares of anything larger overflow


def as_rows(values: ArrayLike, *, width: int | None = None, gaps: bool = False) -> Floats:
    """`values` as n × d floats, checked. NaN is a gap, and a vector is one column."""
    rows = np.asarray(values, dtype=np.float64)
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or rows.shape[1] == 0 or width not in (None, rows.shape[1]):
        raise DataError(f"expected an array of rows × {width or 'columns'}, not {rows.shape}")
    if rows.size and not -LARGEST <= rows.min() <= rows.max() <= LARGEST:
        if (np.abs(rows) > LARGEST).any():
            raise DataError(f"values must lie within ±{LARGEST:g}: rescale the data")
        if not gaps:
            raise DataError("the rows have missing values (NaN): drop or fill them")
    return rows


def as_weights(values: ArrayLike | None, count: int) -> Floats:
    """One checked weight for each of `count` rows; ones if there are none."""
    if values is None:
        return np.ones(count)
    weights = np.ascontiguousarray(values, dtype=np.float64)
    if weights.shape != (count,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError(f"expected {count} finite weights, none of them negative")
    if not weights.any():
        raise DataError("every weight is zero")
    return weights
