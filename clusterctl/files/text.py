"""Cells of any type as text: for CSV, for JSON, and for a terminal."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from clusterctl.files import arrow
from clusterctl.files.arrow import Array

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_text(cells: Array, decimal: str = ".") -> Array:
    """The cells as strings: floats in the shortest form that reads back, nested values as JSON."""
    if not isinstance(cells, pa.ExtensionArray):
        cells = arrow.decoded(cells)
    if pa.types.is_floating(cells.type) and decimal != ".":
        return arrow.replace(arrow.cast(cells, pa.string()), ".", decimal)
    if not isinstance(cells, pa.ExtensionArray):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return arrow.cast(cells, pa.string())
    values = map(_plain, cells.to_pylist())
    return arrow.texts(each if isinstance(each, str | None) else _json(each) for each in values)


def delimited(columns: Sequence[Array], delimiter: str, decimal: str = ".") -> list[Array]:
    """The columns as CSV cells, quoted only where they must be."""
    return [_quoted(as_text(column, decimal), delimiter) for column in columns]


def json_lines(columns: dict[str, Array]) -> Array:
    """Each row as a JSON object and a line end."""
    pieces: list[Array | str] = []
    for name, cells in columns.items():
        pieces += [f"{',' if pieces else '{'}{_json(name)}:", _as_json(cells)]
    return arrow.join([*pieces, "}\n"])


def harmless(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal only shows them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shown(cell: str) -> str:
    """A cell, quoted and shortened for a message."""
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")


def _quoted(cells: Array, delimiter: str) -> Array:
    if not arrow.contains(cells, f'{delimiter}"\r\n'):
        return cells
    needed = arrow.matches(cells, f'[\\x{ord(delimiter):02x}"\r\n]')
    return arrow.choose(needed, arrow.join(['"', arrow.replace(cells, '"', '""'), '"']), cells)


def _as_json(cells: Array) -> Array:
    kind, text, present = cells.type, as_text(cells), arrow.present(cells)
    if pa.types.is_floating(kind):
        present = np.isfinite(arrow.to_floats(cells))
    elif not (pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)) and not (
        pa.types.is_nested(kind) or pa.types.is_decimal(kind)
    ):
        escaped = arrow.matches(text, r'["\\\x00-\x1f]').any()
        text = (
            arrow.texts(map(_json, text.to_pylist())) if escaped else arrow.join(['"', text, '"'])
        )
    return arrow.choose(present, text, "null")


def _json(value: Any) -> str:
    import json  # few runs need it

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _plain(value: Any) -> Any:
    """A Python value in the types that strict JSON has."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, str | int | None) else str(value)
