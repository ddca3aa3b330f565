"""A profile's figures against their definitions, and planted differences against its ranking."""

import operator

import numpy as np
import pytest

from clusterctl.core import threads
from clusterctl.core.profile.groups import MOST_GROUPS
from clusterctl.core.profile.segments import profile_clusters
from clusterctl.core.profile.variables import TextColumn
from clusterctl.core.profile.wording import percent, readable
from clusterctl.errors import DataError
from clusterctl.settings.profile import ProfileSettings

TESTS = {">": operator.gt, "<=": operator.le, "==": operator.eq}


def noise(rows, columns, clusters, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)), random.integers(clusters, size=rows)


def kuiper(own, others):
    cuts = np.union1d(own, others)
    lead = (own[:, None] <= cuts).mean(axis=0) - (others[:, None] <= cuts).mean(axis=0)
    return lead.max() - lead.min()


@pytest.mark.parametrize("offset", [0, 1e9])
def test_statistics_match_numpy_with_gaps(offset):
    rows, labels = noise(900, 20, 4)
    rows = np.exp(rows) + offset
    rows[np.random.default_rng(1).random(rows.shape) < 0.1] = np.nan
    contrasts = profile_clusters(rows, labels).contrasts
    parts = [(rows, contrasts.overall)]
    parts += [(rows[labels == group], contrasts.within[:, group]) for group in range(4)]
    for own, found in parts:
        quartiles = np.nanquantile(own, [0.25, 0.5, 0.75], axis=0)
        expected = [np.isfinite(own).sum(axis=0), np.nanmean(own, 0), np.nanstd(own, 0), *quartiles]
        np.testing.assert_allclose(found, np.transpose(expected), rtol=1e-14, atol=1e-6)


