"""Columns that label rows, such as a class or an earlier clustering, as numbered categories."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.notation import MISSING
from clusterctl.files.text import as_text

# What is missing in a column of categories. There, "None" is an answer.
GAPS = tuple(gap for gap in MISSING if gap.lower() != "none")
WHOLE_FLOAT = r"^(-?[0-9]+)\.0$"  # how pandas writes an integer in a column with gaps


@dataclass(frozen=True)
class Categories:
    """A column as positions in a list of its distinct values."""

    codes: Ints  # one for each row; -1 for an empty cell
    names: tuple[str, ...]

    @classmethod
    def of_numbers(cls, values: Floats) -> "Categories":
        """Numbers and gaps as categories."""
        distinct, codes = np.unique(values, return_inverse=True)
        names = tuple(f"{value:.15g}" for value in distinct[~np.isnan(distinct)].tolist())
        return cls(np.where(codes < len(names), codes, -1), names)


def categorise(column: Array, na: Sequence[str]) -> Categories:
    """One part's cells for `merged`. `NA` is a name."""
    return _named(_encoded(column), na)


def categorise_keys(column: Array, na: Sequence[str]) -> Categories:
    """The same for cells that must match those of another table, where `7.0` is `7`."""
    found = categorise(column, na)
    return Categories(found.codes, tuple(re.sub(WHOLE_FLOAT, r"\1", name) for name in found.names))


def categorise_few(column: Array, na: Sequence[str], limit: int) -> Categories | None:
    """`categorise`, unless more than `limit` differ."""
    encoded = _encoded(column)
    return _named(encoded, na) if len(encoded.dictionary) <= limit else None


def merged(parts: Sequence[Categories], kept: Bools | slice = slice(None)) -> Categories:
    """The kept rows of consecutive parts. Names are sorted, numbers first and by value."""
    names = sorted({name for part in parts for name in part.names}, key=_order)
    position = {name: at for at, name in enumerate(names)}
    tables = (np.array([*map(position.__getitem__, part.names), -1]) for part in parts)
    codes = np.concatenate([table[part.codes] for table, part in zip(tables, parts, strict=True)])
    codes = codes[kept]
    used = np.flatnonzero(np.bincount(codes + 1, minlength=len(names) + 1)[1:])
    renumbered = np.full(len(names) + 1, -1)
    renumbered[used] = np.arange(len(used))
    return Categories(renumbered[codes], tuple(names[at] for at in used.tolist()))


def level_key(name: str) -> str:
    """What the spellings of one value have in common: `True` and `TRUE`, or `1` and `1.0`."""
    with suppress(ValueError):
        return str(int(name)) if name.isdecimal() else f"{float(name):.15g}"
    return name.casefold()


def _order(name: str) -> tuple[float, str]:
    is_number = name.removeprefix("-").replace(".", "", 1).isdecimal()
    return float(name) if is_number else np.inf, name


def _encoded(column: Array) -> Array:
    if pa.types.is_floating(column.type):
        column = arrow.only(column, ~np.isnan(arrow.to_floats(column)))
    return arrow.call("dictionary_encode", as_text(column))


def _named(encoded: Array, na: Sequence[str]) -> Categories:
    names = arrow.trim(encoded.dictionary, " \t")
    numbers = np.where(arrow.is_in(names, ["", *na]), -1, np.arange(len(names)))
    codes = np.append(numbers, -1)[arrow.to_ints(encoded.indices, null=-1)]
    return Categories(codes, tuple(names.to_pylist()))
