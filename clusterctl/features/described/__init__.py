"""Reading a table to describe it: every row and every kind of column, as the file has it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.variables import Variables
from clusterctl.core.progress import Progress
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.categories import Categories
from clusterctl.features.choice.codes import check_codes
from clusterctl.features.choice.reasons import MIXED, TEXT, bookkeeping, unsuitable
from clusterctl.features.choice.totals import check_totals
from clusterctl.features.described.columns import WholeColumns
from clusterctl.features.survey import Request, survey_table
from clusterctl.files.read.as_pandas import spellings
from clusterctl.files.read.tables import Table
from clusterctl.settings.features import Choosing
from clusterctl.settings.profile import Presenting

ROW_BYTES = 64
CELL_BYTES = 24
LONGEST_LIST = 8  # whose numbers are described one by one; a longer one is an embedding


@dataclass(frozen=True)
class Described:
    """A table's columns by kind, and an account of the rest."""

    rows: int
    variables: Variables
    carried: dict[str, Categories]
    left_out: dict[str, str]  # the reason for each column that is not described
    warnings: tuple[str, ...]
    cells: Callable[[Sequence[str], Ints], list[dict[str, str]]]  # some columns of some rows


def read_described(
    table: Table,
    choosing: Choosing,
    presenting: Presenting,
    carried: Sequence[str],
    *,
    rules: bool,
    progress: Progress,
) -> Described:
    """The chosen columns of a table, and the `carried` ones as categories."""
    named = table.find.select(choosing.columns, "--columns")
    outcomes = table.find.select(presenting.outcome, "--outcome")
    amounts = [table.find.one(presenting.value, "for --value")] if presenting.value else []
    left_out = {} if named else bookkeeping(table)
    left_out |= dict.fromkeys(table.find.select(choosing.exclude, "--exclude"), "excluded")
    apart = {*carried, *outcomes}
    names = [name for name in named or table.names if name not in left_out and name not in apart]
    na = {name: table.na(name) for name in (*names, *outcomes, *amounts)}
    survey = survey_table(table, Request(na, carried, every_column=True), progress)
    if not survey.rows:
        raise DataError(f"{table.label} has no rows")
    holding = f"holding all {survey.rows:,} rows of {table.label}"
    table.budget.require(
        survey.rows * (ROW_BYTES + CELL_BYTES * len(na)), holding, "use fewer rows"
    )

    columns, reasons = WholeColumns(table, survey), unsuitable(table, survey, names)
    if named:
        reasons = {name: why for name, why in reasons.items() if why in (TEXT, MIXED)}
    reasons |= {name: MIXED for name in names if name not in reasons and columns.is_scale(name)}
    usable = [name for name in names if name not in reasons]
    embeddings = [name for name in usable if sum(survey.tallies[name].widths) > LONGEST_LIST]
    numeric = [name for name in usable if name not in embeddings]
    found = {name: columns.text(name) for name, why in reasons.items() if why != "constant"}
    categories = {n: c for n, c in found.items() if c and 0 < len(c.values) <= survey.rows / 2}
    texts = [name for name in found if name not in categories and columns.is_free_text(name)]
    left_out |= {n: why for n, why in reasons.items() if n not in categories and n not in texts}
    # A tally has units only if some cells had to be read as text.
    bare = [n for n, t in survey.tallies.items() if t.numbers == survey.rows and not t.units]
    numbers = zip(numeric, in_parallel(columns.numbers, numeric), strict=True)
    variables = Variables(
        {own: each for name, values in numbers for own, each in _flattened(name, values)},
        categories,
        spellings(table, numeric, bare, list(categories)) if rules else {},
        {name: partial(columns.texts, name) for name in texts},
        {name: partial(columns.vectors, name) for name in embeddings},
        {name: columns.outcome(name) for name in outcomes},
        columns.amount(amounts[0], "--value") if amounts else None,
    )
    checked = [*numeric, *embeddings]
    warnings = check_codes(survey, checked, named=bool(named))
    warnings += check_totals(survey, checked, named=bool(named))
    return Described(
        survey.rows,
        variables,
        {name: survey.categories(name) for name in carried},
        {name: left_out[name] for name in table.names if name in left_out and name not in apart},
        tuple(warnings),
        columns.cells,
    )


def _flattened(name: str, values: Floats) -> list[tuple[str, Floats]]:
    if values.ndim == 1:
        return [(name, values)]
    return [(f"{name}[{at}]", column) for at, column in enumerate(values.T)]
