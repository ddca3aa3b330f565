"""--by: a table cut into one for each value of some columns, and their new columns joined again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Columns, Ints
from clusterctl.core.threads import in_parallel
from clusterctl.features.categories import categorise_keys, merged
from clusterctl.files import arrow
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.tables import Table
from clusterctl.files.read.typed import HeldTable

Key = tuple[str, ...]  # a group's cell in each of the columns

COPIES = 3  # of the cells at once: as read, sorted by group, and as features


@dataclass(frozen=True)
class Group:
    """The rows that share a key."""

    key: Key
    name: str  # for a message
    table: Table
    positions: Ints  # in the whole table


@dataclass(frozen=True)
class Groups:
    """A table's groups, in the order of their keys. A row with an empty key is in none."""

    by: tuple[str, ...]
    members: list[Group]
    counts: list[int]  # the rows in each of the table's parts
    floats: frozenset[str]  # the columns that hold nothing but bare numbers and gaps

    @classmethod
    def of(cls, table: Table, lists: Sequence[str]) -> "Groups":
        """Read the whole table into memory, and group it by the columns in these lists."""
        by = tuple(table.find.select(lists, "--by"))
        parts = _held(table, [name for name in table.names if name not in by])
        counts = [cells.count for cells in parts]
        columns = [
            merged([categorise_keys(cells.columns[n], table.na(n)) for cells in parts]) for n in by
        ]
        codes = np.array([column.codes for column in columns])
        order = np.lexsort(codes[::-1])
        order = order[(codes[:, order] >= 0).all(axis=0)]
        starts = np.flatnonzero(np.diff(codes[:, order], prepend=-1).any(axis=0)).tolist()
        batches = [pa.table(cells.columns) for cells in parts]
        whole = pa.concat_tables(batches, promote_options="permissive").combine_chunks()
        held = pa.table({name: arrow.take(whole[name], order) for name in table.names})
        first = table.files[0]

        def group(start: int, stop: int) -> Group:
            key = tuple(column.names[column.codes[order[start]]] for column in columns)
            own = table.shard([HeldTable(first.source, held[start:stop], first.mark)])
            own.budget, own.label = table.budget, "the group"
            name = ", ".join(f"{column}={cell}" for column, cell in zip(by, key, strict=True))
            return Group(key, name, own, order[start:stop])

        floats = frozenset(field.name for field in held.schema if field.type == pa.float64())
        return cls(by, list(map(group, starts, [*starts[1:], len(order)])), counts, floats)

    @property
    def rows(self) -> int:
        """How many rows the table has."""
        return sum(self.counts)

    def joined(self, labelled: Iterable[tuple[Ints, Columns]]) -> Columns:
        """New columns for the rows at some positions, as masked columns of the whole table."""
        whole: Columns = {}
        for positions, columns in labelled:
            for suffix, values in columns.items():
                kind = object if values.dtype.kind == "U" else values.dtype
                if suffix not in whole:
                    whole[suffix] = np.ma.array(np.empty(self.rows, kind), mask=True)
                whole[suffix][positions] = values
        return whole


def _held(table: Table, numeric: list[str]) -> list[Cells]:
    """Every part's cells. A column is floats only if it is so in all of them."""

    def read(names: Sequence[str], part: Part) -> Cells:
        return part.read(table.names, names)

    parts, size = [], 0
    for cells in in_parallel(partial(read, numeric), table.parts(table.names)):
        size += sum(column.nbytes for column in cells.columns.values())
        table.budget.require(COPIES * size, f"--by on {table.label}", "split the table first")
        parts.append(cells)
    alike = [n for n in numeric if len({cells.columns[n].type for cells in parts}) == 1]
    return parts if alike == numeric or not table.dialect else _held(table, alike)
