"""One pass over a table: each column's numbers, and a tally of what else it holds."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.blocks import add
from clusterctl.core.progress import Progress
from clusterctl.core.threads import in_parallel
from clusterctl.features.categories import GAPS, Categories, categorise
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.notation import ZERO_PADDED, holds_lists, is_number
from clusterctl.files.read.numbers import Numbers, from_text, read_floats, read_numbers
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.tables import Table
from clusterctl.files.read.times import read_times
from clusterctl.files.store.shards import Shards
from clusterctl.files.store.spill import SpillList
from clusterctl.files.text import as_text
from clusterctl.settings.reading import DateOrder

T = TypeVar("T")

FEW = 3  # spellings of stray text
SAMPLED = 64  # cells of a long column that can show it to be text
GOLDEN = 0.618034
MAX_LEVELS = 1000  # beyond which a text column is free text, not categories


@dataclass(frozen=True)
class Tally:
    """What a column holds. Tallies of parts add."""

    numbers: int = 0
    strays: int = 0
    near_misses: int = 0
    low: float = np.inf
    high: float = -np.inf
    sum: float = 0.0
    whole: bool = True
    zero_padded: bool = False
    widths: frozenset[int] = frozenset()  # of its lists
    units: frozenset[str] = frozenset()
    examples: tuple[str, ...] = ()  # of its strays: more than FEW only if there are more
    varied: bool = False  # whether some part had too many different cells to keep as categories

    @classmethod
    def of_each(cls, values: Floats) -> list["Tally"]:
        """The tallies of the columns of m × d numbers and gaps."""
        gaps = np.isnan(values)
        gappy = gaps.any()
        counts = len(values) - (gaps.sum(axis=0) if gappy else np.zeros(values.shape[1], int))
        sums = (np.where(gaps, 0.0, values) if gappy else values).sum(axis=0)
        low = np.fmin.reduce(values, axis=0, initial=np.inf)
        high = np.fmax.reduce(values, axis=0, initial=-np.inf)
        whole = np.floor(low) == low
        whole[whole] = _whole(values[:, whole])
        figures = zip(*(each.tolist() for each in (counts, low, high, sums, whole)), strict=True)
        return [cls(count, 0, 0, *rest) for count, *rest in figures]

    @classmethod
    def of(cls, column: Array, numbers: Numbers) -> "Tally":
        """The tally of one part's cells, of any kind."""
        values, strays = numbers.values, numbers.strays
        (tally,) = cls.of_each(values.reshape(-1, 1))
        examples = as_text(arrow.take(column, strays[:50])).to_pylist() if len(strays) else []
        return replace(
            tally,
            numbers=len(values) - int(np.count_nonzero(_gaps(values))),
            strays=len(strays),
            near_misses=numbers.near_misses,
            zero_padded=tally.whole and arrow.is_text(column) and _zero_padded(column),
            widths=frozenset(values.shape[1:]),
            units=numbers.units,
            examples=_few(examples),
        )

    @property
    def is_text(self) -> bool:
        """Whether most of its cells are no sort of number."""
        return self.strays - self.near_misses > self.numbers + self.near_misses

    @property
    def is_rounded(self) -> bool:
        """Whether a float cannot hold its whole numbers, to a millionth of their range."""
        size = max(abs(self.low), abs(self.high))
        return 2**53 < size < np.inf and self.high - self.low < 1e6 * math.ulp(size)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.numbers + other.numbers,
            self.strays + other.strays,
            self.near_misses + other.near_misses,
            min(self.low, other.low),
            max(self.high, other.high),
            self.sum + other.sum,
            self.whole and other.whole,
            self.zero_padded or other.zero_padded,
            self.widths | other.widths,
            self.units | other.units,
            _few(self.examples + other.examples),
            self.varied or other.varied,
        )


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

    def gaps(self, name: str) -> Bools:
        """Which rows lack a column, or any number of its list."""
        return _gaps(self.column(name))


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


@dataclass(frozen=True)
class Request:
    """The columns that a survey reads, each with its codes for missing, and what it keeps."""

    tallied: Mapping[str, tuple[str, ...]]  # their numbers are kept
    carried: Mapping[str, tuple[str, ...]]  # their categories are kept, however many
    words: Collection[str] = ()  # tallied columns whose categories are kept where they have text
    verbatim: Collection[str] = ()  # those of them in which digits are text too
    dates: Mapping[str, DateOrder | None] = field(default_factory=dict)  # tallied, as seconds
    whole: bool = False  # whether to keep the categories of every column that has no fractions


