"""The profile of a labelled table: for each cluster, what a reader needs in order to name it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from heapq import merge

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Floats
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.profile import typical
from clusterctl.core.profile.categories import CommonValue, common_values
from clusterctl.core.profile.findings import MOST_CANDIDATES, Finding, Findings, Trait, subject
from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.names import distinct_names
from clusterctl.core.profile.numeric import Contrasts, contrast_columns
from clusterctl.core.profile.outcomes import Estimate, estimates
from clusterctl.core.profile.rules import Feature, Rule, Spelling, measure
from clusterctl.core.profile.search import Search
from clusterctl.core.profile.variables import TextColumn, Variables
from clusterctl.core.profile.words import common_words, words_of
from clusterctl.errors import DataError
from clusterctl.settings.profile import ProfileSettings

RULE_CANDIDATES = 24  # a group's most separating columns, and as many categories
HEADLINE_TERMS = 3


@dataclass(frozen=True)
class Segment:
    """One cluster, or the noise."""

    cluster: int
    name: str  # its number, noise, or its label if that is text
    title: str  # what to call it in a report
    size: int
    share: float
    traits: tuple[Trait, ...]  # the numeric columns that set it apart, most first
    values: tuple[CommonValue, ...]  # likewise, the categories
    words: tuple[CommonValue, ...]  # and the words of free text
    rule: Rule | None
    typical_rows: tuple[int, ...]  # positions in the table, most typical first
    outcomes: tuple[Estimate, ...]
    total: float | None  # of the value column

    @property
    def findings(self) -> list[Finding]:
        """The traits, values and words together, strongest first."""
        kinds: list[Sequence[Finding]] = [self.traits, self.values, self.words]
        return list(merge(*kinds, key=lambda each: -each.strength))

    @property
    def headline(self) -> str:
        """Its strongest findings in a few words, such as `high income, low age`."""
        first = self.findings[:HEADLINE_TERMS]
        strong = [each.words for each in first if each.strength >= first[0].strength / 3]
        return ", ".join(strong) or "nothing sets it apart"


@dataclass(frozen=True)
class Profile:
    """Every segment of a table: clusters in ascending order, then noise."""

    rows: int
    columns: tuple[str, ...]  # the numeric ones, in the order of `contrasts`
    segments: tuple[Segment, ...]
    contrasts: Contrasts
    left_out: int  # small clusters beyond the most that are described
    total: float | None  # of the value column

    def largest(self, count: int) -> list[int]:
        """The ascending positions of the `count` largest segments, with noise always among them."""
        keys = [(segment.cluster != NOISE, -segment.size) for segment in self.segments]
        return sorted(sorted(range(len(keys)), key=keys.__getitem__)[:count])

    def total_share(self, segment: Segment) -> float | None:
        """A segment's part of the value column's total."""
        return segment.total / self.total if segment.total is not None and self.total else None


def profile_clusters(
    data: ArrayLike | Blocks,
    labels: ArrayLike,
    settings: ProfileSettings = ProfileSettings(),
    *,
    names: Sequence[str] | None = None,
    text: Sequence[TextColumn] = (),
    cluster_names: Sequence[str] = (),
) -> Profile:
    """The profile of n × d numbers, with NaN for gaps, and of any text columns, by n labels."""
    blocks, numbers = as_blocks(data, gaps=True), np.asarray(labels)
    names = [f"x{place + 1}" for place in range(blocks.width)] if names is None else list(names)
    if numbers.shape != (blocks.count,) or numbers.dtype.kind not in "iub":
        raise DataError(f"expected {blocks.count} whole numbers: a label for each row")
    if len(set(names)) != blocks.width or any(len(each.codes) != blocks.count for each in text):
        raise DataError(f"expected {blocks.width} names, and {blocks.count} cells of each text")
    if settings.outcome or settings.value:
        raise DataError("an outcome or a value needs a table with named columns, not an array")
    spellings = {name: Spelling(name) for name in names}
    spellings |= {t.name: Spelling(t.name, {value: value for value in t.values}) for t in text}
    columns = dict(zip(names, blocks.gather().rows.T, strict=True))
    variables = Variables(columns, {each.name: each for each in text}, spellings)
    groups = Groups.of(numbers.astype(np.int64), np.ones(len(numbers), bool))
    return profile_groups(variables, groups, settings, cluster_names, {})


def profile_groups(
    variables: Variables,
    groups: Groups,
    settings: ProfileSettings,
    cluster_names: Sequence[str],
    titles: Mapping[int, str],
) -> Profile:
    """The profile of a table's groups. Those with no title or text label are given a name."""
    describer = Describer(variables, groups, settings)
    segments = list(map(describer.segment, range(len(groups.labels))))  # threads would not help
    made = distinct_names([s.findings for s in segments], [s.name for s in segments])
    for at, segment in enumerate(segments):
        if segment.cluster == NOISE:
            name, title = "noise", "Noise"
        else:
            name = cluster_names[segment.cluster] if cluster_names else segment.name
            title = titles.get(segment.cluster) or (name if cluster_names else made[at])
        segments[at] = replace(segment, name=name, title=title)
    return Profile(
        len(groups.rows),
        tuple(variables.numbers),
        tuple(segments),
        describer.contrasts,
        groups.left_out,
        None if variables.value is None else float(np.nansum(variables.value[groups.rows])),
    )


