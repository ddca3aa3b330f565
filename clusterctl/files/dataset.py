"""From a table to blocks: survey the columns, choose the features, keep the usable rows."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.blocks import Block, Blocks, MemoryBlocks, block_rows
from clusterctl.core.columns import describe
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.categories import Categories, merged
from clusterctl.files.features import Features
from clusterctl.files.names import listed
from clusterctl.files.numbers import cell_error, check_units, require_numbers
from clusterctl.files.parts import Part
from clusterctl.files.plan import Needs, NoFeaturesError, Plan
from clusterctl.files.survey import MAX_LEVELS, Piece, Survey, survey_table
from clusterctl.files.tables import Table
from clusterctl.files.text import as_text
from clusterctl.settings.tables import Choosing

__all__ = [
    "Categories",
    "Dataset",
    "Needs",
    "NoFeaturesError",
    "read_dataset",
    "read_labels",
    "rows_as_text",
]


@dataclass(frozen=True)
class Dataset:
    """A table's usable rows, and an account of the rest."""

    features: Features
    blocks: Blocks
    rows: int  # in the table, usable or not
    skipped: Ints  # the positions of the rows that are not in `blocks`
    left_out: dict[str, str]  # the reason for each column that is not a feature
    missing_share: Floats  # of each feature, before skipping or filling
    carried: dict[str, Categories]  # of the usable rows, by the name that was asked for
    text: dict[str, Categories]  # with Needs.text: the other columns that have few values
    warnings: tuple[str, ...]
    part_rows: tuple[int, ...]  # the rows in each of the table's parts

    @property
    def has_embedding(self) -> bool:
        """Whether any column is a list of numbers."""
        return bool(self.features.embeddings)


