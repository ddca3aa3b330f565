"""Names, findings that say each fact once, words, typical texts and outcomes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clusterctl.cli.commands.profile.terminal import overview
from clusterctl.core.profile.names import category
from clusterctl.core.profile.words import words_of
from clusterctl.errors import DataError
from clusterctl.files.read.tables import table_of
from clusterctl.fitting.profile import profile_clusters, profile_table
from clusterctl.settings.profile import ProfileSettings

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 1500


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def labels(random):
    return random.integers(3, size=ROWS)


def columns(segment):
    return [each.column for each in segment.findings]


def test_correlated_columns_are_one_finding_and_crowd_out_no_other(random, labels):
    spend = random.normal(size=ROWS) + 4 * (labels == 0)
    table = {f"spend_{n}": spend + random.normal(0, 0.3, ROWS) for n in range(6)}
    table |= {"spend": spend, "age": random.normal(size=ROWS) - 2 * (labels == 0)}
    segment = profile_clusters(pd.DataFrame(table), labels).segments[0]
    assert columns(segment) == ["spend", "age"]
    assert len(segment.traits[0].similar) == 6
    assert (segment.headline, segment.title) == ("high spend, low age", "High spend, low age")


def test_columns_that_only_the_clusters_correlate_are_separate_findings(random, labels):
    rows = random.normal(size=(ROWS, 3)) + 10 * labels[:, None]
    assert len(profile_clusters(rows, labels).segments[0].traits) == 3


def test_categories_that_imply_one_another_are_one_finding(labels):
    answers = np.array(["No", "DSL", "Fibre"])[labels], np.array(["No line", "Yes", "Yes"])[labels]
    table = pd.DataFrame({"backup": answers[1], "line": answers[0], "support": answers[1]})
    segment = profile_clusters(table, labels).segments[0]
    assert (columns(segment), str(segment.rule)) == (["line"], "line == 'No'")


def test_a_large_share_of_a_total_outranks_small_differences(random, labels):
    own = labels == 0
    table = {f"x{n}": random.normal(size=ROWS) + 1.2 * own for n in range(6)}
    table["advance"] = random.exponential(size=ROWS) * np.where(own & (table["x0"] < 1), 50, 1)
    first = profile_clusters(pd.DataFrame(table), labels).segments[0].findings[0]
    assert first.column == "advance" and first.separation < 0.45
    assert first.total_share == pytest.approx(table["advance"][own].sum() / table["advance"].sum())


def test_names_are_distinct_even_where_the_findings_are_not(random):
    labels = random.integers(12, size=6000)
    rows = random.normal(size=(6000, 2)) + np.c_[labels, labels % 2] * 3
    for table in (rows, np.ones(6000)):
        titles = [each.title for each in profile_clusters(table, labels).segments]
        assert len(set(titles)) == 12 and max(map(len, titles)) < 30


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("PaperlessBilling", "Yes", "paperless billing"),
        ("ONLINE_BACKUP", "false", "no online backup"),
        ("spicy", "No", "not spicy"),
        ("Contract", "Two year", "two year contract"),
        ("line", "DSL", "DSL line"),
        ("store_id", "1", "store id 1"),
    ],
)
def test_categories_are_put_in_everyday_words(column, value, words):
    assert category(column, value) == words


@pytest.mark.parametrize("column", ["body_mass_g", "Body mass (kg)", "BodyMass [lb]", "body_mass"])
def test_a_name_has_no_unit(labels, column):
    table = pd.DataFrame({column: labels * 1.5})
    assert profile_clusters(table, labels).segments[2].title == "High body mass"


def test_a_column_of_names_is_used_and_not_described(labels):
    table = pd.DataFrame({"x": labels * 1.5, "cluster": labels})
    table["cluster_name"] = np.array(["Savers", "Big spenders", None])[labels]
    segments = profile_clusters(table, "cluster").segments
    assert [each.title for each in segments] == ["Savers", "Big spenders", "High x"]
    assert all(columns(each) == ["x"] for each in segments)


def test_labels_in_memory_may_leave_rows_out(labels):
    table = table_of(pd.DataFrame({"x": labels * 1.5}))
    study = profile_table(table, labels, labelled=labels > 0, names={2: "Top"}, rules=False)
    assert study.names == {1: "Low x", 2: "Top"}
    assert study.profile.rows == (labels > 0).sum() and not study.profile.segments[0].rule


def test_outcomes_are_kept_out_and_match_scipy(random, labels):
    table = pd.DataFrame({"x": random.normal(size=ROWS) + labels, "spend": 10.0 * labels + 1})
    table["left"] = np.where(random.random(ROWS) < 0.4 + labels / 4, "Yes", "No")
    table["flag"] = random.random(ROWS) < 0.02 * labels
    table["score"] = np.where(random.random(ROWS) < 0.1, np.nan, random.normal(5 * labels))
    table["plan"] = random.choice(["a", "b", "c", "NA"], ROWS)
    settings = ProfileSettings(outcome=("left,flag,score,plan",), value="spend")
    profile = profile_clusters(table, labels, settings)
    for segment in profile.segments:
        own = table[labels == segment.cluster]
        assert {*columns(segment), *(c.column for c in segment.rule.conditions)} <= {"x", "spend"}
        assert profile.total_share(segment) == pytest.approx(own.spend.sum() / table.spend.sum())
        left, flag, score, *plans = segment.outcomes
        assert [each.value for each in plans] == ["a", "b", "c"]
        hits = [(left, own.left == "Yes"), (flag, own.flag)]
        for found, has in hits + [(p, own.plan[own.plan != "NA"] == p.value) for p in plans]:
            interval = stats.binomtest(has.sum(), len(has)).proportion_ci(method="wilson")
            assert (found.estimate, found.low, found.high) == pytest.approx((has.mean(), *interval))
        interval = stats.ttest_1samp(own.score.dropna(), 0).confidence_interval()
        assert (score.low, score.high, score.overall) == pytest.approx(
            (*interval, table.score.mean())
        )


def test_the_overview_gives_the_commonest_value_of_an_outcome(labels):
    table = table_of(pd.DataFrame({"x": labels * 1.5, "plan": np.array(["a", "b", "c"])[labels]}))
    grid = overview(profile_table(table, labels, ProfileSettings(outcome=("plan",))))
    assert grid.header[-1] == "plan (commonest)"
    assert [row[-1][:8] for row in grid.rows] == ["a 100.0%", "b 100.0%", "c 100.0%"]


def test_a_value_must_be_numbers(labels):
    table = pd.DataFrame({"x": labels, "city": "Oslo"})
    with pytest.raises(DataError, match="--value cannot use column 'city'"):
        profile_clusters(table, labels, ProfileSettings(value="city"))


def test_a_scale_with_words_at_its_ends_is_a_category(labels):
    table = pd.DataFrame({"rooms": np.array(["1", "2", "3 or more"])[labels]})
    assert profile_clusters(table, labels).segments[2].headline == "rooms 3 or more"


def test_words_in_any_script():
    assert words_of("Can't PAY 20 € at Café-Bar, a x2") == {
        "can't",
        "pay",
        "at",
        "café",
        "bar",
        "x2",
    }
    assert words_of("银行卡 हिंदी") == {"银行", "行卡", "हिंदी"}


def texts_and_vectors(random, clusters, each):
    labels = np.arange(clusters).repeat(each)
    filler = random.choice(["the", "my", "is", "why", "please", "help"], (len(labels), 3))
    texts = [
        f"{' '.join(f)} topic{c} no.{n}"
        for n, (f, c) in enumerate(zip(filler, labels, strict=True))
    ]
    vectors = random.normal(size=(clusters, 48))[labels] + random.normal(size=(len(labels), 48))
    return pd.DataFrame({"text": texts, "vector": list(vectors), "cluster": labels}), vectors


def test_many_clusters_of_texts_get_their_words_and_central_rows(random):
    table, vectors = texts_and_vectors(random, 150, 12)
    profile = profile_clusters(table, "cluster")
    assert profile.columns == ()
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for segment in profile.segments:
        assert [word.value for word in segment.words] == [f"topic{segment.cluster}"]
        assert segment.title == f"Topic{segment.cluster}"
        rows = np.flatnonzero(table.cluster == segment.cluster)
        closeness = (directions[rows] @ directions[rows].T).mean(axis=1)
        assert list(segment.typical_rows) == rows[np.argsort(-closeness)[:3]].tolist()


def test_no_form_lists_an_embeddings_coordinates(random, cli, tmp_path):
    table, _ = texts_and_vectors(random, 3, 30)
    table.to_parquet(tmp_path / "texts.parquet")
    run = cli("profile", "texts.parquet", "--json")
    first = run.json["clusters"][0]
    assert first["words"][0]["value"] == "topic0" and "vector" not in run.out
    cli("profile", "texts.parquet", "-o", "texts.html", "--title", "Tickets <2024>")
    page = (tmp_path / "texts.html").read_text(encoding="utf-8")
    assert f"<blockquote>{first['typical_rows'][0]['cells']['text']}<" in page
    assert "<h1>Tickets &lt;2024&gt;</h1>" in page and "vector[" not in page


def test_csv_has_names_outcomes_and_shares_of_the_value(cli):
    table = "kind,won,spend,cluster\n" + "a,1,30,0\na,0,10,0\nb,0,5,1\nb,0,5,1\n" * 10
    first = cli("profile", "--outcome", "won", "--value", "spend", stdin=table).rows[0]
    assert [first[key] for key in ("outcome_won=1", "total_share")] == ["0.5", "0.8"]
    assert first["name"] == "High spend, kind a"