class Describer:
    """What is computed once for all groups, and each group's segment from it."""

    def __init__(self, variables: Variables, groups: Groups, settings: ProfileSettings) -> None:
        self.variables, self.groups, self.settings = variables, groups, settings
        self.sample = sample = groups.sample(settings.seed)
        self.contrasts = contrast_columns(variables.numbers.values(), groups)
        self.findings = Findings(variables, self.contrasts, sample)
        self.values = [common_values(each, groups) for each in variables.categories.values()]
        self.texts = {name: read(sample.rows) for name, read in variables.texts.items()}
        self.bags = {name: list(map(words_of, texts)) for name, texts in self.texts.items()}
        self.words = [common_words(name, bags, sample) for name, bags in self.bags.items()]
        self.vectors = [read(sample.rows) for read in variables.embeddings.values()]
        self.outcomes = [estimates(name, each, groups) for name, each in variables.outcomes.items()]
        self.number = cache(lambda name: self._feature(name, None))

    def segment(self, group: int) -> Segment:
        """A group's segment, not yet named."""
        members, top, value = self.groups.members(group), self.settings.top, self.variables.value
        traits = self.findings.traits(group)
        values = [value for column in self.values for value in column[group]]
        values = sorted(values, key=lambda value: -value.separation)[:MOST_CANDIDATES]
        words = [word for column in self.words for word in column[group]]
        words = sorted(words, key=lambda word: -word.evidence)[:top]
        facts = self.findings.distinct([*traits, *values], top)
        testable = [*facts[:top], *traits[:RULE_CANDIDATES], *values[:RULE_CANDIDATES]]
        return Segment(
            cluster=int(self.groups.labels[group]),
            name=str(self.groups.labels[group]),
            title="",
            size=len(members),
            share=len(members) / len(self.groups.rows),
            traits=tuple(each for each in facts if isinstance(each, Trait)),
            values=(common := tuple(each for each in facts if isinstance(each, CommonValue))),
            words=tuple(words),
            rule=self._rule(group, testable),
            typical_rows=self._typical_rows(group, self._distances(group, common, words)),
            outcomes=tuple(each for outcome in self.outcomes for each in outcome[group]),
            total=None if value is None else float(np.nansum(value[members])),
        )

    def _rule(self, group: int, findings: Sequence[Finding]) -> Rule | None:
        """The best rule from these findings. A tie goes to the earlier."""
        tests = [
            self.number(name) if value is None else self._feature(name, value)
            for name, value in dict.fromkeys(map(subject, findings))
        ]
        if not (features := [each for each in tests if each]):
            return None
        box = Search(self.sample, group, features).box(self.settings.rule_columns)
        return measure(box, self.groups.members(group))

    def _feature(self, column: str, category: str | None) -> Feature | None:
        """A numeric column or a category, if a rule can test it."""
        spelling = self.variables.spellings.get(column)
        if not (spelling and spelling.is_testable(category)):
            return None
        if category is None:
            return Feature(spelling, self.variables.numbers[column], self.sample)
        text = self.variables.categories[column]
        return Feature(spelling, text.codes == text.values.index(category), self.sample, category)

    def _distances(
        self, group: int, values: Sequence[CommonValue], words: Sequence[CommonValue]
    ) -> Floats:
        """How far each of a group's sampled rows is from typical."""
        own = self.sample.span(group)
        if self.vectors:
            return np.asarray(sum(typical.from_mean_direction(each[own]) for each in self.vectors))
        distances = typical.from_medians(self.findings.sampled[:, own], self.contrasts, group)
        for value in values:
            holders = self.findings.sample_of(subject(value))[own]
            distances += typical.from_lacking(holders, value.separation)
        for word in words:
            has = [word.value in bag for bag in self.bags[word.column][own]]
            distances += typical.from_lacking(has, word.separation)
        return distances

    def _typical_rows(self, group: int, distances: Floats) -> tuple[int, ...]:
        """The nearest rows, with no text twice."""
        first, chosen = self.sample.span(group).start, dict[object, int]()
        for at in first + np.argsort(distances, kind="stable"):
            if len(chosen) == self.settings.examples:
                break
            key = tuple(texts[at] for texts in self.texts.values() if texts[at]) or at
            chosen.setdefault(key, int(self.sample.rows[at]))
        return tuple(chosen.values())
