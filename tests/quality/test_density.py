"""HDBSCAN and dendrograms on labelled sets, the textbook and earthquakes."""

import numpy as np
import pytest

from clusterctl.core.blocks import as_blocks
from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.core.hierarchy.fit import fit_dendrogram
from clusterctl.core.scaling import choose_scaling
from clusterctl.settings.methods.dendrogram import DendrogramSettings
from clusterctl.settings.methods.hdbscan import HdbscanSettings

SEISMIC_REGIONS = {"Puerto Rico": (18, -67), "Ridgecrest": (35.8, -117.6), "Hawaii": (19.3, -155.4)}


def hdbscan_with_no_options(rows, _):
    return fit_hdbscan(choose_scaling(as_blocks(rows), "auto").apply(rows)).labels


def hdbscan_given_k(rows, k):
    return fit_hdbscan(rows, HdbscanSettings(k=k, assign_noise=True)).labels


def genie_given_k(rows, k):
    return fit_dendrogram(rows, DendrogramSettings(linkage="genie", k=k)).labels


@pytest.mark.parametrize(
    ("method", "floor"),
    [(hdbscan_with_no_options, 0.72), (hdbscan_given_k, 0.77), (genie_given_k, 0.72)],
)
def test_battery(battery, method, floor):
    mean = np.mean([each.ari(method(each.rows, each.k)) for each in battery])
    print(f"mean adjusted Rand index {mean:.3f}")
    assert mean >= floor


def test_textbook_complete_linkage(watermelon):
    case = watermelon.expected["agnes_complete"]
    cuts = [cut for name, cut in (case["book"] | case["computed"]).items() if name.startswith("k")]
    assert cuts
    for expected in cuts:
        settings = DendrogramSettings(linkage="complete", k=len(expected))
        labels = fit_dendrogram(watermelon.rows, settings).labels
        ours = [(np.flatnonzero(labels == each) + 1).tolist() for each in range(len(expected))]
        assert sorted(ours) == sorted(expected)


def test_largest_clusters_of_earthquakes_are_seismic_regions(data, cli):
    quakes = data.path("real/usgs_earthquakes_all_month.csv")
    options = ["--metric", "haversine", "--keep", "latitude,longitude", "--plot", "tree.png"]
    run = cli("hdbscan", quakes, *options)
    places = np.column_stack([run.column("latitude", float), run.column("longitude", float)])
    labels = run.column("cluster")
    for number, (name, place) in enumerate(SEISMIC_REGIONS.items()):
        assert np.abs(places[labels == number] - place).max() < 3, name
    print(f"{np.mean(labels < 0):.1%} noise")
    assert np.mean(labels < 0) < 0.2