def read_dataset(
    table: Table,
    choosing: Choosing,
    needs: Needs = Needs(),  # noqa: B008
    *,
    weights: str | None = None,
    features: Features | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Read a table for a fit, in one pass. `features`, from a saved model, replaces the choice."""
    plan = Plan(table, choosing, needs, weights, features)
    carried = list(plan.carried.values())
    survey = survey_table(table, plan.numeric, carried, text=needs.text, progress=progress)
    if not survey.rows:
        raise DataError(f"{table.label} has no rows")
    own = plan.features(survey)
    _check_cells(table, survey, own)
    if plan.weights:
        _check_weights(table, survey, plan.weights)
    warnings = (*table.warnings, *plan.warnings(survey, own))
    part_rows = tuple(piece.count for piece in survey.pieces)
    categories = [piece.categories for piece in survey.pieces]
    blocks, kept, gaps = _usable_rows(table, survey, own, plan.weights)
    if features is None and choosing.missing == "mean":
        own = replace(own, missing="mean", fill=tuple(describe(blocks).mean.tolist()))
        blocks = blocks.mapped(partial(_filled, own))
    found = {
        name: merged([each[name] for each in categories], kept)
        for name in table.names
        if (name not in own.columns and all(name in each for each in categories)) or name in carried
    }
    return Dataset(
        replace(features, missing=own.missing) if features else own,
        blocks,
        survey.rows,
        np.flatnonzero(~kept),
        {name: plan.left_out[name] for name in table.names if name in plan.left_out},
        gaps / survey.rows,
        {asked: found[name] for asked, name in plan.carried.items()},
        {n: c for n, c in found.items() if n not in carried and len(c.names) <= MAX_LEVELS},
        warnings,
        part_rows,
    )


def read_labels(table: Table, names: Sequence[str]) -> list[Categories]:
    """Columns as the categories of every row, for a table that need have no features."""
    own = [table.find.one(name, "") for name in names]
    survey = survey_table(table, {}, own, text=False, progress=silent)
    every = np.ones(survey.rows, bool)
    return [merged([piece.categories[name] for piece in survey.pieces], every) for name in own]


def rows_as_text(table: Table, dataset: Dataset, positions: Iterable[int]) -> list[dict[str, str]]:
    """Every cell of the usable rows at these positions. No other row is parsed."""
    rows = np.delete(np.arange(dataset.rows), dataset.skipped)[list(positions)]
    starts = np.cumsum([0, *dataset.part_rows])

    def cells_in(job: tuple[Part, int, int]) -> dict[int, dict[str, str]]:
        part, start, stop = job
        if not len(here := rows[(start <= rows) & (rows < stop)]):
            return {}
        columns = part.only(here - start).read(table.names).columns
        texts = {name: as_text(column).to_pylist() for name, column in columns.items()}
        return {row: {n: texts[n][at] or "" for n in texts} for at, row in enumerate(here.tolist())}

    jobs = zip(table.parts(table.names), starts, starts[1:], strict=False)
    found = ChainMap(*in_parallel(cells_in, jobs))
    return [found[row] for row in rows.tolist()]


def _check_cells(table: Table, survey: Survey, features: Features) -> None:
    for name in features.columns:
        tally, width = survey.tallies[name], features.embeddings.get(name)
        if (
            tally.strays
            or (tally.low <= tally.high and tally.widths != ({width} if width else set()))
            or (name in features.log and tally.low <= -1)
            or (features.missing == "error" and tally.numbers < survey.rows)
        ):
            _locate(table, features.columns, features.read)
        check_units(name, tally.units)


def _check_weights(table: Table, survey: Survey, name: str) -> None:
    def check(part: Part) -> None:
        cells = part.read([name])
        values = require_numbers(cells, name, table.na(name))
        if len(wrong := np.nonzero(~(values >= 0) | (values.ndim > 1))[0]):
            raise cell_error(cells, name, int(wrong[0]), "is not a weight: a number, 0 or more")

    tally = survey.tallies[name]
    if tally.numbers < survey.rows or tally.low < 0 or tally.widths:
        _locate(table, [name], check)


def _locate(table: Table, names: Sequence[str], check: Callable[[Part], object]) -> None:
    """Read again, strictly, to name the cell behind a fault that the survey only counted."""
    for _ in in_parallel(check, table.parts(names)):
        pass
    raise DataError(f"{table.label} changed while it was being read")


def _usable_rows(
    table: Table, survey: Survey, features: Features, weights: str | None
) -> tuple[Blocks, Bools, Floats]:
    """The blocks, which rows are in them, and each feature's gaps. It uses up the survey."""
    kept, gaps = [], np.zeros(features.width)

    def convert(piece: Piece) -> tuple[Block, Bools, Floats]:
        numbers = features.assemble([piece.column(name) for name in features.columns])
        rows, usable, missing = features.usable(numbers)
        counts = piece.column(weights)[usable] if weights else np.ones(len(rows))
        return Block(rows, counts), usable, missing

    def runs() -> Iterator[Block]:
        pieces = (survey.pieces.pop(0) for _ in range(len(survey.pieces)))
        for run, usable, missing in in_parallel(convert, pieces):
            kept.append(usable)
            gaps[:] += missing
            yield run
            arrow.release()

    blocks = list(_evenly(runs(), features.width))
    if not blocks:
        raise DataError(f"no row of {table.label} has values in {listed(features.columns)}")
    if not any(block.weights.any() for block in blocks):
        raise DataError(f"every weight in column {weights!r} is zero")
    return MemoryBlocks(blocks), np.concatenate(kept), gaps


def _evenly(runs: Iterable[Block], width: int) -> Iterator[Block]:
    """The rows in blocks of one size, so that no sum depends on how the file was stored."""
    size, start, filled = block_rows(width), 0, 0
    rows, weights = np.empty((size, width), order="F"), np.empty(size)
    for run in runs:
        used = 0
        while count := min(size - filled, len(run.rows) - used):
            rows[filled : filled + count] = run.rows[used : used + count]
            weights[filled : filled + count] = run.weights[used : used + count]
            used, filled = used + count, filled + count
            if filled == size:
                yield Block(rows, weights, start)
                rows, weights = np.empty_like(rows), np.empty_like(weights)
                start, filled = start + size, 0
    if filled:
        yield Block(np.array(rows[:filled], order="F"), weights[:filled].copy(), start)


def _filled(features: Features, rows: Floats) -> Floats:
    return features.usable(rows)[0]
