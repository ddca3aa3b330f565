"""Finding the line ends and delimiters that lie outside quotes, without parsing.

Only a run of an odd number of quotes matters. At the start of a cell it opens a quoted cell or
closes one. Anywhere else it closes one or is plain text, as in `5" disk`, and either way what
follows is outside. So a byte is inside if an odd number of the first kind have come since the last
of the second, which takes a few vector operations.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from clusterctl.core.arrays import Bools, Ints
from clusterctl.errors import DataError

MAX_ROW_BYTES = 64 << 20
TAIL_BYTES = 1 << 14
LINE_ENDS = "\n\r"


def unquoted(text: bytes, characters: str, delimiter: str) -> Ints:
    """The positions of these characters outside quotes, in text that starts with a row."""
    found = np.flatnonzero(_is_any(text, characters))
    if b'"' not in text:
        return found
    data = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    runs = quotes
    if len(firsts) < len(quotes):
        runs = quotes[firsts[np.diff(firsts, append=len(quotes)) & 1 == 1]]
    toggles = _is_any(data[runs - 1].tobytes(), delimiter + LINE_ENDS) | (runs == 0)
    resets, before = np.append(0, np.flatnonzero(~toggles) + 1), np.searchsorted(runs, found)
    since_reset = before - resets[np.searchsorted(resets, before, "right") - 1]
    outside: Bools = since_reset & 1 == 0
    return found[outside]


def whole_rows(
    chunks: Iterable[bytes], delimiter: str, size: int, label: str, line: int
) -> Iterator[tuple[bytes, int]]:
    """The text in pieces of at least `size` that end with a row, each with its line number."""
    held: list[bytes] = []
    for chunk in chunks:
        held.append(chunk)
        if sum(map(len, held)) < size:
            continue
        if end := _last_row_end(held, delimiter):
            rows, held = b"".join([*held[:-1], memoryview(chunk)[:end]]), [chunk[end:]]
            yield rows, line
            line += count_lines(rows)
        elif sum(map(len, held)) > MAX_ROW_BYTES + size:
            raise DataError(
                f"{label}, line {line}: a row is over the limit of {MAX_ROW_BYTES >> 20} MB. "
                "Is a quote left open?"
            )
    text = b"".join([*held, b"\n"])
    if (end := _last_row_end([text], delimiter)) < len(text):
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


def _last_row_end(chunks: list[bytes], delimiter: str) -> int:
    """The position after the last row that ends in the last chunk, or 0."""
    last = chunks[-1].removesuffix(b"\r")  # its \n may be in the next chunk
    if not any(b'"' in chunk for chunk in chunks):
        end = last.rfind(b"\n") + 1
        return max(end, last.rfind(b"\r", end) + 1)
    # What follows a lone quote inside a cell is outside, so the end of the text is often enough.
    outside = re.compile(b'[^"\r\n%s]"(?=[^"])' % re.escape(delimiter.encode()))
    known = outside.search(last, max(len(last) - TAIL_BYTES, 0))
    for pieces in ([last[known.end() :]] if known else [], [*chunks[:-1], last]):
        text = b"".join(pieces)
        if len(ends := unquoted(text, LINE_ENDS, delimiter)):
            return max(int(ends[-1]) + 1 + len(last) - len(text), 0)
    return 0


def _is_any(text: bytes, characters: str) -> Bools:
    data = np.frombuffer(text, np.uint8)
    first, *others = characters.encode()
    found: Bools = data == first
    for other in others:
        if other in text:
            found |= data == other
    return found


def check_utf8(text: bytes, label: str, line: int) -> None:
    """Refuse text in another encoding. It starts on this line."""
    try:
        text.isascii() or text.decode()
    except UnicodeDecodeError as error:
        raise DataError(
            f"{label}, line {line + count_lines(text[: error.start])}: the text is not UTF-8. "
            "Name its encoding, as in --encoding cp1252"
        ) from error
