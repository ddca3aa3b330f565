"""Cells of any type as text: for CSV, for JSON, and for a terminal."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from clusterctl.files import arrow
from clusterctl.files.arrow import Array


def as_text(cells: Array, decimal: str = ".") -> Array:
    """The cells as strings: floats in the shortest form that reads back, nested values as JSON."""
    if isinstance(cells.type, pa.UuidType):
        return arrow.texts(each and str(each) for each in cells.to_pylist())
    cells = arrow.decoded(cells)
    if pa.types.is_nested(cells.type):
        return arrow.only(_as_json(cells), arrow.present(cells))
    try:
        text = arrow.cast(cells, pa.string())
    except pa.ArrowInvalid:  # bytes that are not text, or a time zone that is not known
        if pa.types.is_timestamp(cells.type):
            return as_text(arrow.cast(cells, pa.timestamp(cells.type.unit, "+00:00")))
        values = cells.to_pylist()
        return arrow.texts(v if v is None else v.decode(errors="backslashreplace") for v in values)
    commas = decimal != "." and pa.types.is_floating(cells.type)
    return arrow.replace(text, ".", decimal) if commas else text


def delimited(columns: Sequence[Array], delimiter: str, decimal: str = ".") -> list[Array]:
    """The columns as CSV cells, quoted only where they must be."""
    return [_quoted(as_text(column, decimal), delimiter) for column in columns]


def json_objects(columns: dict[str, Array]) -> Array:
    """Each row as a JSON object."""
    pieces: list[Array | str] = []
    for name, cells in columns.items():
        pieces += [f"{',' if pieces else '{'}{_json_string(name)}:", _as_json(cells)]
    return arrow.join([*pieces, "}"])


def shown(cell: str) -> str:
    """A cell, quoted and shortened for a message."""
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")


def _quoted(cells: Array, delimiter: str) -> Array:
    if not arrow.contains(cells, f'{delimiter}"\r\n'):
        return cells
    needed = arrow.matches(cells, f'[\\x{ord(delimiter):02x}"\r\n]')
    return arrow.choose(needed, arrow.join(['"', arrow.replace(cells, '"', '""'), '"']), cells)


def _as_json(cells: Array) -> Array:
    """Each cell as strict JSON, which has no NaN and no infinity."""
    cells = cells if isinstance(cells.type, pa.UuidType) else arrow.decoded(cells)
    kind, present = cells.type, arrow.present(cells)
    if pa.types.is_struct(kind):
        text = json_objects(dict(zip((field.name for field in kind), cells.flatten(), strict=True)))
    elif pa.types.is_nested(kind):
        text = _json_arrays(cells)
    elif pa.types.is_floating(kind):
        text, present = as_text(cells), np.isfinite(arrow.to_floats(cells))
    elif pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
        text = as_text(cells)
    elif arrow.matches(text := as_text(cells), r'["\\\x00-\x1f]').any():
        text = arrow.texts(map(_json_string, text.to_pylist()))
    else:
        text = arrow.join(['"', text, '"'])
    return arrow.choose(present, text, "null")


def _json_arrays(cells: Array) -> Array:
    if pa.types.is_map(cells.type):
        cells = arrow.cast(cells, pa.list_(cells.values.type))
    lengths = arrow.to_ints(arrow.call("list_value_length", cells), null=0)
    offsets = arrow.from_numpy(np.append(0, np.cumsum(lengths)).astype(np.int32))
    items = pa.ListArray.from_arrays(offsets, _as_json(arrow.call("list_flatten", cells)))
    return arrow.join(["[", arrow.call("binary_join", items, ","), "]"])


def _json_string(text: str) -> str:
    import json  # few runs need it

    return json.dumps(text, ensure_ascii=False)
