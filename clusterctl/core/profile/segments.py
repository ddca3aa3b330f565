"""The profile of a labelled table: for each cluster, what a reader needs in order to name it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from heapq import merge

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.blocks import Blocks, as_blocks
from clusterctl.core.profile.groups import Groups, Sample
from clusterctl.core.profile.numeric import DIRECTIONS, Contrasts, Distribution, contrast_columns
from clusterctl.core.profile.rules import Feature, Rule, Spelling, measure
from clusterctl.core.profile.search import Search
from clusterctl.core.profile.text import CommonValue, common_values
from clusterctl.core.profile.variables import TextColumn, Variables
from clusterctl.errors import DataError
from clusterctl.settings.profile import ProfileSettings

LEAST_SEPARATION = 0.1  # in a large table, even tiny differences are significant
FAR_SHIFT = 3.0  # standard deviations: enough to mention even in a group too small to test
RULE_CANDIDATES = 24  # a group's most separating columns, and as many text values
HEADLINE_TERMS = 3


@dataclass(frozen=True)
class Trait:
    """A numeric column in one group, against the whole table."""

    column: str
    direction: str  # high, low, mid or extreme
    separation: float
    shift: float  # of the mean, in standard deviations of the whole table
    within: Distribution
    overall: Distribution

    @property
    def words(self) -> str:
        """As in `high income`."""
        return f"{self.direction} {self.column}"


@dataclass(frozen=True)
class Segment:
    """One cluster, or the noise."""

    cluster: int
    name: str  # its number, noise, or what the table calls it
    size: int
    share: float
    traits: tuple[Trait, ...]  # the columns that set it apart, most first
    values: tuple[CommonValue, ...]  # likewise
    rule: Rule | None
    typical_rows: tuple[int, ...]  # positions in the table, most typical first

    @property
    def findings(self) -> list[Trait | CommonValue]:
        """The traits and the values together, most separating first."""
        kinds: list[Sequence[Trait | CommonValue]] = [self.traits, self.values]
        return list(merge(*kinds, key=lambda each: -each.separation))

    @property
    def headline(self) -> str:
        """Its strongest features in a few words, such as `high income, low age`."""
        leading = self.findings[:HEADLINE_TERMS]
        strong = [each.words for each in leading if each.separation >= leading[0].separation / 2]
        return ", ".join(strong) or "nothing sets it apart"


@dataclass(frozen=True)
class Profile:
    """Every segment of a table: clusters in ascending order, then noise."""

    rows: int
    columns: tuple[str, ...]  # the numeric ones, in the order of `contrasts`
    segments: tuple[Segment, ...]
    contrasts: Contrasts
    left_out: int  # small clusters beyond the most that are described

    def largest(self, count: int) -> list[int]:
        """The ascending positions of the `count` largest segments, with noise always among them."""
        keys = [(segment.cluster != NOISE, -segment.size) for segment in self.segments]
        return sorted(sorted(range(len(keys)), key=keys.__getitem__)[:count])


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
    if len(names) != blocks.width or any(len(each.codes) != blocks.count for each in text):
        raise DataError(f"expected {blocks.width} names, and {blocks.count} cells of each text")
    spellings = {name: Spelling(name) for name in names}
    spellings |= {t.name: Spelling(t.name, {value: value for value in t.values}) for t in text}
    columns = dict(zip(names, blocks.gather().rows.T, strict=True))
    variables = Variables(columns, {each.name: each for each in text}, spellings)
    groups = Groups.of(numbers.astype(np.int64), np.ones(len(numbers), bool))
    return profile_groups(variables, groups, settings, cluster_names)


def profile_groups(
    variables: Variables, groups: Groups, settings: ProfileSettings, cluster_names: Sequence[str]
) -> Profile:
    """The profile of a table's groups."""
    names, sample = list(variables.numbers), groups.sample(settings.seed)
    contrasts = contrast_columns(variables.numbers.values(), groups)
    values = [common_values(each, groups) for each in variables.categories.values()]
    sampled = np.reshape(
        [c[sample.rows] for c in variables.numbers.values()], (-1, len(sample.rows))
    )
    number = cache(lambda column: _feature(variables, sample, names[column]))

    def segment(group: int) -> Segment:
        label, size = int(groups.labels[group]), int(groups.sizes[group])
        notable = _notable(contrasts, group)
        common = sorted((v for each in values for v in each[group]), key=lambda v: -v.separation)
        tests = [number(column) for column in notable[:RULE_CANDIDATES]]
        tests += [_feature(variables, sample, v.column, v.value) for v in common[:RULE_CANDIDATES]]
        candidates = [each for each in tests if each]
        box = Search(sample, group, candidates).box(settings.rule_columns) if candidates else []
        typical = _most_typical(sampled[:, sample.span(group)], contrasts, group)
        return Segment(
            label,
            "noise" if label == NOISE else cluster_names[label] if cluster_names else str(label),
            size,
            size / len(groups.rows),
            tuple(_trait(contrasts, names, column, group) for column in notable[: settings.top]),
            tuple(common[: settings.top]),
            measure(box, groups.members(group)),
            tuple(sample.members(group)[typical[: settings.examples]].tolist()),
        )

    segments = tuple(map(segment, range(len(groups.labels))))  # threads would fight for the GIL
    return Profile(len(groups.rows), tuple(names), segments, contrasts, groups.left_out)


def _trait(contrasts: Contrasts, names: Sequence[str], column: int, group: int) -> Trait:
    """One cell of the contrasts."""
    return Trait(
        names[column],
        DIRECTIONS[int(contrasts.direction[column, group])],
        float(contrasts.separation[column, group]),
        float(contrasts.shift[column, group]),
        Distribution(*contrasts.within[column, group].tolist()),
        Distribution(*contrasts.overall[column].tolist()),
    )


def _notable(contrasts: Contrasts, group: int) -> Ints:
    """The columns that set a group apart, most separating first."""
    separation = contrasts.separation[:, group]
    real = separation > np.maximum(contrasts.chance[:, group], LEAST_SEPARATION)
    distance = np.nan_to_num(np.abs(contrasts.shift[:, group]))
    ranking = np.lexsort((-distance, -(separation * real).round(2)))
    return ranking.compress((real | (distance > FAR_SHIFT))[ranking])


def _feature(
    variables: Variables, sample: Sample, column: str, category: str | None = None
) -> Feature | None:
    """A numeric column or a category, if a rule can test it."""
    spelling = variables.spellings.get(column)
    if not (spelling and spelling.is_testable(category)):
        return None
    if category is None:
        return Feature(spelling, variables.numbers[column], sample)
    text = variables.categories[column]
    return Feature(spelling, text.codes == text.values.index(category), sample, category)


def _most_typical(columns: Floats, contrasts: Contrasts, group: int) -> Ints:
    """m rows of d × m columns, nearest the group's medians first, weighted by separation."""
    medians, sd = contrasts.within[:, group, 4], contrasts.overall[:, 2]
    offsets = (columns.T - medians) / np.where(sd > 0, sd, np.inf)
    squares = np.nan_to_num(offsets**2, nan=1.0)  # a gap counts as one deviation
    weights = (contrasts.separation[:, group] + LEAST_SEPARATION) ** 2
    return np.argsort((squares * weights).sum(axis=1), kind="stable")
