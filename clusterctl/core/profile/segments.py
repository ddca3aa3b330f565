"""The profile of a labelled table: for each cluster, what a reader needs in order to name it."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import merge

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints, as_rows
from clusterctl.core.profile.groups import Groups, Sample
from clusterctl.core.profile.numeric import DIRECTIONS, Contrasts, Distribution, contrast_columns
from clusterctl.core.profile.rules import Feature, Rule, measure
from clusterctl.core.profile.search import Search
from clusterctl.core.profile.text import CommonValue, TextColumn, common_values
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.settings.profile import ProfileSettings

LEAST_SEPARATION = 0.1  # with many rows, trifles are beyond chance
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
    data: ArrayLike,
    labels: ArrayLike,
    settings: ProfileSettings | None = None,
    *,
    names: Sequence[str] | None = None,
    text: Sequence[TextColumn] = (),
    cluster_names: Sequence[str] = (),
) -> Profile:
    """The profile of n × d numbers, with NaN for gaps, and of any text columns, by n labels."""
    numbers = np.asarray(labels, dtype=np.int64)
    rows = as_rows(data, gaps=True) if np.size(data) else np.empty((numbers.size, 0))
    columns = tuple(names or (f"x{place + 1}" for place in range(rows.shape[1])))
    if not len(rows) or numbers.shape != (len(rows),) or len(columns) != rows.shape[1]:
        raise DataError("a profile needs some rows, a label for each, and a name for each column")
    settings = settings or ProfileSettings()
    groups = Groups.of(numbers)
    contrasts = contrast_columns(rows, groups)
    sample = groups.sample(settings.seed)
    features = [Feature(name, rows[:, i], sample.positions) for i, name in enumerate(columns)]
    values = [common_values(column, groups) for column in text]
    texts = {column.name: column for column in text}
    ranking, notable = _ranked(contrasts)

    def segment(group: int) -> Segment:
        label, size = int(groups.labels[group]), len(groups.members[group])
        common = sorted((v for each in values for v in each[group]), key=lambda v: -v.separation)
        candidates = [features[column] for column in ranking[group, :RULE_CANDIDATES]]
        candidates += [_has(texts[v.column], v.value, sample) for v in common[:RULE_CANDIDATES]]
        listed = ranking[group][notable[group, ranking[group]]][: settings.top]
        search = Search(sample.weights * (sample.groups == group), sample.weights)
        box = search.box(candidates, settings.rule_columns) if len(listed) or common else []
        return Segment(
            label,
            "noise" if label == NOISE else cluster_names[label] if cluster_names else str(label),
            size,
            size / len(rows),
            tuple(_trait(contrasts, columns, column, group) for column in listed),
            tuple(common[: settings.top]),
            measure(box, groups.index, group, size),
            _typical_rows(rows, contrasts, sample, group)[: settings.examples],
        )

    segments = tuple(in_parallel(segment, range(len(groups.labels))))
    return Profile(len(rows), columns, segments, contrasts, groups.left_out)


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


def _ranked(contrasts: Contrasts) -> tuple[Ints, Bools]:
    """k × d: each group's columns, most telling first, and whether each column is worth a word."""
    real = contrasts.separation > np.maximum(contrasts.chance, LEAST_SEPARATION)
    distance = np.nan_to_num(np.abs(contrasts.shift))
    ranking = np.lexsort((-distance.T, -(contrasts.separation * real).T))
    return ranking, (real | (distance > FAR_SHIFT)).T


def _has(column: TextColumn, value: str, sample: Sample) -> Feature:
    return Feature(column.name, column.codes, sample.positions, (column.values.index(value), value))


def _typical_rows(
    rows: Floats, contrasts: Contrasts, sample: Sample, group: int
) -> tuple[int, ...]:
    """The group's sampled rows, nearest its medians first. A gap counts as one deviation away."""
    positions = sample.positions[sample.groups == group]
    medians, sd = contrasts.within[:, group, 4], contrasts.overall[:, 2]
    offsets = np.abs(rows[positions] - medians) / np.where(sd > 0, sd, np.inf)
    distances = np.nan_to_num(offsets, nan=1.0).sum(axis=1)
    return tuple(positions[np.argsort(distances, kind="stable")].tolist())
