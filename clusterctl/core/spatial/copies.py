"""Finding equal rows, by sorting their hashes: O(d n + n log n), and mostly in sequence."""

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import bare, step

ODD = 0x2545F4914F6CDD1D  # any large odd number with well mixed bits


def distinct(points: Floats) -> tuple[Ints, Ints] | None:
    """The first row of each distinct point and each row's point, or None if no two are equal."""
    keys, low_bits = np.empty(len(points), np.int64), (1 << len(points).bit_length()) - 1
    _hash(points, low_bits, keys)
    keys.sort()
    steps_back = np.zeros(len(points), np.int64)  # untouched, and so free, if there are no copies
    if not _match(points, low_bits, keys, steps_back):
        return None
    original = steps_back == 0
    numbers = original.cumsum() - 1
    return np.flatnonzero(original), numbers.take(np.arange(len(points)) - steps_back)


@bare
def _hash(points: Floats, low_bits: int, keys: Ints) -> None:
    """A key has the hash of a row in its high bits, and the row's number in the low ones."""
    for row in range(len(points)):
        code = np.int64(0)
        for column in range(points.shape[1]):
            code ^= np.float64(points[row, column] + 0.0).view(np.int64)  # −0 becomes 0
            code = (code ^ code >> 32) * ODD
            code = (code ^ code >> 29) * ODD
        keys[row] = code & ~low_bits | row


@bare
def _match(points: Floats, low_bits: int, keys: Ints, steps_back: Ints) -> bool:
    """Note how far each copy is from its first row, which sorts before it under the same hash."""
    start, found = 0, False
    for place in range(1, len(keys)):
        if (keys[place] ^ keys[start]) & ~low_bits:
            start = place
        for earlier in range(start, place):
            row, other = keys[place] & low_bits, keys[earlier] & low_bits
            if steps_back[other] == 0 and _same(points, row, other):
                steps_back[row], found = row - other, True
                break
    return found


@step
def _same(points: Floats, row: int, other: int) -> bool:
    for column in range(points.shape[1]):  # noqa: SIM110
        if points[row, column] != points[other, column]:
            return False
    return True
