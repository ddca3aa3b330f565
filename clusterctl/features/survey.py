"""One pass over a table: each column's numbers, and a tally of what else it holds."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import attrgetter
from typing import TypeVar

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import add
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.features.categories import GAPS, Categories, categorise, categorise_few, merged
from clusterctl.features.tally import Tally, text_tallies
from clusterctl.files import arrow
from clusterctl.files.read.numbers import read_floats, read_numbers
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.read.times import read_times
from clusterctl.files.store.shards import Shards
from clusterctl.files.store.spill import SpillList
from clusterctl.settings.reading import DateOrder

T = TypeVar("T")

MAX_LEVELS = 1000  # beyond which a text column is free text, not categories


@dataclass(frozen=True)
class Piece:
    """What is kept of one part."""

    count: int
    numbers: dict[str, Floats]  # of the columns that have any
    categories: dict[str, Categories]

    @property
    def nbytes(self) -> int:
        """The memory that its arrays take."""
        codes = [each.codes for each in self.categories.values()]
        return sum(array.nbytes for array in (*self.numbers.values(), *codes))

    def column(self, name: str) -> Floats:
        """A column's numbers, NaN for every other cell."""
        return self.numbers[name] if name in self.numbers else np.full(self.count, np.nan)

    def levels(self, name: str) -> Categories:
        """A column's categories. Where it had no text, those are its numbers."""
        return self.categories.get(name) or Categories.of_numbers(self.column(name))


@dataclass
class Surveyed:
    """One shard's numbers, and a tally for each column."""

    table: Table
    pieces: SpillList[Piece]
    tallies: dict[str, Tally]
    rows: int = 0

    def __sizeof__(self) -> int:  # which is how Dask weighs what a worker holds
        return self.pieces.held


@dataclass(frozen=True)
class Survey:
    """A table's numbers, wherever they are, and a tally for each column."""

    rows: int
    tallies: dict[str, Tally]
    shards: Shards[Surveyed]

    def each(self, function: Callable[[Piece], T]) -> list[T]:
        """The function's value on every piece, in order."""
        values = self.shards.fetch(lambda shard: list(shard.pieces.each(function)))
        return [value for own in values for value in own]

    def total(self, summarise: Callable[[Piece], T]) -> T:
        """The sum of every piece's summary."""
        sums: list[T] = self.shards.fetch(lambda own: reduce(add, own.pieces.each(summarise)))
        return reduce(add, sums)

    def categories(self, name: str) -> Categories:
        """A carried column's categories."""
        return merged(self.each(lambda piece: piece.categories[name]))


@dataclass(frozen=True)
class Request:
    """The columns that a survey reads, and what it keeps."""

    tallied: Mapping[str, tuple[str, ...]]  # with their codes for missing; their numbers are kept
    carried: Collection[str] = ()  # their categories are kept, however many
    words: Collection[str] = ()  # tallied columns whose categories are kept where they have text
    verbatim: Collection[str] = ()  # those of them in which digits are text too
    dates: Mapping[str, DateOrder | None] = field(default_factory=dict)  # tallied, as seconds
    every_column: bool = False  # whether to keep the categories of all that have no fractions


def survey_table(table: Table, request: Request, progress: Progress = silent) -> Survey:
    """Read the columns of a request, in one pass."""
    progress("reading", 0, None)
    shards = table.shards.map(partial(_survey, request, table.shards.reporting(progress)))
    rows, tallies = zip(*shards.fetch(attrgetter("rows", "tallies")), strict=True)
    return Survey(sum(rows), reduce(_added, tallies), shards)


def _survey(request: Request, progress: Progress, table: Table) -> Surveyed:
    wanted = dict.fromkeys([*request.tallied, *request.carried])
    names = list(table.names if request.every_column else wanted)
    pieces: SpillList[Piece] = SpillList(table.budget.row_allowance())
    shard = Surveyed(table, pieces, dict.fromkeys(request.tallied, Tally()))
    for piece, tallies in in_parallel(partial(_look, table, names, request), table.parts(names)):
        shard.rows += piece.count
        shard.tallies = _added(shard.tallies, tallies)
        shard.pieces.append(piece, piece.nbytes)
        progress("reading", shard.rows, None)
    return shard


def _added(tallies: dict[str, Tally], more: dict[str, Tally]) -> dict[str, Tally]:
    return {name: tally + more[name] for name, tally in tallies.items()}


def _look(
    table: Table, names: list[str], request: Request, part: Part
) -> tuple[Piece, dict[str, Tally]]:
    na = request.tallied
    cells = part.read(names, na.keys() - {*request.carried, *request.verbatim, *request.dates})
    plain = {name: codes for name, codes in na.items() if name not in request.dates}
    floats, values = read_floats(cells, plain)
    tallies = dict(zip(floats, Tally.of_each(values), strict=True))
    piece = Piece(cells.count, dict(zip(floats, values.T, strict=True)), {})
    tallies |= text_tallies(cells, plain)
    for name, column in cells.columns.items():
        if name in na and name not in tallies:
            if name in plain:
                numbers = read_numbers(cells, name, na[name])
            else:
                numbers = read_times(cells, name, na[name], request.dates[name])
            tallies[name] = Tally.of(column, numbers)
            if tallies[name].low <= tallies[name].high:
                piece.numbers[name] = numbers.values
        tally, found = tallies.get(name) or Tally(), None
        if name in request.carried:
            found = categorise(column, table.na(name))
        elif name in request.verbatim or (
            name in request.words and (tally.strays or not tally.numbers)
        ):
            found = categorise_few(column, (*GAPS, *na[name]), MAX_LEVELS)
            tallies[name] = replace(tally, varied=found is None)
        elif request.every_column and tally.whole and not (tally.widths or arrow.is_list(column)):
            found = categorise_few(column, (), MAX_LEVELS)
        if found:
            piece.categories[name] = found
    return piece, tallies
