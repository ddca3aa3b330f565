"""k-means and LVQ against the best known inertia, the textbook and customer tables."""

import json

import numpy as np
import pytest

from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.lvq.training import Examples, train
from clusterctl.core.metrics.external import compare
from clusterctl.core.progress import silent
from clusterctl.settings.methods.kmeans import KMeansSettings
from clusterctl.settings.methods.lvq import LvqSettings
from tests.quality.public import BatterySet

CUSTOMERS = ["Mall_Customers", "Wholesale customers data", "CC GENERAL", "marketing_campaign"]


def test_inertia_is_near_the_best_known(battery):
    excess = {}
    for each in battery:
        inertia = fit_kmeans(each.rows, KMeansSettings(k=each.k)).inertia
        excess[each.name] = inertia / float(each.reference["best_known_inertia"]) - 1
    worst, mean = max(excess, key=excess.get), np.mean([*excess.values()])
    print(f"over the best known: mean {mean:+.3%}, worst {excess[worst]:+.3%} ({worst})")
    assert excess[worst] < 0.01
    assert mean < 0.001


def test_all_100_clusters_of_birch1_are_found(data):
    birch = BatterySet(data.path("battery/sipu-birch1.csv.gz"), reference={})
    labels = fit_kmeans(birch.rows, KMeansSettings(k=100)).model.predict(birch.rows)
    counts = compare(birch.truth, labels).table
    larger = np.maximum(counts.sum(axis=1), counts.sum(axis=0)[counts.argmax(axis=1)])
    found = counts.max(axis=1) > 0.8 * larger  # a class and a cluster are mostly each other
    assert found.sum() == 100


@pytest.mark.parametrize("name", CUSTOMERS)
def test_customers_get_a_few_segments_of_usable_size(data, cli, tmp_path, name):
    cli("kmeans", data.path(f"real/{name}.csv"), "--summary", "summary.json")
    sizes = np.array(json.loads((tmp_path / "summary.json").read_text())["sizes"])
    shares = sizes / sizes.sum()
    print(*(f"{share:.0%}" for share in shares))
    assert 2 <= len(shares) <= 10
    assert shares.max() < 0.9
    assert shares.min() > 0.02


@pytest.mark.parametrize("ids", [(6, 12, 24), (6, 12, 27)])
def test_textbook_kmeans(watermelon, ids):
    case = watermelon.expected["kmeans_start_" + "_".join(map(str, ids))]
    known, rows = case["book"] | case["computed"], watermelon.rows
    fit = fit_kmeans(rows, KMeansSettings(), start=rows[np.array(ids) - 1], trace=True)
    first_round = sorted(fit.steps[1].centers.tolist())
    assert np.allclose(first_round, sorted(known["round1_means"]), atol=0.001)
    assert fit.iterations == known["first_round_without_change"]
    assert abs(fit.inertia - known["sse"]) < 1e-8


def test_textbook_lvq_step(watermelon):
    case, rows = watermelon.expected["lvq"], watermelon.rows
    book = case["book"]
    points = rows[np.array(book["prototype_rows"]) - 1]
    owners = (np.array(book["prototype_classes"]) == "c2").astype(np.int64)
    example = Examples(rows[[book["sample"] - 1]], np.array([0]), np.ones(1))
    settings = LvqSettings(variant="lvq1", learning_rate=book["eta"])
    train(example, points, owners, settings, 1, silent)
    assert np.allclose(points[4], case["computed"]["new_p5"], atol=1e-9)
