"""Whole columns of a surveyed table, as numbers, categories or text."""

import re
from collections.abc import Sequence
from functools import partial
from operator import attrgetter

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.variables import TextColumn
from clusterctl.core.profile.words import UNSPACED, words_of
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.categories import Categories, merged
from clusterctl.features.survey import MAX_LEVELS, Piece, Survey
from clusterctl.files.read.notation import MISSING
from clusterctl.files.read.numbers import check_units, require_numbers
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text

MOST_STEPS = 20  # of a rating scale


class WholeColumns:
    """The survey must have kept the categories of every column that has few values."""

    def __init__(self, table: Table, survey: Survey) -> None:
        self.table, self.survey = table, survey
        self.starts = np.cumsum([0, *survey.each(attrgetter("count"))])

    def numbers(self, name: str) -> Floats:
        """n numbers, or n × width for lists. A cell that is neither number nor gap is an error."""
        self._check(name)
        return np.concatenate(self.survey.each(partial(self._numbers_of, name)))

    def vectors(self, name: str, rows: Ints) -> Floats:
        """m × width: the lists of the rows at these positions."""
        self._check(name)
        found = np.empty((len(rows), *self.survey.tallies[name].widths))
        start = 0
        for shard in self.survey.shards.fetch(lambda shard: shard):
            for piece in shard.pieces:
                here = (start <= rows) & (rows < start + piece.count)
                found[here] = self._numbers_of(name, piece)[rows[here] - start]
                start += piece.count
        return found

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
        return merged(found, np.ones(self.survey.rows, bool)) if len(found) == len(parts) else None

    def text(self, name: str, gaps: frozenset[str] = frozenset()) -> TextColumn | None:
        """The same if they are few, without those that --na or `gaps` call missing."""
        if not (found := self.categories(name)) or len(found.names) > MAX_LEVELS:
            return None
        missing = gaps | set(self.table.na(name))
        kept = np.array([value not in missing for value in found.names], bool)
        codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[found.codes]
        return TextColumn(name, codes, [value for value in found.names if value not in missing])

    def outcome(self, name: str) -> Floats | TextColumn:
        """Numbers if that is what the cells are, and otherwise categories."""
        tally = self.survey.tallies[name]
        if tally.strays > tally.numbers or self.is_scale(name):
            if found := self.text(name, MISSING - {"None", "none", "NONE"}):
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

        def cells_in(job: tuple[Part, int, int]) -> dict[int, dict[str, str]]:
            part, start, stop = job
            if not len(here := rows[(start <= rows) & (rows < stop)]):
                return {}
            columns = part.only(here - start).read(names).columns
            texts = {name: as_text(columns[name]).to_pylist() for name in names}
            return {row: {n: texts[n][at] or "" for n in names} for at, row in enumerate(here)}

        jobs = zip(self.table.parts(self.table.names), self.starts, self.starts[1:], strict=False)
        found = {row: own for part in in_parallel(cells_in, jobs) for row, own in part.items()}
        return [found[row] for row in rows]

    def _numbers_of(self, name: str, piece: Piece) -> Floats:
        shape = piece.count, *self.survey.tallies[name].widths
        return piece.numbers.get(name, np.broadcast_to(np.nan, shape))

    def _check(self, name: str) -> None:
        tally = self.survey.tallies[name]
        for part in self.table.parts([name]) if tally.strays else ():
            require_numbers(part.read([name]), name, self.table.na(name))
        check_units(name, tally.units)
        if len(tally.widths) > 1:
            raise DataError(f"column {name!r} has lists of different lengths: leave it out with -x")
