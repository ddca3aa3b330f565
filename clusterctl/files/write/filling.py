"""Putting values into a column's gaps, written as its other cells are. Those never change."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.numbers import read_numbers
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text

Fill: TypeAlias = NDArray[Any]  # m × width numbers or m strings; NaN or None where a cell stays

EXACT_BELOW = 2.0**53  # a float holds every whole number up to here


def filled_rows(fill: Fill) -> Bools:
    """Which rows get a value."""
    if fill.dtype == object:
        return arrow.present(arrow.from_numpy(fill.ravel()))
    return np.asarray(~np.isnan(fill).all(axis=1))


def units(table: Table, na: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, str]]:
    """What stands before and after the first number of each text column, such as $ or %."""
    found, wanted = {}, set(na)
    for part in table.parts(list(na)) if na else ():
        cells = part.read(list(wanted))
        for name, column in cells.columns.items():
            if not arrow.holds_text(column):
                wanted.remove(name)
            elif (numbers := ~np.isnan(read_numbers(cells, name, na[name]).values)).any():
                cell = column[int(np.nonzero(numbers)[0][0])].as_py()
                around = re.split(r"[\d.,]+", re.sub(r'[-+−()"]', "", cell).strip())
                found[name] = around[0], around[-1]
                wanted.remove(name)
        if not wanted:
            break
    return found


def widened(table: Table, names: Mapping[str, Any]) -> Schema | None:
    """The table's types, with floats for these columns of integers, unless floats would round."""
    if (schema := table.exact_schema(table.names)) is None:
        return None
    whole = {name for name in names if pa.types.is_integer(schema.field(name).type)}
    long = set[str]()
    for part in table.parts(list(whole)) if whole else ():
        columns = part.read(list(whole)).columns
        long |= {n for n in whole if (np.abs(arrow.to_floats(columns[n])) >= EXACT_BELOW).any()}
    for at in map(schema.get_field_index, set(names) - long):
        schema = schema.set(at, schema.field(at).with_type(_with_fractions(schema.field(at).type)))
    return schema


def with_fill(
    column: Array, fill: Fill, stored: pa.DataType, unit: tuple[str, str], decimal: str
) -> Array:
    """The filled column. Text takes numbers in its unit, and other types the nearest they hold."""
    column = arrow.decoded(column)
    if arrow.is_list(column):
        items = arrow.from_numpy(fill.ravel())
        return arrow.cast(pa.FixedSizeListArray.from_arrays(items, fill.shape[1]), stored)
    if (fill := fill.ravel()).dtype == object:
        values = arrow.texts(fill)
    elif arrow.is_text(column):
        digits = as_text(arrow.from_numpy(np.abs(fill)), decimal)
        text = arrow.join([arrow.choose(fill < 0, "-", ""), unit[0], digits, unit[1]])
        values = arrow.only(text, ~np.isnan(fill))
    else:
        column = arrow.cast(column, stored)
        values = arrow.from_numpy(np.round(fill) if pa.types.is_integer(stored) else fill)
    if pa.types.is_null(column.type):
        return values
    return arrow.choose(arrow.present(values), arrow.cast(values, column.type), column)


def _with_fractions(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_nested(kind):
        return kind if pa.types.is_floating(kind.value_type) else pa.list_(pa.float64())
    return pa.float64() if pa.types.is_integer(kind) or pa.types.is_null(kind) else kind
