"""The kind of each column, as the options declare it or its cells show it, and so its encoder."""

from collections.abc import Sequence

from clusterctl.errors import DataError, UsageError
from clusterctl.features.categories import level_key
from clusterctl.features.choice.levels import Levels, is_two_valued
from clusterctl.features.encoders import Category, Date, Embedding, Encoder, Number, Ordinal
from clusterctl.features.survey import MAX_LEVELS, Survey
from clusterctl.files.read.tables import Table
from clusterctl.files.read.times import date_order, is_time
from clusterctl.settings.features import Choosing
from clusterctl.text import quoted


class Kinds:
    """Gives columns their encoders. With `latent`, categories are codes, as mixtures take them."""

    def __init__(self, table: Table, options: Choosing, *, latent: bool) -> None:
        self.table, self.latent, self.named = table, latent, bool(options.columns)
        modes = {word for word in options.categorical if not table.find.get(word)}
        self.auto, self.none = "auto" in modes, "none" in modes
        lists = [each for each in options.categorical if each not in modes & {"auto", "none"}]
        self.categorical = table.find.select(lists, "--categorical")
        self.ordinal = {
            name: levels
            for columns, levels in map(_ordered_words, options.ordinal)
            for name in table.find.select([columns], "--ordinal")
        }
        self.dates: dict[str, Date] = {}

    @property
    def declared(self) -> list[str]:
        """The columns that the options call categories, ordered or not."""
        return list(dict.fromkeys([*self.categorical, *self.ordinal]))

    def find_dates(self, survey: Survey, names: Sequence[str]) -> bool:
        """Note which of the columns hold dates, and say whether any do."""
        for name in set(names).difference(self.declared):
            tally = survey.tallies[name]
            if tally.strays > tally.numbers and is_time(tally.examples[0]):
                order = date_order(self.table, name)
                self.dates[name] = Date(column=name, na=self.table.na(name), order=order)
        return bool(self.dates)

    def takes(self, survey: Survey, name: str) -> bool:
        """Whether a column is asked for as a category, whatever else might rule it out."""
        if name in self.declared:
            return True
        if not (self.auto and survey.tallies[name].strays > survey.tallies[name].near_misses):
            return False
        levels = Levels.of(survey, name)
        return levels is not None and levels.are_few

    def encoder(self, survey: Survey, name: str, *, log: bool) -> Encoder:
        """The encoder of a column that is to be a feature."""
        tally, na = survey.tallies[name], self.table.na(name)
        if tally.widths:
            return Embedding(column=name, na=na, log=log, length=max(tally.widths))
        if name in self.dates:
            encoder: Encoder = self.dates[name]
        elif name in self.ordinal:
            encoder = self._ordinal(survey, name)
        elif self.takes(survey, name) or (self.named and tally.is_text):
            encoder = self._category(survey, name)
        elif self.latent and not (log or self.none) and is_two_valued(survey, name):
            encoder = self._category(survey, name).changed(numbers=True)
        else:
            return Number(column=name, na=na, log=log)
        if log:
            raise DataError(f"--log names {name!r}, which does not hold numbers")
        return encoder

    def _levels(self, survey: Survey, name: str) -> Levels:
        levels = Levels.of(survey, name)
        if levels is None or 2 * sum(levels.counts[: levels.common]) < sum(levels.counts):
            count = f"{len(levels.names):,}" if levels else f"over {MAX_LEVELS:,}"
            raise DataError(
                f"column {name!r} has {count} different values, which is too many for a category: "
                "group them, or leave the column out"
            )
        if not levels.names:
            raise DataError(f"column {name!r} of {self.table.label} is empty")
        return levels

    def _category(self, survey: Survey, name: str) -> Category:
        levels = self._levels(survey, name)
        return Category(
            column=name,
            na=self.table.na(name),
            levels=levels.names[: levels.common],
            pooled=levels.names[levels.common :],
            one_hot=not self.latent,
        )

    def _ordinal(self, survey: Survey, name: str) -> Ordinal:
        words = self.ordinal[name]
        known = set(map(level_key, words))
        if others := [n for n in self._levels(survey, name).names if level_key(n) not in known]:
            raise DataError(
                f"column {name!r} also has {quoted(others)}: "
                "add that to --ordinal, or call it missing with --na"
            )
        return Ordinal(column=name, na=self.table.na(name), levels=words)


def _ordered_words(text: str) -> tuple[str, tuple[str, ...]]:
    """`size=S,M,L` as its columns and its words. A word such as `<=50K` may have a sign in it."""
    columns, _, listed = text.partition("=")
    words = tuple(word.strip() for word in listed.split(","))
    if not (columns and all(words) and 1 < len(words) == len(set(map(level_key, words)))):
        raise UsageError(f"--ordinal {text}: expected different words, as in size=low,mid,high")
    return columns, words
