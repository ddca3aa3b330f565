"""The rows as the graph takes them, and a 63-bit hash of each, in O(n d).

Fingerprints find copies, give rows a random order that the file's order cannot change, and let a
model know its training rows without holding them.
"""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clusterctl.core.arrays import Ints, as_rows
from clusterctl.core.jit.lanes import bare
from clusterctl.core.spatial.copies import ODD
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.threads import over_ranges
from clusterctl.errors import DataError

Table = NDArray[np.float32] | NDArray[np.float64]  # a wide table is not copied to widen it


def as_table(data: ArrayLike, metric: Metric) -> Table:
    """Checked, contiguous rows. Cosine takes single precision, which survives a trip by CSV."""
    table: Table
    if isinstance(data, np.ndarray) and data.dtype == np.float32 and data.ndim == 2 and data.size:
        table = data
        as_rows([table.min(), table.max()])
    else:
        table = as_rows(data)
    if metric.name == "cosine":
        return as_singles(table)
    return cast(Table, np.ascontiguousarray(table))


def as_singles(table: Table) -> Table:
    """Contiguous rows in single precision."""
    with np.errstate(over="raise"):
        try:
            return np.ascontiguousarray(table, np.float32)
        except FloatingPointError:
            raise DataError("for cosine, values must lie within ±1e38: rescale the data") from None


def fingerprints(table: Table) -> Ints:
    """One for each row."""
    codes = np.empty(len(table), np.int64)
    salts = np.arange(1, table.shape[1] + 1) * ODD
    over_ranges(lambda a, b: _hash(table[a:b], salts, codes[a:b]), len(table), 16_384)
    return codes


@bare
def _hash(table: Table, salts: Ints, codes: Ints) -> None:
    for row in range(len(table)):
        values, total = table[row], np.int64(0)
        for column in range(len(values)):
            bits = np.float64(values[column] + 0.0).view(np.int64)  # −0 becomes 0
            code = np.uint64(bits + salts[column])
            for _ in range(2):
                code = (code ^ code >> 32) * np.uint64(ODD)
            total += np.int64(code ^ code >> 32)
        codes[row] = total & (1 << 63) - 1
