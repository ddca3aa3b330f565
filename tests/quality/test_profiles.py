"""`profile` and `score --explain` on public customer tables and texts."""

import csv

import pytest


@pytest.mark.parametrize(
    ("name", "k"), [("Mall_Customers", 6), ("CC GENERAL", 3), ("marketing_campaign", 2)]
)
def test_every_segment_has_its_own_name_and_a_sound_rule(data, cli, name, k):
    labelled = cli("kmeans", data.path(f"real/{name}.csv"), "-k", k, "--missing", "mean").raw
    clusters = cli("profile", "--json", stdin=labelled).json["clusters"]
    for each in clusters:
        rule = each["rule"]
        print(f"{each['cluster']} ({each['share']:.0%}): {each['headline']}")
        print(f"    {rule['text']}: {rule['precision']:.0%}, {rule['coverage']:.0%}")
        assert min(rule["precision"], rule["coverage"]) >= 0.7
    assert len({each["name"] for each in clusters}) == len(clusters)


def test_the_cluster_with_half_of_all_cash_advances_is_named_for_them(data, cli):
    cards = data.path("real/CC GENERAL.csv")
    options = "-k", 6, "--log", "2..18", "--scale", "standard", "--missing", "mean"
    labelled = cli("kmeans", cards, *options).raw
    clusters = cli("profile", "--value", "CASH_ADVANCE", "--json", stdin=labelled).json["clusters"]
    largest = max(clusters, key=lambda each: each["value"]["share"])
    print(largest["name"], largest["value"])
    assert "high cash advance" in largest["name"].lower()
    assert sum("CASH_ADVANCE" in each["column"] for each in largest["traits"]) == 1


def test_questions_are_known_by_their_tags(data, cli):
    questions = data.path("embeddings/stackoverflow.parquet")
    clusters = cli("profile", questions, "--cluster-column", "truth", "--json").json["clusters"]
    for each in clusters:
        words = [word["value"] for word in each["words"]]
        print(each["cluster"], words)
        assert set(each["cluster"].split("-")) <= set(words) and not each["traits"]


@pytest.mark.parametrize("fit", [("kmeans", "-k", 4), ("fit-gmm", "-k", 2)])
def test_impossible_birth_years_are_outliers(data, cli, fit):
    table = data.path("real/marketing_campaign.csv")
    cli(*fit, table, "-m", "model.json", "-o", "labelled.csv")
    scored = cli("score", "model.json", table, "--explain").out
    rows = list(csv.DictReader(scored.splitlines(), delimiter="\t"))
    reasons = {row["Year_Birth"]: row["cluster_reason"] for row in rows}
    assert all(reasons[year].startswith("Year_Birth") for year in ("1893", "1899"))
    assert sum(bool(row["cluster_reason"]) for row in rows) < 0.015 * len(rows)
