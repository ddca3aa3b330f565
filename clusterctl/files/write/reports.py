"""Reports and summaries, as JSON or as delimited text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from clusterctl.files.write.atomic import atomic_file

INDENT_UP_TO = 1 << 20  # bytes; nobody reads more
NUMBERS = re.compile(rb"\[\n[-+\d.e,\s]+\]")  # an indented array; strings hold no line breaks
FORMULA = re.compile(r"(?![-+]\d*\.?\d+(?:[eE][-+]?\d+)?%?\Z)\s*[-+=@]")  # but not a number


def json_line(value: Any) -> bytes:
    """Strict JSON on one line. Floats round-trip, and NaN and infinity become null."""
    return msgspec.json.encode(value, enc_hook=_plain) + b"\n"


def write_json(path: str, value: Any) -> None:
    """Write dicts, dataclasses, arrays and numbers, atomically."""
    text = json_line(value)
    if len(text) <= INDENT_UP_TO:
        text = NUMBERS.sub(_on_one_line, msgspec.json.format(text)) + b"\n"
    with atomic_file(path) as stream:
        stream.write(text)


def write_delimited(
    path: str, header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str = ","
) -> None:
    """Write a small table, atomically. What is undefined is an empty cell."""
    table = msgspec.json.decode(json_line([header, *rows]))
    lines = (delimiter.join(_cell(value, delimiter) for value in row) or '""' for row in table)
    with atomic_file(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def _cell(value: Any, delimiter: str) -> str:
    """A value as CSV. An apostrophe keeps a spreadsheet from evaluating text."""
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    if FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if set(text) & {*'"\r\n', delimiter} else text


def _on_one_line(array: re.Match[bytes]) -> bytes:
    return b"[" + b" ".join(array[0][1:-1].split()) + b"]"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, float):
        return float(value)
    raise NotImplementedError(type(value))
