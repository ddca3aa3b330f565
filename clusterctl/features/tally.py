"""What a column holds, counted part by part: numbers, text, lists and their range."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Bools, Floats
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.notation import ZERO_PADDED, holds_lists, is_number
from clusterctl.files.read.numbers import Numbers, from_text
from clusterctl.files.read.parts import Cells
from clusterctl.files.text import as_text

FEW = 3  # spellings of stray text
SAMPLED = 64  # cells of a long column that can show it to be text
GOLDEN = 0.618034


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
    repeats: bool = False  # whether any of a few strays that were looked at are alike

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
            numbers=len(values) - int(np.count_nonzero(lacking(values))),
            strays=len(strays),
            near_misses=numbers.near_misses,
            zero_padded=tally.whole and arrow.is_text(column) and _zero_padded(column),
            widths=frozenset(values.shape[1:]),
            units=numbers.units,
            examples=_few(examples),
            repeats=len(set(examples)) < len(examples),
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
            self.repeats or other.repeats,
        )


def text_tallies(cells: Cells, na: dict[str, tuple[str, ...]]) -> dict[str, Tally]:
    """Estimated tallies of the columns in which scattered cells show much text and no number.

    One stray rules a column out as a feature. How many there are only decides what is said of it.
    """
    if cells.count <= 8 * SAMPLED:
        return {}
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
            repeats = len(set(strays)) < len(strays)
            tallies[names[at]] = Tally(strays=count, examples=_few(strays), repeats=repeats)
    return tallies


def lacking(values: Floats) -> Bools:
    """Which rows lack a number, or any number of their list."""
    gaps = np.isnan(values)
    return gaps if gaps.ndim == 1 else np.asarray(gaps.any(axis=1))


def _whole(values: Floats) -> Bools:
    with np.errstate(invalid="ignore"):  # Parquet can hold signalling NaNs
        return ~np.asarray((np.floor(values) < values).any(axis=0))


def _zero_padded(cells: Array) -> bool:
    return bool(arrow.matches(as_text(cells[:2000]), ZERO_PADDED).any())


def _few(examples: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(examples))[: FEW + 1]
