"""Putting values into a column's gaps, written as its other cells are. Those never change."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Floats
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.numbers import read_numbers
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text

Fill: TypeAlias = NDArray[Any]  # m × width numbers or m strings; NaN or None where a cell stays
Unit: TypeAlias = tuple[str, str]  # what stands before the digits, and after

EXACT_BELOW = 2.0**53  # a float holds every whole number up to here


def filled_rows(fill: Fill) -> Bools:
    """Which rows get a value."""
    if fill.dtype == object:
        return arrow.present(arrow.from_numpy(fill.ravel()))
    return np.asarray(~np.isnan(fill).all(axis=1))


def units(table: Table, na: Mapping[str, Sequence[str]]) -> dict[str, Unit]:
    """The unit, such as $ or %, of the first number in each of these columns that is text."""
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
    long = set()
    for part in table.parts(list(whole)) if whole else ():
        for name, cells in part.read(list(whole)).columns.items():
            if (np.abs(arrow.to_floats(cells)) >= EXACT_BELOW).any():
                long.add(name)
    for at in map(schema.get_field_index, set(names) - long):
        schema = schema.set(at, schema.field(at).with_type(with_fractions(schema.field(at).type)))
    return schema


def with_fractions(kind: pa.DataType) -> pa.DataType:
    """The type, or floats in place of integers."""
    if pa.types.is_nested(kind):
        return kind if pa.types.is_floating(kind.value_type) else pa.list_(pa.float64())
    return pa.float64() if pa.types.is_integer(kind) or pa.types.is_null(kind) else kind


def with_text(column: Array, fill: Fill) -> Array:
    """A column of any type, filled with categories."""
    return _merged(column, arrow.texts(fill.ravel()))


def with_written(column: Array, fill: Floats, unit: Unit, decimal: str) -> Array:
    """A column of text, filled with numbers in its unit."""
    signs = arrow.choose(fill < 0, "-", "")
    digits = as_text(arrow.from_numpy(np.abs(fill)), decimal)
    text = arrow.join([signs, unit[0], digits, unit[1]])
    return _merged(column, arrow.only(text, ~np.isnan(fill)))


def with_numbers(column: Array, fill: Floats, stored: pa.DataType) -> Array:
    """A column of numbers in its stored type, filled with the nearest that this can hold."""
    numbers = arrow.from_numpy(np.round(fill) if pa.types.is_integer(stored) else fill)
    return _merged(arrow.cast(arrow.decoded(column), stored), numbers)


def with_lists(values: Floats, fill: Floats, stored: pa.DataType) -> Array:
    """A column of lists, from its values and their fills."""
    values = np.where(np.isnan(fill), values.reshape(len(fill), -1) if len(fill) else fill, fill)
    lists = pa.FixedSizeListArray.from_arrays(arrow.from_numpy(values.ravel()), fill.shape[1])
    return arrow.cast(lists, stored)


def _merged(column: Array, values: Array) -> Array:
    column = arrow.decoded(column)
    if pa.types.is_null(column.type):
        return values
    return arrow.choose(arrow.present(values), arrow.cast(values, column.type), column)
