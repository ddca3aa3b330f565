"""The options' say in the choice of features: before the table is read, and after."""

from dataclasses import replace
from typing import Literal

from clusterctl.core.progress import Progress
from clusterctl.errors import DataError, UsageError
from clusterctl.features.choice import reasons as rules
from clusterctl.features.choice.codes import check_codes
from clusterctl.features.choice.kinds import Kinds
from clusterctl.features.choice.totals import check_totals
from clusterctl.features.encoders import Banded, Category, Date, Encoder, Number, Words
from clusterctl.features.encoders.encoding import codes_last
from clusterctl.features.features import Features, Missing
from clusterctl.features.needs import Needs
from clusterctl.features.survey import Request, Survey, survey_table
from clusterctl.files.read.tables import Table
from clusterctl.files.text import shown
from clusterctl.settings.features import Choosing
from clusterctl.text import listed, quoted

ENOUGH = 5  # values, to place a row among any number of columns
MARKS: dict[str | None, Literal[".", ","]] = {".": ".", ",": ","}


class NoFeaturesError(DataError):
    """A table with nothing to cluster."""


class Plan:
    """The columns in play. Wrong names are refused here, before any row is read."""

    def __init__(
        self,
        table: Table,
        options: Choosing,
        needs: Needs,
        weights: str | None,
        saved: Features | None,
        like: Features | None,
    ) -> None:
        if options.missing == "marginalize" and not needs.gaps and not saved:
            raise UsageError("--missing marginalize is for mixtures: use skip or nearest")
        if options.missing in ("nearest", "mean") and (needs.time or needs.geographic):
            raise UsageError(f"--missing {options.missing} would invent places or times: use skip")
        self.table, self.options, self.needs = table, options, needs
        saved = saved.one_hot if saved and not needs.latent else saved
        if saved and saved.missing == "marginalize" and not needs.gaps:
            saved = replace(saved, missing="skip")
        self.saved = saved.matched(table) if saved else None
        self.carried = {name: table.find.one(name, "") for name in needs.carried}
        self.weights = table.find.one(weights, "for --weights") if weights else None
        self.time = table.find.one(needs.time, "for --time") if needs.time else None
        self.left_out: dict[str, str] = {}
        self.kinds = Kinds(table, Choosing() if saved else options, latent=needs.latent)
        self.named = bool(options.columns or needs.geographic or needs.matrix or saved)
        self.candidates = list(self.saved.columns) if self.saved else self._candidates()
        self.logged = [table.find.select([text], "--log") for text in options.log]
        self.lent = like.transformed if like and options.transform != "none" else ()
        usual = needs.auto_transform and not (options.log or like)
        wanted = options.transform == "auto" if options.transform else usual
        self.transforms = wanted and not (saved or self.lent or needs.geographic or needs.matrix)

    def survey(self, progress: Progress) -> Survey:
        """Read the columns in play: again, if that shows dates, or only text to cluster."""
        survey, kinds = self._survey(progress), self.kinds
        if self.saved or not survey.rows or self.needs.matrix:
            return survey
        again = kinds.find_dates(survey, [*(self.candidates if kinds.named else ()), *self._time])
        if not (self.named or kinds.auto or kinds.none or kinds.declared):
            reasons = rules.unsuitable(self.table, survey, self.candidates)
            kinds.auto = len(reasons) == len(self.candidates) and rules.TEXT in reasons.values()
            again |= kinds.auto
        return self._survey(progress) if again else survey

    def features(self, survey: Survey) -> Features:
        """The features, now that the columns' contents are known, but for what needs the rows."""
        if self.saved:
            return self.saved
        if self.needs.matrix:
            return self._distances(survey)
        if not self.named:
            reasons = rules.unsuitable(self.table, survey, self.candidates, years=False)
            reasons |= self._beside_embeddings(survey, reasons)
            for name, why in reasons.items():
                if why == rules.TEXT and (self.kinds.auto or not survey.tallies[name].repeats):
                    reasons[name] = rules.VARIED_TEXT
            self.left_out |= {
                n: why for n, why in reasons.items() if not self.kinds.takes(survey, n)
            }
        names = self._remaining(self.candidates)
        for name in names:
            tally = survey.tallies[name]
            if tally.low > tally.high and not tally.strays:
                raise DataError(f"column {name!r} of {self.table.label} is empty")
        for group in self.logged:
            if not set(group) & set(names):
                reason = self.left_out.get(group[0], "not chosen")
                raise DataError(f"--log names {group[0]!r}, which is not a feature ({reason})")
        logged = {name for group in self.logged for name in group}
        encoders = [self.kinds.encoder(survey, name, log=name in logged) for name in names]
        encoders += [
            self.kinds.dates.get(n) or Number(column=n, na=self.table.na(n)) for n in self._time
        ]
        plain = {each.column: each.na for each in encoders if type(each) is Number and not each.log}
        lent = [
            each.changed(na=plain[each.column])
            for each in self.lent
            if each.column in plain and (self.needs.latent or not isinstance(each, Banded))
        ]
        mark, fewest = MARKS.get(self.table.decimal), self._fewest(encoders)
        features = Features(codes_last(encoders), self._missing_rule(), decimal=mark, fewest=fewest)
        return features.having(lent) if lent else features

    def warnings(self, survey: Survey, features: Features) -> list[str]:
        """What to tell the user about the columns. A likely code or total may be an error."""
        mixed = [
            f"column {name!r} is left out: it has {reason}, such as "
            f"{shown(survey.tallies[name].examples[0])}. Correct it, or confirm with -x"
            for name, reason in self.left_out.items()
            if reason in (rules.MIXED, rules.WITH_UNITS)
        ]
        usable = [
            f"{'columns' if len(names) > 1 else 'column'} {quoted(names)} left out as {reason}:"
            " name columns with -c to use them, or confirm with -x"
            for reason in rules.USABLE
            if (names := [name for name, why in self.left_out.items() if why == reason])
        ]
        rounded = [
            f"column {name!r} has more digits than can be told apart: "
            "subtract a constant from it, or leave it out with -x"
            for name in self.candidates
            if self.left_out.get(name) in (None, "constant") and survey.tallies[name].is_rounded
        ]
        named = bool(self.options.columns or self.saved)
        numbers = [
            each.column
            for each in features.encoders
            if isinstance(each, Number | Banded) and each.column != self.time
        ]
        codes = check_codes(survey, numbers, named=named)
        totals = check_totals(survey, numbers, named=named) if numbers else []
        return mixed + usable + rounded + codes + totals

    @property
    def _time(self) -> list[str]:
        return [self.time] if self.time and not self.saved else []

    def _survey(self, progress: Progress) -> Survey:
        kinds, known = self.kinds, self.saved.encoders if self.saved else ()
        names = [*self.candidates, *self._time, *([self.weights] if self.weights else [])]
        dates = [each for each in (*known, *kinds.dates.values()) if isinstance(each, Date)]
        words = [each.column for each in known if isinstance(each, Words) and not each.numeric]
        request = Request(
            {name: self.table.na(name) for name in names} | (self.saved.na if self.saved else {}),
            list(self.carried.values()),
            words=self.candidates if kinds.auto or kinds.named else (),
            verbatim=set(self.candidates).intersection([*words, *kinds.declared]),
            dates={each.column: each.order for each in dates},
        )
        return survey_table(self.table, request, progress)

    def _candidates(self) -> list[str]:
        table, options = self.table, self.options
        if not self.named:
            reasons = rules.bookkeeping(table).items()
            self.left_out |= {name: why for name, why in reasons if name not in self.kinds.declared}
        self.left_out |= dict.fromkeys(table.find.select(options.exclude, "--exclude"), "excluded")
        self.left_out |= dict.fromkeys(self.carried.values(), "labels")
        self.left_out |= {self.weights: "weights"} if self.weights else {}
        chosen = table.find.select(options.columns, "--columns") or table.names
        names = self._remaining(
            [n for n in dict.fromkeys([*chosen, *self.kinds.declared]) if n != self.time]
        )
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
        rule, needs = self.options.missing, self.needs
        if rule == "mean" or (rule == "auto" and needs.gaps):
            return "marginalize"  # for mean, until the means are known
        if rule == "auto":
            return "skip" if needs.geographic or needs.time else "nearest"
        return rule

    def _fewest(self, encoders: list[Encoder]) -> int:
        """The values that place a row: half of them, but two if there are, and ENOUGH at most."""
        count = sum(1 if isinstance(each, Category) else each.width for each in encoders)
        automatic = self.options.missing == "auto" and self._missing_rule() == "nearest"
        return min(max((count + 1) // 2, 2), ENOUGH, count) if automatic else 1

    def _beside_embeddings(self, survey: Survey, reasons: dict[str, str]) -> dict[str, str]:
        """The numbers that would swamp an embedding, under a distance that allows no scaling."""
        lists = {n: survey.tallies[n].widths for n in self.candidates if n not in reasons}
        if self.needs.auto_scale or self.needs.gaps or not any(lists.values()):
            return {}
        return {name: rules.BESIDE for name, widths in lists.items() if not widths}

    def _distances(self, survey: Survey) -> Features:
        """Every column as it stands, but for a first one that names the rows."""
        names = self.candidates
        if survey.tallies[names[0]].is_text or len(names) == survey.rows + 1:
            self.left_out[names[0]] = "row names"
        encoders = (Number(column=name, na=self.table.na(name)) for name in self._remaining(names))
        return Features(tuple(encoders), "error")
