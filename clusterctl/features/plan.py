"""The options' say in the choice of features: before the table is read, and after."""

from dataclasses import dataclass, replace
from typing import Literal

from clusterctl.core.progress import Progress
from clusterctl.errors import DataError, UsageError
from clusterctl.features import choosing as rules
from clusterctl.features.codes import check_codes
from clusterctl.features.encoders import Category, Date, Number, Words
from clusterctl.features.features import Features, Missing
from clusterctl.features.kinds import Kinds
from clusterctl.features.survey import Survey, survey_table
from clusterctl.features.totals import check_totals
from clusterctl.files.read.tables import Table
from clusterctl.files.text import shown
from clusterctl.settings.features import Choosing
from clusterctl.text import listed, quoted

MARKS: dict[str | None, Literal[".", ","]] = {".": ".", ",": ","}


class NoFeaturesError(DataError):
    """A table with nothing to cluster."""


@dataclass(frozen=True)
class Needs:
    """What a command asks of the table."""

    gaps: bool = False  # the method can marginalise, so rows may keep their NaN
    latent: bool = False  # it models categories itself, so they are codes, after the numbers
    geographic: bool = False  # the features are latitude and longitude, in that order
    carried: tuple[str, ...] = ()  # columns to return as categories, and never to cluster
    # The peak memory of a method that holds every row: for each row, and for each of its features.
    row_bytes: int = 0
    cell_bytes: int = 0
    auto_scale: bool = True  # otherwise `--scale auto` means none


