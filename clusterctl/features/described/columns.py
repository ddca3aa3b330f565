"""Whole columns of a surveyed table, as numbers, categories or text."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.variables import TextColumn
from clusterctl.core.profile.words import UNSPACED, words_of
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.categories import GAPS, Categories, merged
from clusterctl.features.survey import MAX_LEVELS, Piece, Survey, Surveyed
from clusterctl.files.read.numbers import check_units, require_numbers
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text

T = TypeVar("T")

MOST_STEPS = 20  # of a rating scale


class WholeColumns:
    """The survey must have kept the categories of every column that has few values."""

    def __init__(self, table: Table, survey: Survey) -> None:
        self.table, self.survey = table, survey
        self.counts = survey.shards.fetch(_counts)  # of the rows in each part of each shard

    def numbers(self, name: str) -> Floats:
        """n numbers, or n × width for lists. A cell that is neither number nor gap is an error."""
        self._check(name)
        return np.concatenate(self.survey.each(partial(_numbers, name, self._shape(name))))

    def vectors(self, name: str, rows: Ints) -> Floats:
        """m × width: the lists of the rows at these positions."""
        self._check(name)
        return np.array(self._at(rows, partial(_vectors, name, self._shape(name))))

    def amount(self, name: str, flag: str) -> Floats:
        """n numbers, for an option that needs them."""
        tally = self.survey.tallies[name]
        if tally.widths or tally.numbers <= tally.strays:
            raise DataError(f"{flag} cannot use column {name!r}: its cells are not numbers")
        return self.numbers(name)

    def categories(self, name: str) -> Categories | None:
        """A column's categories, unless some part has too many."""
        parts = self.survey.each(lambda piece: piece.categories.get(name))
        found = [part for part in parts if part]
        return merged(found) if len(found) == len(parts) else None

    def text(self, name: str, gaps: Sequence[str] = ()) -> TextColumn | None:
        """The same if they are few, without those that --na or `gaps` call missing."""
        if not (found := self.categories(name)) or len(found.names) > MAX_LEVELS:
            return None
        missing = {*gaps, *self.table.na(name)}
        kept = np.array([value not in missing for value in found.names], bool)
        codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[found.codes]
        return TextColumn(name, codes, [value for value in found.names if value not in missing])

    def outcome(self, name: str) -> Floats | TextColumn:
        """Numbers if that is what the cells are, and otherwise categories."""
        tally = self.survey.tallies[name]
        if tally.strays > tally.numbers or self.is_scale(name):
            if found := self.text(name, GAPS):
                return found
            raise DataError(f"--outcome {name!r} has over {MAX_LEVELS:,} different texts")
        return self.amount(name, "--outcome")

    def is_scale(self, name: str) -> bool:
        """Whether a few numbers and words are the steps of a scale, as in 1, 2, 3, `4 or more`."""
        found = self.survey.tallies[name].strays and self.categories(name)
        return bool(found and len(found.names) <= min(MOST_STEPS, self.survey.rows / 2))

    def is_free_text(self, name: str) -> bool:
        """Whether some of the first cells that are not numbers have several words."""
        cells = self.survey.tallies[name].examples
        return any(len(words_of(cell)) > 1 and re.search(f"[ {UNSPACED}]", cell) for cell in cells)

    def texts(self, name: str, rows: Ints) -> list[str]:
        """A column's cells in the rows at these positions."""
        return [row[name] for row in self.cells([name], rows)]

    def cells(self, names: Sequence[str], rows: Ints) -> list[dict[str, str]]:
        """Some columns of the rows at these positions, as text. No other row is parsed."""
        return self._at(rows, partial(_cells, names))

    def _at(self, rows: Ints, read: Callable[[Surveyed, list[Ints]], list[T]]) -> list[T]:
        """A value for each of these rows. `read` takes a shard and the rows of each part."""
        distinct, inverse = np.unique(rows, return_inverse=True)
        wanted, start = [], 0
        for counts in self.counts:
            starts = start + np.cumsum([0, *counts])
            cuts, start = distinct.searchsorted(starts), starts[-1]
            wanted.append(
                [distinct[a:b] - at for (a, b), at in zip(pairwise(cuts), starts, strict=False)]
            )
        found = list(chain.from_iterable(self.survey.shards.fetch(read, wanted)))
        return [found[at] for at in inverse]

    def _shape(self, name: str) -> tuple[int, ...]:
        return tuple(self.survey.tallies[name].widths)

    def _check(self, name: str) -> None:
        tally = self.survey.tallies[name]
        for part in self.table.parts([name]) if tally.strays else ():
            require_numbers(part.read([name]), name, self.table.na(name))
        check_units(name, tally.units)
        if len(tally.widths) > 1:
            raise DataError(f"column {name!r} has lists of different lengths: leave it out with -x")


# These may run on workers, so they must not refer to the survey, which holds the connection.
def _counts(shard: Surveyed) -> list[int]:
    return [piece.count for piece in shard.pieces]


def _numbers(name: str, shape: tuple[int, ...], piece: Piece) -> Floats:
    return piece.numbers.get(name, np.broadcast_to(np.nan, (piece.count, *shape)))


def _vectors(
    name: str, shape: tuple[int, ...], shard: Surveyed, wanted: list[Ints]
) -> list[Floats]:
    pieces = zip(shard.pieces, wanted, strict=True)
    return [vector for piece, rows in pieces for vector in _numbers(name, shape, piece)[rows]]


def _cells(names: Sequence[str], shard: Surveyed, wanted: list[Ints]) -> list[dict[str, str]]:
    def cells_in(job: tuple[Part, Ints]) -> list[dict[str, str]]:
        part, rows = job
        columns = part.only(rows).read(names).columns
        texts = {name: as_text(columns[name]).to_pylist() for name in names}
        return [{name: texts[name][at] or "" for name in names} for at in range(len(rows))]

    jobs = zip(shard.table.parts(shard.table.names), wanted, strict=True)
    return list(chain.from_iterable(in_parallel(cells_in, (job for job in jobs if len(job[1])))))
