"""Finding the line ends and delimiters that lie outside quotes, without parsing.

Only a run of an odd number of quotes matters. At the start of a cell it opens a quoted cell or
closes one. Anywhere else it closes one or is plain text, as in `5" disk`, and either way what
follows is outside. So a byte is inside if an odd number of the first kind have come since the last
of the second, which takes a few vector operations.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from clusterctl.core.arrays import Bools, Ints
from clusterctl.errors import DataError

MAX_ROW_BYTES = 64 << 20
LINE_ENDS = "\n\r"


def unquoted(text: bytes, characters: str, delimiter: str) -> Ints:
    """The positions of these characters outside quotes, in text that starts with a row."""
    found = np.flatnonzero(_is_any(text, characters))
    if b'"' not in text:
        return found
    data = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    runs = quotes[firsts[np.diff(firsts, append=len(quotes)) % 2 == 1]]
    toggles = _is_any(data[runs - 1].tobytes(), delimiter + LINE_ENDS) | (runs == 0)
    count = np.cumsum(toggles)
    inside = (count - np.maximum.accumulate(np.where(toggles, 0, count))) % 2 == 1
    return found[~np.append(False, inside)[np.searchsorted(runs, found)]]


def whole_rows(
    chunks: Iterable[bytes], delimiter: str, size: int, label: str, line: int
) -> Iterator[tuple[bytes, int]]:
    """The text in pieces of at least `size` that end with a row, each with its line number."""
    held: list[bytes | memoryview] = []
    for chunk in chunks:
        held.append(chunk)
        if sum(map(len, held)) < size:
            continue
        text = b"".join(held)
        end = _last_row_end(text, delimiter)
        held = [memoryview(text)[end:]]
        if end:
            yield (rows := text[:end]), line
            line += count_lines(rows)
        elif len(text) > MAX_ROW_BYTES:
            raise DataError(
                f"{label}, line {line}: a row is over the limit of {MAX_ROW_BYTES >> 20} MB. "
                "Is a quote left open?"
            )
        else:
            size = min(2 * len(text), MAX_ROW_BYTES)
    text = b"".join([*held, b"\n"])
    if (end := _last_row_end(text, delimiter)) < len(text):
        line += count_lines(text[:end])
        raise DataError(f"{label}, line {line}: a quote is opened and never closed")
    yield text, line


def count_lines(text: bytes) -> int:
    """How many line ends there are, of any kind."""
    data = np.frombuffer(text, np.uint8)
    ends = data == ord("\n")
    if b"\r" in text:
        ends |= (data == ord("\r")) & ~np.append(ends[1:], False)
    return int(np.count_nonzero(ends))


def _last_row_end(text: bytes, delimiter: str) -> int:
    text = text.removesuffix(b"\r")  # its \n may be in the next chunk
    if b'"' not in text:
        end = text.rfind(b"\n") + 1
        return max(end, text.rfind(b"\r", end) + 1)
    ends = unquoted(text, LINE_ENDS, delimiter)
    return int(ends[-1]) + 1 if len(ends) else 0


def _is_any(text: bytes, characters: str) -> Bools:
    data = np.frombuffer(text, np.uint8)
    first, *others = characters.encode()
    found: Bools = data == first
    for other in others:
        if other in text:
            found |= data == other
    return found
