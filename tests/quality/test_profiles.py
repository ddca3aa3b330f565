"""`kmeans | profile` on customer tables."""

import pytest


@pytest.mark.parametrize("name", ["Mall_Customers", "CC GENERAL", "marketing_campaign"])
def test_every_segment_has_its_own_headline_and_a_sound_rule(data, cli, name):
    labelled = cli("kmeans", data.path(f"real/{name}.csv"), "--missing", "mean").raw
    clusters = cli("profile", "--json", stdin=labelled).json["clusters"]
    for each in clusters:
        rule = each["rule"]
        print(f"{each['cluster']} ({each['share']:.0%}): {each['headline']}")
        print(f"    {rule['text']}: {rule['precision']:.0%}, {rule['coverage']:.0%}")
        assert min(rule["precision"], rule["coverage"]) >= 0.7
    assert len({each["headline"] for each in clusters}) == len(clusters)
