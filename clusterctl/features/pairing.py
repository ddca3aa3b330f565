"""Pairing the rows of two labelled tables by key, with one hash table for each key column.

Keys are compared as text, so that CSV pairs with Parquet. Only keys and labels are held.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clusterctl.core.arrays import Ints
from clusterctl.core.metrics.flows import ABSENT
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.categories import WHOLE_FLOAT, Categories, categorise_keys, merged
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text, shown

ROW_BYTES = 240  # for a row of each table, apart from their keys
KEY_COPIES = 8  # in each table: as read, trimmed, joined, and in the hash table


@dataclass(frozen=True)
class Labelled:
    """A table's keys and labels, in parts."""

    label: str
    keys: dict[str, list[Array]]
    clusters: list[Categories]

    @property
    def rows(self) -> int:
        """How many rows it has."""
        return sum(len(part.codes) for part in self.clusters)


@dataclass(frozen=True)
class Pairs:
    """Each key of either table, in the order in which they first come."""

    old: Ints  # its cluster, as a position in `names`; UNLABELLED or ABSENT if it has none
    new: Ints
    names: tuple[str, ...]
    without_key: int  # rows that were left out
    columns: dict[str, Array]  # the key columns of both tables, end to end
    places: Ints  # a row of those for each key

    def keys(self, chosen: Ints) -> dict[str, NDArray[Any]]:
        """Some of the keys, by column. Rows that were paired in order are numbered from 1."""
        cells = {n: arrow.take(column, self.places[chosen]) for n, column in self.columns.items()}
        return {n: np.array(each.to_pylist(), object) for n, each in cells.items()} or {
            "row": chosen + 1
        }


def read_labelled(table: Table, key: Sequence[str], cluster_column: str) -> Labelled:
    """The columns that --key and --cluster-column name."""
    names = table.find.select(key, "--key")
    column = table.find.one(cluster_column, "for --cluster-column")
    wanted = list(dict.fromkeys([*names, column]))

    def read(part: Part) -> tuple[list[Array], Categories]:
        cells = part.read(wanted).columns
        clusters = categorise_keys(cells[column], table.na(column))
        return [_key(cells[name], table.na(name)) for name in names], clusters

    found, size = Labelled(table.label, {name: [] for name in names}, []), 0
    for keys, clusters in in_parallel(read, table.parts(wanted)):
        size += ROW_BYTES * len(clusters.codes) + KEY_COPIES * sum(each.nbytes for each in keys)
        table.budget.require(size, f"comparing only the start of {table.label}", "use fewer rows")
        found.clusters.append(clusters)
        for name, cells in zip(names, keys, strict=True):
            found.keys[name].append(cells)
    if not found.rows:
        raise DataError(f"{table.label} has no rows")
    return found


def paired(old: Labelled, new: Labelled) -> Pairs:
    """The clusters of each key. A key may come only once in a table."""
    if len(old.keys) != len(new.keys):
        raise DataError(f"--key picks different numbers of columns in {old.label} and {new.label}")
    if not old.keys and old.rows != new.rows:
        raise DataError(
            f"{old.label} has {old.rows:,} rows and {new.label} has {new.rows:,}, so they cannot "
            "be paired in order: name the columns that identify a row with --key"
        )
    clusters = merged([*old.clusters, *new.clusters])
    both = zip(old.keys.items(), new.keys.values(), strict=True)
    columns = {name: pa.concat_arrays(parts + more) for (name, parts), more in both}
    codes = _codes(list(columns.values())) if columns else np.tile(np.arange(old.rows), 2)
    keyed, count = np.flatnonzero(codes >= 0), int(codes.max()) + 1
    places, sides = np.zeros(count, np.int64), np.full((2, count), ABSENT)
    places[codes[keyed]] = keyed
    tables = zip((old, new), np.split(keyed, [np.searchsorted(keyed, old.rows)]), strict=True)
    for side, (table, rows) in enumerate(tables):
        if len(repeated := np.flatnonzero(np.bincount(codes[rows]) > 1)):
            first, second = rows[codes[rows] == repeated[0]][:2]
            key = ", ".join(shown(column[first].as_py() or "") for column in columns.values())
            raise DataError(
                f"{table.label} has the key {key} in rows {first - side * old.rows + 1:,} and "
                f"{second - side * old.rows + 1:,}: remove the repeats, or add a column to --key"
            )
        sides[side, codes[rows]] = clusters.codes[rows]
    return Pairs(sides[0], sides[1], clusters.names, len(codes) - len(keyed), columns, places)


def _key(cells: Array, na: Sequence[str]) -> Array:
    """Cells as text without padding, null where they are empty."""
    if pa.types.is_floating(cells.type):
        cells = arrow.only(cells, ~np.isnan(arrow.to_floats(cells)))
        cells = arrow.cast(cells, pa.int64()) if arrow.fits(cells, pa.int64()) else cells
    text = arrow.trim(as_text(cells), " \t")
    if arrow.contains(text, "."):
        text = arrow.replace(text, WHOLE_FLOAT, r"\1", regex=True)
    empty = arrow.is_in(text, ["", *na]) if na else arrow.lengths(text) == 0
    return arrow.cast(arrow.only(text, ~empty), pa.large_string())


def _codes(columns: list[Array]) -> Ints:
    """A number for each distinct row, in the order in which they come; -1 if all cells are null."""
    codes = _numbered(columns[0])
    for more in map(_numbered, columns[1:]):
        both = (codes + 1) * (int(more.max()) + 2) + more + 1
        codes = _numbered(arrow.from_numpy(both, both > 0))
    return codes


def _numbered(cells: Array) -> Ints:
    return arrow.to_ints(arrow.call("dictionary_encode", cells).indices, null=-1)
