"""Words, numbers and tables for people to read. Users' text is shown, and never obeyed."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

# Control characters, and the marks that reverse the direction of what follows.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str, keep: str = "") -> str:
    """The text with terminal controls spelt out, except those in `keep`."""
    return UNPRINTABLE.sub(lambda c: c[0] if c[0] in keep else ascii(c[0])[1:-1], text)


def listed(items: Iterable[object], most: int = 30) -> str:
    """Items with commas between, and a count in place of the rest of a long list."""
    words = list(map(str, items))
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def quoted(names: Iterable[str], most: int = 8) -> str:
    """A short list of names, each in quotes."""
    return listed(map(repr, names), most)


@dataclass(frozen=True)
class Grid:
    """A table of text, numbers and None."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""


Part = str | Grid


class Share(float):
    """A number that reads best as a percentage."""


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
