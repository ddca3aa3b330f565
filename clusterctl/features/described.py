"""Reading a table to describe it: every row and every kind of column, as the file has it."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.variables import TextColumn, Variables
from clusterctl.core.progress import Progress
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.categories import Categories, merged
from clusterctl.features.choosing import MIXED, TEXT, bookkeeping, unsuitable
from clusterctl.features.codes import check_codes
from clusterctl.features.survey import MAX_LEVELS, Survey, survey_table
from clusterctl.features.totals import check_totals
from clusterctl.files.read.as_pandas import spellings
from clusterctl.files.read.numbers import check_units, require_numbers
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text
from clusterctl.settings.features import Choosing

ROW_BYTES = 64
CELL_BYTES = 24


@dataclass(frozen=True)
class Described:
    """A table's columns by kind, and an account of the rest."""

    table: Table
    variables: Variables
    carried: dict[str, Categories]
    left_out: dict[str, str]  # the reason for each column that is not described
    warnings: tuple[str, ...]
    starts: Ints  # the first row of each part, then the number of rows

    @property
    def rows(self) -> int:
        """How many rows the table has."""
        return int(self.starts[-1])

    def cells(self, rows: Ints, names: Sequence[str]) -> list[dict[str, str]]:
        """Some columns of the rows at these positions, as text. No other row is parsed."""

        def cells_in(job: tuple[Part, int, int]) -> dict[int, dict[str, str]]:
            part, start, stop = job
            if not len(here := rows[(start <= rows) & (rows < stop)]):
                return {}
            columns = part.only(here - start).read(names).columns
            texts = {name: as_text(column).to_pylist() for name, column in columns.items()}
            return {row: {n: texts[n][at] or "" for n in names} for at, row in enumerate(here)}

        jobs = zip(self.table.parts(self.table.names), self.starts, self.starts[1:], strict=False)
        found = dict(ChainMap(*in_parallel(cells_in, jobs)))
        return [found[row] for row in rows]


def read_described(
    table: Table, choosing: Choosing, carried: Sequence[str], progress: Progress
) -> Described:
    """The chosen columns of a table, and the `carried` ones as categories."""
    named = table.find.select(choosing.columns, "--columns")
    left_out = {} if named else bookkeeping(table)
    left_out |= dict.fromkeys(table.find.select(choosing.exclude, "--exclude"), "excluded")
    names = [name for name in named or table.names if name not in {*left_out, *carried}]
    na = {name: table.na(name) for name in names}
    survey = survey_table(table, na, carried, text=True, progress=progress)
    if not survey.rows:
        raise DataError(f"{table.label} has no rows")
    width = sum(max(survey.tallies[name].widths, default=1) for name in names)
    holding = f"holding all {survey.rows:,} rows of {table.label}"
    table.budget.require(survey.rows * (ROW_BYTES + CELL_BYTES * width), holding, "use fewer rows")

    reasons = unsuitable(table, survey, names)
    if named:
        reasons = {name: why for name, why in reasons.items() if why in (TEXT, MIXED)}
    numeric = [name for name in names if name not in reasons]
    numbers = {name: _numbers(table, survey, name) for name in numeric}
    categories = {
        name: TextColumn(name, found.codes, found.names)
        for name, why in reasons.items()
        if why != "constant"
        and (found := _categories(survey, name))
        and 0 < len(found.names) <= min(MAX_LEVELS, survey.rows / 2)
    }
    left_out |= {name: why for name, why in reasons.items() if name not in categories}
    warnings = check_codes(survey, numeric, named=bool(named))
    warnings += check_totals(survey, numeric, named=bool(named))
    # A tally has units only if some cells had to be read as text.
    bare = [n for n, t in survey.tallies.items() if t.numbers == survey.rows and not t.units]
    testable = spellings(table, numeric, bare, list(categories))
    return Described(
        table,
        Variables(_flattened(numbers), categories, testable),
        {name: found for name in carried if (found := _categories(survey, name))},
        {name: left_out[name] for name in table.names if name in left_out and name not in carried},
        tuple(warnings),
        np.cumsum([0, *survey.each(attrgetter("count"))]),
    )


def _flattened(numbers: dict[str, Floats]) -> dict[str, Floats]:
    return {
        name if values.ndim == 1 else f"{name}[{at}]": column
        for name, values in numbers.items()
        for at, column in enumerate(np.atleast_2d(values.T))
    }


def _numbers(table: Table, survey: Survey, name: str) -> Floats:
    """n numbers, or n × width for lists. A cell that is neither number nor gap is an error."""
    tally = survey.tallies[name]
    for part in table.parts([name]) if tally.strays else ():
        require_numbers(part.read([name]), name, table.na(name))
    check_units(name, tally.units)
    shape = tuple(tally.widths)
    pieces = survey.each(lambda p: p.numbers.get(name, np.broadcast_to(np.nan, (p.count, *shape))))
    return np.concatenate(pieces)


def _categories(survey: Survey, name: str) -> Categories | None:
    """A column's categories, unless some part has too many."""
    parts = survey.each(lambda piece: piece.categories.get(name))
    found = [part for part in parts if part]
    return merged(found, np.ones(survey.rows, bool)) if len(found) == len(parts) else None