@pytest.mark.parametrize(("count", "tolerance"), [(200, 1e-12), (3000, 0.01)])
def test_separation_is_kuipers_statistic(count, tolerance):
    rows, labels = noise(count, 3, 3)
    rows[:, 1] += labels
    rows[:, 2] = (rows[:, 2] * (1 + labels)).round()
    expected = [[kuiper(x[labels == c], x[labels != c]) for c in range(3)] for x in rows.T]
    separation = profile_clusters(rows, labels).contrasts.separation
    np.testing.assert_allclose(separation, expected, atol=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_planted_differences_come_first_whatever_the_units_and_outliers(seed):
    rows, labels = noise(4000, 12, 5, seed)
    rows[labels == 0, 3] += 2.0
    rows[labels == 0, 7] -= 1.0
    rows[labels == 1, 5] *= 0.1
    rows[labels == 2, 9] *= 8.0
    rows[:, 11] = (labels == 3) & (rows[:, 11] > 0)
    rows[0] = 1e6
    rows *= 10.0 ** np.arange(-6, 6)
    segments = profile_clusters(rows, labels).segments
    found = [[(trait.column, trait.direction) for trait in each.traits] for each in segments]
    assert found[0][:2] == [("x4", "high"), ("x8", "low")]
    assert [each[0] for each in found[1:4]] == [("x6", "mid"), ("x10", "extreme"), ("x12", "high")]


def test_random_labels_have_nothing_to_say():
    rows, labels = noise(3000, 10, 3)
    ids = TextColumn("id", np.arange(3000), [f"c{row}" for row in range(3000)])
    days = TextColumn("day", np.arange(3000) % 7, list("MTWtFSs"))
    for segment in profile_clusters(rows, labels, text=[ids, days]).segments:
        assert (segment.headline, segment.rule) == ("nothing sets it apart", None)


def test_a_planted_box_is_recovered_in_round_numbers():
    rows = np.random.default_rng(0).uniform(0, 100, (5000, 4))
    labels = (rows[:, 0] > 70) & (rows[:, 2] > 20) & (rows[:, 2] <= 65)
    rule = profile_clusters(rows, labels, names=["income", "b", "my age", "d"]).segments[1].rule
    assert str(rule) == "income > 70 and 20 < `my age` <= 65"
    assert (rule.precision, rule.coverage) == (1, 1)


def test_precision_and_coverage_are_those_of_the_rule_on_all_rows():
    rows, labels = noise(60_000, 4, 4)
    rows += np.eye(4)[labels] * 1.5
    rows[::9, 0] = np.nan
    codes = np.where(rows[:, 3] > 0, labels % 2, -1)
    cells = dict(zip("abcd", rows.T, strict=True)) | {"t": np.array(["x", "y", ""])[codes]}
    text = [TextColumn("t", codes, ["x", "y"])]
    for segment in profile_clusters(rows, labels, names="abcd", text=text).segments:
        tests = [TESTS[c.operator](cells[c.column], c.value) for c in segment.rule.conditions]
        matches, own = np.all(tests, axis=0), labels == segment.cluster
        assert segment.rule.precision == pytest.approx(own[matches].mean())
        assert segment.rule.coverage == pytest.approx(matches[own].mean())


def test_a_one_column_rule_is_nearly_the_best_range():
    rows, labels = noise(400, 1, 3)
    x = (rows[:, 0] + 2 * labels).round(1)
    rule, own, cuts = profile_clusters(x, labels).segments[1].rule, labels == 1, np.unique(x)
    ranges = [(x > low) & (x <= high) for low in cuts for high in cuts]
    best = max(2 * (inside & own).sum() / (inside.sum() + own.sum()) for inside in ranges)
    assert 0.99 * best <= 2 / (1 / rule.precision + 1 / rule.coverage) <= best + 1e-12


def test_an_over_represented_value_is_found_with_its_shares():
    labels = np.repeat([0, 1], [300, 100])
    codes = np.concatenate([np.arange(300) % 3, np.full(90, 2), np.full(10, -1)])
    text = [TextColumn("city", codes, ["Oslo", "Lima", "東京"])]
    segment = profile_clusters(np.ones(400), labels, text=text).segments[1]
    (value,) = segment.values
    assert (value.value, value.share, value.overall_share) == ("東京", 0.9, 190 / 400)
    assert (segment.headline, str(segment.rule)) == ("city 東京", "city == '東京'")


def test_noise_is_a_group_of_its_own_and_comes_last():
    segments = profile_clusters([0, 1, 10, 11, 12, 99], [4, 4, 2, 2, 2, -1]).segments
    assert [(s.name, s.size, s.share) for s in segments] == [
        ("2", 3, 3 / 6),
        ("4", 2, 2 / 6),
        ("noise", 1, 1 / 6),
    ]


def test_typical_rows_are_nearest_the_medians():
    values, labels = [1, 50, 2, 3, 4, 52, 90, 59], [0, 1, 0, 0, 0, 1, 0, 1]
    segments = profile_clusters(values, labels, ProfileSettings(examples=2)).segments
    assert [segment.typical_rows for segment in segments] == [(3, 2), (5, 1)]


def test_a_tiny_far_cluster_of_a_large_table_is_described():
    rows, labels = noise(100_000, 5, 2)
    rows[:2, 3], labels[:2] = 500, 2
    segment = profile_clusters(rows, labels).segments[2]
    assert segment.headline == "high x4"
    assert (segment.rule.precision, segment.rule.coverage) == (1, 1)


@pytest.mark.filterwarnings("error")
def test_one_cluster_and_empty_or_constant_columns_are_described_without_traits():
    (segment,) = profile_clusters([[1, np.nan, 0.1], [2, np.nan, 0.1]], [0, 0]).segments
    assert (segment.size, segment.traits, segment.rule) == (2, (), None)


def test_beyond_the_limit_the_largest_clusters_are_described():
    labels = np.append(np.arange(-1, MOST_GROUPS + 5), [MOST_GROUPS + 4] * 3)
    profile = profile_clusters(labels, labels)
    assert (len(profile.segments), profile.left_out) == (MOST_GROUPS, 6)
    assert [(s.cluster, s.size) for s in profile.segments[-2:]] == [(MOST_GROUPS + 4, 4), (-1, 1)]


def test_threads_do_not_change_a_profile(monkeypatch):
    rows, labels = noise(50_000, 20, 3)
    rows[:, :3] += np.eye(3)[labels]
    found = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "_threads", count)
        found.append(profile_clusters(rows, labels).segments)
    assert found[0] == found[1]


def test_labels_must_match_the_rows():
    with pytest.raises(DataError, match="a label for each"):
        profile_clusters([1, 2, 3], [0, 1])


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (0.123456, 1, "0.123"),
        (52247.3, 25000, "52,247"),
        (1968.8, 12, "1968.8"),
        (47.61234, 0.01, "47.6123"),
        (100.0, 50, "100"),
        (-3.2e-9, 1e-9, "-3.2e-09"),
        (np.nan, 1, "-"),
    ],
)
def test_numbers_keep_the_digits_that_matter(value, spread, text):
    assert readable(value, spread) == text


def test_only_none_is_0_and_only_all_is_100_percent():
    shares = [0, 1e-9, 0.004, 0.5, 0.996, 1 - 1e-9, 1]
    assert " ".join(map(percent, shares)) == "0% <0.1% 0.4% 50% 99.6% >99.9% 100%"
