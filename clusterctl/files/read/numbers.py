"""One column's cells as numbers, whatever their type, with a note of the cells that are not."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import LARGEST, Floats, Ints
from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read import notation
from clusterctl.files.read.parts import Cells
from clusterctl.files.text import as_text, shown


@dataclass(frozen=True)
class Numbers:
    """A column of m cells."""

    values: Floats  # m, or m × width for lists; NaN for gaps and strays
    strays: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # neither number nor gap
    near_misses: int = 0  # strays that are out of range, or need the other decimal mark
    units: frozenset[str] = frozenset()  # the currency and percent signs; "" for none


def read_numbers(cells: Cells, name: str, na: Sequence[str]) -> Numbers:
    """A column as numbers. `na` are further spellings of missing; numbers match by value."""
    column = arrow.decoded(cells.columns[name])
    if arrow.is_text(column) and notation.holds_lists(column):
        numbers = _from_written_lists(notation.without_gaps(column, na))
    elif arrow.is_text(column):
        numbers = from_text(arrow.cast(column, pa.string()), cells.decimal, na)
    else:
        numbers = _from_typed(column)
    values = numbers.values
    if codes := _numeric(na):
        kind = getattr(column.type, "value_type", column.type)
        stored = np.array(codes, np.float32 if kind == pa.float32() else np.float64)
        values = np.where(np.isin(values, stored), np.nan, values)
    if not (huge := np.abs(values) > LARGEST).any():
        return replace(numbers, values=values)
    rows = np.flatnonzero(huge.reshape(len(values), -1).any(axis=1))
    strays, near_misses = np.union1d(numbers.strays, rows), numbers.near_misses + len(rows)
    return Numbers(np.where(huge, np.nan, values), strays, near_misses, numbers.units)


def read_floats(cells: Cells, na: Mapping[str, Sequence[str]]) -> tuple[list[str], Floats]:
    """Those of the columns in `na` that are floats with no codes for missing, as m × d.

    This is quicker than one at a time. There are none if any value is out of range.
    """
    kinds = (pa.float64(), pa.float32())
    names = [name for name, codes in na.items() if not codes and cells.columns[name].type in kinds]
    if names and cells.count:
        values = arrow.to_matrix([cells.columns[name] for name in names])
        if not (np.fmin.reduce(values, None) < -LARGEST or np.fmax.reduce(values, None) > LARGEST):
            return names, values
    return [], np.empty((cells.count, 0))


def require_numbers(cells: Cells, name: str, na: Sequence[str]) -> Floats:
    """A column as numbers and gaps, or an error that shows the first cell that is neither."""
    numbers = read_numbers(cells, name, na)
    if len(numbers.strays):
        row = int(numbers.strays[0])
        raise cell_error(cells, name, row, _diagnosis(cells, name, row))
    check_units(name, numbers.units)
    return numbers.values


def check_units(name: str, units: frozenset[str]) -> None:
    """Refuse a column in two currencies, or in which only some cells are percentages."""
    if len(units - {""}) > 1 or units >= {"%", ""}:
        listed = " and ".join(unit or "plain numbers" for unit in sorted(units, reverse=True))
        raise DataError(f"column {name!r} mixes {listed}: use one unit, or leave it out with -x")


def cell_error(cells: Cells, name: str, row: int, problem: str) -> DataError:
    """An error that gives a cell's line, column and value."""
    return DataError(
        f"{cells.where(row)}, column {name!r}: {shown(_cell(cells, name, row))} {problem}"
    )


def _cell(cells: Cells, name: str, row: int) -> str:
    return as_text(cells.columns[name][row : row + 1])[0].as_py() or ""


def _diagnosis(cells: Cells, name: str, row: int) -> str:
    remedy = "Correct it, call it missing with --na, or leave the column out with -x"
    column = cells.columns[name]
    if arrow.is_list(column) or (arrow.holds_text(column) and notation.holds_lists(column)):
        return "is not a list of finite numbers as long as the others. Leave the column out with -x"
    cell = _cell(cells, name, row).strip(notation.PADDING)
    if not notation.is_number(cell):
        return f"is not a number. {remedy}"
    if np.abs(from_text(arrow.texts([cell]), cells.decimal, ()).values[0]) > LARGEST:
        return f"is out of range: numbers must lie within ±{LARGEST:g}. {remedy}"
    if cells.decimal in (None, notation.UNSURE):
        return "may be a decimal or have a thousands separator: say --decimal . or --decimal ,"
    return f"does not fit the decimal mark {cells.decimal!r}. Correct it, or use --decimal or -x"


def _from_typed(column: Array) -> Numbers:
    kind = column.type
    if pa.types.is_decimal(kind):  # by way of text, which rounds as the equal CSV file does
        return _plain(arrow.to_floats(arrow.cast(column, pa.string())))
    if _is_numeric(kind):
        return _plain(arrow.to_floats(column))
    if arrow.is_list(column) and _is_numeric(kind.value_type):
        return _from_lists(column)
    return Numbers(np.full(len(column), np.nan), np.flatnonzero(arrow.present(column)))


def _plain(values: Floats) -> Numbers:
    return Numbers(values, units=frozenset(() if np.isnan(values).all() else {""}))


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def from_text(column: Array, decimal: str | None, na: Sequence[str]) -> Numbers:
    """Strings as numbers, however they are formatted."""
    if (values := notation.read_plain(column, decimal)) is None:
        column = notation.without_gaps(column, na)
        values = notation.read_plain(column, decimal)
    if values is not None:
        return _plain(values)
    values, doubtful, units = notation.read_formatted(column, decimal)
    strays = np.flatnonzero(np.isnan(values) & arrow.present(column))
    return Numbers(values, strays, int(doubtful.sum()), units)


def _from_written_lists(column: Array) -> Numbers:
    lists, listed = notation.read_lists(column)
    numbers = _from_lists(lists)
    others = np.flatnonzero(~listed & arrow.present(column))
    return replace(numbers, strays=np.union1d(numbers.strays, others))


def _from_lists(column: Array) -> Numbers:
    lengths = arrow.to_ints(arrow.call("list_value_length", column), null=0)
    if not lengths.any():
        return Numbers(np.full(len(column), np.nan))
    sizes, counts = np.unique(lengths[lengths > 0], return_counts=True)
    width = int(sizes[counts.argmax()])
    flat, usual = arrow.to_floats(arrow.call("list_flatten", column)), lengths == width
    if usual.all():
        return Numbers(flat.reshape(-1, width))
    values = np.full((len(column), width), np.nan)
    values[usual] = flat[np.repeat(usual, lengths)].reshape(-1, width)
    return Numbers(values, np.flatnonzero(~usual & (lengths > 0)))


def _numeric(codes: Sequence[str]) -> list[float]:
    numbers = []
    for code in codes:
        with suppress(ValueError):
            numbers.append(float(code.replace(",", ".")))
    return numbers
