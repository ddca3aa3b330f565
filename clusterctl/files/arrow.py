"""The few Arrow operations that tables need, and the passage between Arrow and NumPy.

Functions are called by name to keep start-up short: `pyarrow.compute`, which `Array.cast` and its
like import, takes 40 ms to build hundreds of wrappers.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import _compute

from clusterctl.core.arrays import Bools, Floats, Ints

Array: TypeAlias = Any  # a pyarrow.Array; pyarrow has no type annotations
Schema: TypeAlias = Any

TEXT = (pa.string(), pa.large_string(), pa.string_view())


def call(function: str, *arguments: Any, options: Any = None) -> Array:
    """An Arrow compute function, by name. A plain value stands for every row."""
    return _compute.call_function(function, arguments, options)


def cast(cells: Array, kind: Any) -> Array:
    """The cells as another type. Large integers may round; text that does not parse raises."""
    options = _compute.CastOptions(kind, allow_float_truncate=True)
    if cells.type == kind:
        return cells
    if pa.types.is_floating(cells.type) and pa.types.is_integer(kind):
        cells = only(cells, ~to_bools(call("is_nan", cells)))  # which is how pandas marks a gap
    return call("cast", cells, options=options)


def fits(cells: Array, kind: Any) -> bool:
    """Whether `cast` to another type keeps every value."""
    try:
        back = cast(cast(cells, kind), cells.type)
    except pa.ArrowException:
        return False
    if pa.types.is_floating(cells.type):
        return np.array_equal(to_floats(back), to_floats(cells), equal_nan=True)
    return bool(decoded(back).equals(decoded(cells)))


def is_text(cells: Array) -> bool:
    """Whether the cells are strings, in any of Arrow's layouts."""
    return cells.type in TEXT


def holds_text(cells: Array) -> bool:
    """Whether the cells are strings, or a dictionary of them."""
    return is_text(cells.dictionary if pa.types.is_dictionary(cells.type) else cells)


def is_list(cells: Array) -> bool:
    """Whether each cell is a list."""
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def decoded(cells: Array) -> Array:
    """The plain values of a dictionary or extension array."""
    if isinstance(cells, pa.ExtensionArray):
        return cells.storage
    return call("dictionary_decode", cells) if pa.types.is_dictionary(cells.type) else cells


def trim(cells: Array, characters: str) -> Array:
    """The cells without these characters at either end."""
    function = "ascii_trim" if characters.isascii() else "utf8_trim"
    return call(function, cells, options=_compute.TrimOptions(characters))


def replace(cells: Array, old: str, new: str, *, regex: bool = False) -> Array:
    """The cells with every `old` replaced."""
    function = "replace_substring_regex" if regex else "replace_substring"
    return call(function, cells, options=_compute.ReplaceSubstringOptions(old, new))


def translate(cells: Array, old: bytes, new: bytes) -> Array:
    """The cells with each of some ASCII characters replaced, which is quicker. Null is lost."""
    offsets = _offsets(cells).astype(np.int64)
    data = bytes(contents(cells)).translate(bytes.maketrans(old, new))
    return between(data, offsets - offsets[0])


def matches(cells: Array, pattern: str) -> Bools:
    """Which cells contain the regular expression."""
    options = _compute.MatchSubstringOptions(pattern)
    return to_bools(call("match_substring_regex", cells, options=options))


def is_in(cells: Array, values: Iterable[str]) -> Bools:
    """Which cells are one of these strings."""
    return to_bools(call("is_in", cells, options=_lookup(tuple(values))))


def contains(cells: Array, characters: str) -> bool:
    """Whether any cell has any of these ASCII characters: a quick search of the bytes."""
    data = bytes(contents(cells))
    return any(character in data for character in characters.encode())


def lengths(cells: Array) -> Ints:
    """The bytes in each string."""
    return np.diff(_offsets(cells)).astype(np.int64)


def first_bytes(cells: Array) -> NDArray[np.uint8]:
    """The byte that each string starts with. For an empty string it means nothing."""
    data = np.frombuffer(cells.buffers()[2] or b"\0", np.uint8)
    return data.take(_offsets(cells)[:-1], mode="clip")


def take(cells: Array, positions: Ints) -> Array:
    """The cells at these positions; null where the position is negative."""
    return call("take", cells, from_numpy(positions, positions >= 0))


def choose(condition: Bools, then: Array | str, otherwise: Array | str) -> Array:
    """Row by row, one of two cells."""
    return call("if_else", from_numpy(condition), then, otherwise)


def only(cells: Array, kept: Bools) -> Array:
    """The cells, null where they are not kept."""
    return cells if kept.all() else choose(kept, cells, pa.scalar(None, cells.type))


def join(pieces: Iterable[Array | str], separator: str = "") -> Array:
    """Row by row, the pieces end to end. Null counts as empty."""
    options = _compute.JoinOptions("replace", "")
    return call("binary_join_element_wise", *pieces, separator, options=options)


def contents(cells: Array) -> memoryview:
    """All the strings, end to end, without a copy."""
    offsets = _offsets(cells)
    return memoryview(cells.buffers()[2] or b"")[offsets[0] : offsets[-1]]


def texts(values: Iterable[str | None]) -> Array:
    """Python strings as an array."""
    return pa.array([value and value.encode(errors="replace") for value in values], pa.string())


def between(data: bytes, offsets: Ints) -> Array:
    """The strings between consecutive offsets into `data`, without a copy."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def from_numpy(values: NDArray[Any], present: Bools | None = None) -> Array:
    """A vector of numbers, truth values or strings, null where it is NaN or not `present`."""
    kind = pa.string() if values.dtype.kind in "UO" else None
    return pa.array(values, kind, mask=None if present is None else ~present, from_pandas=True)


def to_floats(cells: Array) -> Floats:
    """Numbers as a vector, NaN for null. It may be read-only."""
    return np.asarray(cast(cells, pa.float64()))


def to_matrix(columns: list[Array]) -> Floats:
    """Columns of floats as m × d, stored by column, with NaN for null."""
    batch = pa.RecordBatch.from_arrays(columns, names=[""] * len(columns))
    tensor = batch.to_tensor(null_to_nan=True, row_major=False)
    return np.asarray(tensor.to_numpy(), dtype=np.float64)


def to_ints(cells: Array, null: int) -> Ints:
    """Integers as a vector, with a stand-in for null."""
    return np.asarray(call("coalesce", cast(cells, pa.int64()), null))


def to_bools(cells: Array) -> Bools:
    """Truth values as a vector, false for null."""
    return np.asarray(call("coalesce", cells, False) if cells.null_count else cells)


def present(cells: Array) -> Bools:
    """Which cells are not null."""
    return to_bools(call("is_valid", cells))


def release() -> None:
    """Hand freed memory back to the system, before other threads ask it for more."""
    pa.default_memory_pool().release_unused()


@lru_cache(16)
def _lookup(values: tuple[str, ...]) -> Any:
    return _compute.SetLookupOptions(texts(values))


def _offsets(cells: Array) -> NDArray[np.int32]:
    if not len(cells):
        return np.zeros(1, np.int32)
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