def survey_table(
    table: Table,
    na: Mapping[str, tuple[str, ...]],
    carried: Sequence[str],
    *,
    progress: Progress,
    text: bool = False,
    **more: Any,
) -> Survey:
    """Read the columns in `na` as numbers, and the `carried` ones as categories.

    With `text`, so are all the columns that have few distinct values. `more` is as in `Request`.
    """
    names = list(table.names if text else dict.fromkeys([*na, *carried]))
    request = Request(na, {name: table.na(name) for name in carried}, whole=text, **more)
    progress("reading", 0, None)
    look = partial(_look, names, request)
    shards = table.shards.map(partial(_survey, names, na, look, table.shards.reporting(progress)))
    rows, tallies = zip(*shards.fetch(attrgetter("rows", "tallies")), strict=True)
    return Survey(sum(rows), reduce(_added, tallies), shards)


def _survey(
    names: list[str],
    numeric: Iterable[str],
    look: Callable[[Part], tuple[Piece, dict[str, Tally]]],
    progress: Progress,
    table: Table,
) -> Surveyed:
    shard = Surveyed(
        table, SpillList(table.budget.row_allowance()), dict.fromkeys(numeric, Tally())
    )
    for piece, tallies in in_parallel(look, table.parts(names)):
        shard.rows += piece.count
        shard.tallies = _added(shard.tallies, tallies)
        shard.pieces.append(piece, piece.nbytes)
        progress("reading", shard.rows, None)
    return shard


def _added(tallies: dict[str, Tally], more: dict[str, Tally]) -> dict[str, Tally]:
    return {name: tally + more[name] for name, tally in tallies.items()}


def _look(names: list[str], request: Request, part: Part) -> tuple[Piece, dict[str, Tally]]:
    na = request.tallied
    cells = part.read(names, na.keys() - {*request.carried, *request.verbatim, *request.dates})
    plain = {name: codes for name, codes in na.items() if name not in request.dates}
    floats, values = read_floats(cells, plain)
    tallies = dict(zip(floats, Tally.of_each(values), strict=True))
    piece = Piece(cells.count, dict(zip(floats, values.T, strict=True)), {})
    tallies |= _text_tallies(cells, plain) if cells.count > 8 * SAMPLED else {}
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
            found = categorise(column, request.carried[name], None)
        elif name in request.verbatim or (
            name in request.words and (tally.strays or not tally.numbers)
        ):
            found = categorise(column, (*GAPS, *na[name]), MAX_LEVELS)
            tallies[name] = replace(tally, varied=found is None)
        elif request.whole and tally.whole and not (tally.widths or arrow.is_list(column)):
            found = categorise(column, (), MAX_LEVELS)
        if found:
            piece.categories[name] = found
    return piece, tallies


def _text_tallies(cells: Cells, na: dict[str, tuple[str, ...]]) -> dict[str, Tally]:
    """Estimated tallies of the columns in which scattered cells show much text and no number.

    One stray rules a column out as a feature. How many there are only decides what is said of it.
    """
    columns = {name: cells.columns[name] for name in na}
    names = [
        name
        for name, column in columns.items()
        if arrow.holds_text(column) and not holds_lists(column)
    ]
    if not names:
        return {}
    rows = (np.arange(SAMPLED) * GOLDEN % 1 * cells.count).astype(np.int64)  # with no period
    sample = pa.concat_arrays([as_text(arrow.take(columns[name], rows)) for name in names])
    numbers = from_text(sample, None, [code for name in names for code in na[name]])
    blank = np.isnan(numbers.values).reshape(-1, SAMPLED).all(axis=1)
    tallies, texts = {}, sample.to_pylist()
    for at in np.flatnonzero(blank).tolist():
        strays = [texts[cell] for cell in numbers.strays[numbers.strays // SAMPLED == at].tolist()]
        if 4 * len(strays) >= SAMPLED and not any(map(is_number, _few(strays))):
            count = cells.count * len(strays) // SAMPLED
            tallies[names[at]] = Tally(strays=count, examples=_few(strays))
    return tallies


def _gaps(values: Floats) -> Bools:
    gaps = np.isnan(values)
    return gaps if gaps.ndim == 1 else np.asarray(gaps.any(axis=1))


def _whole(values: Floats) -> Bools:
    with np.errstate(invalid="ignore"):  # Parquet can hold signalling NaNs
        return ~np.asarray((np.floor(values) < values).any(axis=0))


def _zero_padded(cells: Array) -> bool:
    return bool(arrow.matches(as_text(cells[:2000]), ZERO_PADDED).any())


def _few(examples: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(examples))[: FEW + 1]
