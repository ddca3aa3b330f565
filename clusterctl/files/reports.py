"""Reports and summaries, as JSON or as delimited text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from clusterctl.files.atomic import atomic_file

INDENT_UP_TO = 200_000  # bytes; indenting a long array puts every number on a line of its own


def json_line(value: Any) -> bytes:
    """Strict JSON on one line. Floats round-trip, and NaN and infinity become null."""
    return msgspec.json.encode(value, enc_hook=_plain) + b"\n"


def write_json(path: str, value: Any) -> None:
    """Write dicts, dataclasses, arrays and numbers, atomically."""
    text = json_line(value)
    with atomic_file(path) as stream:
        stream.write(text if len(text) > INDENT_UP_TO else msgspec.json.format(text) + b"\n")


def write_delimited(
    path: str, header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str = ","
) -> None:
    """Write a small table, atomically. What is undefined is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    for row in msgspec.json.decode(json_line([header, *rows])):
        writer.writerow(str(cell).lower() if isinstance(cell, bool) else cell for cell in row)
    with atomic_file(path) as stream:
        stream.write(text.getvalue().encode())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, float):
        return float(value)
    raise NotImplementedError(type(value))
