"""How pandas reads a table's columns, so that a rule means there what it means here.

pandas reads `007` as 7 and `TRUE` as True, and keeps the spaces around text. It reads a whole
column as text if one cell is `?` or `$5`. It is taken to be given the table's delimiter, decimal
mark and --na. The cost is one more reading of the columns that are in doubt.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa

from clusterctl.core.profile.rules import Spelling, Value
from clusterctl.core.threads import in_parallel
from clusterctl.files import arrow
from clusterctl.files.read.notation import read_plain
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text

GAPS = (
    "", "NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "NULL", "null", "None",
    "NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
)  # fmt: skip
NUMBER = re.compile(r"(?a)\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
LARGEST_EXACT = 2**53


def spellings(
    table: Table, numbers: Sequence[str], bare: Collection[str], categories: Sequence[str]
) -> dict[str, Spelling]:
    """Those of these columns that a rule can test. `bare` ones are known to hold just numbers."""
    doubtful = [name for name in numbers if table.dialect and name not in bare]
    cells: dict[str, set[str]] = defaultdict(set)
    if names := [*doubtful, *categories]:
        for found in in_parallel(partial(_cells, table, doubtful, categories), table.parts(names)):
            for name, distinct in found.items():
                cells[name] |= distinct
    # Without a header, pandas is taken to be given our names.
    titles = table.titles if any(table.titles.values()) else {name: name for name in table.names}
    columns = {
        name: Spelling(titles[name], _values(table, name, cells[name])) for name in categories
    }
    for name in numbers:
        kind = table.schema.field(name).type if table.schema else pa.float64()
        if pa.types.is_decimal(kind):
            columns[name] = Spelling(titles[name], threshold=_against_decimals)
        elif kind == pa.float32():
            columns[name] = Spelling(titles[name], threshold=lambda bound: float(np.float32(bound)))
        elif (pa.types.is_integer(kind) or kind == pa.float64()) and not cells[name]:
            columns[name] = Spelling(titles[name])
    return columns


def _cells(
    table: Table, numbers: Sequence[str], categories: Sequence[str], part: Part
) -> dict[str, set[str]]:
    """The distinct cells of each category, and a mark for numbers that pandas reads as text."""
    columns = part.read([*numbers, *categories]).columns
    found = {n: set(arrow.call("unique", as_text(columns[n])).to_pylist()) for n in categories}
    for name in numbers:
        filled = arrow.only(columns[name], ~arrow.is_in(columns[name], [*GAPS, *table.na(name)]))
        values = read_plain(arrow.trim(filled, " \t"), table.decimal)
        if values is None or np.isnan(values).sum() > filled.null_count:
            found[name] = {"text"}
    return found


def _values(table: Table, name: str, cells: set[str]) -> dict[str, Value]:
    """The value that picks out each category's rows and no others, if there is one."""
    gaps = {None, *table.na(name), *(GAPS if table.dialect else ())}
    read = _read(table, name, cells - gaps)
    readings: dict[str, set[Value | None]] = defaultdict(set)
    for cell in filter(None, cells):
        readings[cell.strip(" \t")].add(read.get(cell))
    uses = Counter(value for values in readings.values() for value in values)
    return {
        category: value
        for category, (value, *others) in readings.items()
        if value is not None and not others and uses[value] == 1
    }


def _read(table: Table, name: str, cells: set[str]) -> dict[str, Value]:
    """Each cell's value in pandas. Dates and other types that `query` cannot match have none."""
    if table.schema:
        kind = table.schema.field(name).type
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        if kind in arrow.TEXT:
            return {cell: cell for cell in cells}
        if not (pa.types.is_integer(kind) or kind in (pa.bool_(), pa.float64())):
            return {}
    if all(cell.lower() in ("true", "false") for cell in cells):
        return {cell: cell.lower() == "true" for cell in cells}
    pointed = {cell: cell.replace(",", ".") if table.decimal == "," else cell for cell in cells}
    if all(map(NUMBER.fullmatch, pointed.values())):
        return {c: float(text) for c, text in pointed.items() if abs(float(text)) < LARGEST_EXACT}
    return {cell: cell for cell in cells}


def _against_decimals(bound: float) -> float:
    """Python compares a Decimal with a float exactly, and finds Decimal('0.3') above 0.3."""
    return bound if Decimal(repr(bound)) <= bound else math.nextafter(bound, -math.inf)