class Plan:
    """The columns in play. Wrong names are refused here, before any row is read."""

    def __init__(
        self,
        table: Table,
        options: Choosing,
        needs: Needs,
        weights: str | None,
        saved: Features | None,
    ) -> None:
        if options.missing == "marginalize" and not needs.gaps and not saved:
            raise UsageError("--missing marginalize is for mixtures: use skip or mean")
        self.table, self.options, self.needs = table, options, needs
        saved = saved.one_hot if saved and not needs.latent else saved
        if saved and saved.missing == "marginalize" and not needs.gaps:
            saved = replace(saved, missing="skip")
        self.saved = saved.matched(table) if saved else None
        self.carried = {name: table.find.one(name, "") for name in needs.carried}
        self.weights = table.find.one(weights, "for --weights") if weights else None
        self.left_out: dict[str, str] = {}
        self.kinds = Kinds(table, Choosing() if saved else options, latent=needs.latent)
        self.named = bool(options.columns or needs.geographic or saved)
        self.candidates = list(self.saved.columns) if self.saved else self._candidates()
        self.logged = [table.find.select([text], "--log") for text in options.log]

    def survey(self, progress: Progress) -> Survey:
        """Read the columns in play: again, if that shows dates, or only text to cluster."""
        survey, kinds = self._survey(progress), self.kinds
        if self.saved or not survey.rows or self.needs.geographic:
            return survey
        if not (self.named or kinds.auto or kinds.none or kinds.declared):
            reasons = rules.unsuitable(self.table, survey, self.candidates)
            kinds.auto = len(reasons) == len(self.candidates) and rules.TEXT in reasons.values()
            return self._survey(progress) if kinds.auto else survey
        return self._survey(progress) if kinds.find_dates(survey, self.candidates) else survey

    def features(self, survey: Survey) -> Features:
        """The features, now that the columns' contents are known. Means are left to fill in."""
        if self.saved:
            return self.saved
        if not self.named:
            reasons = rules.unsuitable(self.table, survey, self.candidates)
            self.left_out |= {
                n: why for n, why in reasons.items() if not self.kinds.takes(survey, n)
            }
        names = self._remaining(self.candidates)
        for name in names:
            tally = survey.tallies[name]
            if tally.low > tally.high and not tally.strays:
                raise DataError(f"column {name!r} of {self.table.label} is empty")
        missing = self._missing_rule()
        if self.options.missing == "auto" and missing == "skip":
            names = self._without_gappy(survey, names)
        for group in self.logged:
            if not set(group) & set(names):
                reason = self.left_out.get(group[0], "not chosen")
                raise DataError(f"--log names {group[0]!r}, which is not a feature ({reason})")
        logged = {name for group in self.logged for name in group}
        encoders = [self.kinds.encoder(survey, name, log=name in logged) for name in names]
        encoders.sort(key=lambda each: self.needs.latent and isinstance(each, Category))
        return Features(tuple(encoders), missing, decimal=MARKS.get(self.table.decimal))

    def warnings(self, survey: Survey, features: Features) -> list[str]:
        """What to tell the user about the columns. A likely code or total may be an error."""
        mixed = [
            f"column {name!r} is left out: it has {reason}, such as "
            f"{shown(survey.tallies[name].examples[0])}. Correct it, or confirm with -x"
            for name, reason in self.left_out.items()
            if reason in (rules.MIXED, rules.WITH_UNITS)
        ]
        rounded = [
            f"column {name!r} has more digits than can be told apart: "
            "subtract a constant from it, or leave it out with -x"
            for name in self.candidates
            if self.left_out.get(name) in (None, "constant") and survey.tallies[name].is_rounded
        ]
        named = bool(self.options.columns or self.saved)
        numbers = [each.column for each in features.encoders if isinstance(each, Number)]
        codes = check_codes(survey, numbers, named=named)
        return mixed + rounded + codes + (numbers and check_totals(survey, numbers, named=named))

    def _survey(self, progress: Progress) -> Survey:
        kinds, known = self.kinds, self.saved.encoders if self.saved else ()
        names = [*self.candidates, *([self.weights] if self.weights else [])]
        dates = [each for each in (*known, *kinds.dates.values()) if isinstance(each, Date)]
        words = [each.column for each in known if isinstance(each, Words) and not each.numeric]
        return survey_table(
            self.table,
            {name: self.table.na(name) for name in names} | (self.saved.na if self.saved else {}),
            list(self.carried.values()),
            words=self.candidates if kinds.auto or kinds.named else (),
            verbatim=set(self.candidates).intersection([*words, *kinds.declared]),
            dates={each.column: each.order for each in dates},
            progress=progress,
        )

    def _candidates(self) -> list[str]:
        table, options = self.table, self.options
        if not self.named:
            reasons = rules.bookkeeping(table).items()
            self.left_out |= {name: why for name, why in reasons if name not in self.kinds.declared}
        self.left_out |= dict.fromkeys(table.find.select(options.exclude, "--exclude"), "excluded")
        self.left_out |= dict.fromkeys(self.carried.values(), "labels")
        self.left_out |= {self.weights: "weights"} if self.weights else {}
        chosen = table.find.select(options.columns, "--columns") or table.names
        names = self._remaining(list(dict.fromkeys([*chosen, *self.kinds.declared])))
        if self.needs.geographic:
            return rules.coordinates(table, names, named=bool(options.columns))
        return names

    def _remaining(self, names: list[str]) -> list[str]:
        if remaining := [name for name in names if name not in self.left_out]:
            return remaining
        reasons = [f"{name!r} ({reason})" for name, reason in self.left_out.items()]
        raise NoFeaturesError(
            f"{self.table.label} has no numeric column to cluster. Left out: "
            f"{listed(reasons, 8)}. Name columns with -c"
            + (", or check --delimiter" if self.table.dialect else "")
        )

    def _missing_rule(self) -> Missing:
        if self.options.missing == "auto":
            return "marginalize" if self.needs.gaps else "skip"
        return "marginalize" if self.options.missing == "mean" else self.options.missing

    def _without_gappy(self, survey: Survey, names: list[str]) -> list[str]:
        clean = [name for name in names if not survey.tallies[name].strays]  # the rest are errors
        gappy = rules.too_gappy(survey, clean, spare_empty=not self.named)
        if gappy and (self.named or len(gappy) == len(names)):
            raise DataError(
                f"over {rules.MAX_SKIPPED:.0%} of the rows have gaps, mostly in {quoted(gappy)} "
                f"({rules.gap_share(survey, gappy[0])}). Leave those columns out, "
                "or say --missing skip or --missing mean"
            )
        self.left_out |= {name: rules.gap_share(survey, name) for name in gappy}
        return self._remaining(names)
