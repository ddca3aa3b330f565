"""Lines and tables for people to read. Whatever a user's text holds, it is shown as text."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TextIO

# Control characters, and the marks that reverse the direction of what follows.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
UNLIMITED_WIDTH = 100_000


@dataclass(frozen=True)
class Grid:
    """A table of text, numbers and None."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""


Part = str | Grid


class Share(float):
    """A number that reads best as a percentage."""


def harmless(text: str) -> str:
    """The text with terminal controls spelt out."""
    return UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)


def readable(value: Any) -> str:
    """A cell as a person would write it: about four figures, and no exponent if it is everyday."""
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Share):
        return f"{value:.1%}"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:,.1f}" if 1000 <= abs(float(value)) < 1e12 else f"{value:.4g}"
    return harmless(str(value))


def counted(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 30) -> str:
    """Names with commas between, and a count in place of the rest of a long list."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def print_parts(parts: Iterable[Part], stream: TextIO) -> None:
    """Print lines and tables. Off a terminal there is no colour, and nothing is folded."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    terminal = stream.isatty()
    console = Console(
        file=stream, force_terminal=terminal, width=None if terminal else UNLIMITED_WIDTH
    )
    after_grid = False
    for part in parts:
        if after_grid or isinstance(part, Grid):
            console.print()
        after_grid = isinstance(part, Grid)
        if isinstance(part, str):
            console.print(Text(harmless(part)), soft_wrap=True)
            continue
        if part.title:
            console.print(Text(harmless(part.title), style="bold"), soft_wrap=True)
        wordy = [any(isinstance(row[i], str) for row in part.rows) for i in range(len(part.header))]
        columns = [
            Column(Text(harmless(name)), justify="left" if words else "right", overflow="fold")
            for name, words in zip(part.header, wordy, strict=True)
        ]
        table = Table(*columns, box=None, pad_edge=False)
        for row in part.rows:
            table.add_row(*(Text(readable(cell)) for cell in row))
        roomy = console.options.update_width(UNLIMITED_WIDTH)
        table.collapse_padding = (
            terminal and console.measure(table, options=roomy)[1] > console.width
        )
        console.print(table)
