"""DBSCAN against the textbook and scikit-learn."""

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.neighbors import BallTree

from clusterctl.core.dbscan import fit_dbscan
from clusterctl.core.metrics.external import compare
from clusterctl.core.spatial.distances import EARTH_RADIUS
from clusterctl.settings.methods.dbscan import DbscanSettings
from tests.quality.public import records


def assert_same(fit, peer, name):
    """Core rows, their clusters and noise agree. Border rows may differ, by design."""
    assert np.array_equal(np.flatnonzero(fit.core), peer.core_sample_indices_), name
    assert np.array_equal(fit.labels < 0, peer.labels_ < 0), name
    assert compare(fit.labels[fit.core], peer.labels_[fit.core]).ari == 1, name


def test_textbook_example(watermelon):
    expected = watermelon.expected["dbscan_eps_0.11_minpts_5"]
    fit = fit_dbscan(watermelon.rows, DbscanSettings(eps=0.11))
    ids = np.arange(1, 31)
    assert ids[fit.core].tolist() == expected["book"]["core"]
    assert ids[fit.labels < 0].tolist() == expected["computed"]["noise"]
    shared = set(expected["computed"]["border_rows_reachable_from_two_clusters"])
    ours = {frozenset(ids[fit.labels == label].tolist()) - shared for label in fit.model.clusters}
    assert ours == {frozenset(cluster) - shared for cluster in expected["book"]["clusters"]}


def test_battery_with_no_options(battery):
    indices = []
    for each in battery:
        fit = fit_dbscan(each.rows)
        peer = DBSCAN(eps=fit.model.eps, min_samples=fit.min_samples)
        peer.fit(each.rows / fit.model.divisors)
        assert_same(fit, peer, each.name)
        indices.append(each.ari(fit.labels))
    print(f"mean adjusted Rand index {np.mean(indices):.3f}")
    assert np.mean(indices) > 0.52


def test_earthquakes_at_10_km(data):
    quakes = records(data.path("real/usgs_earthquakes_all_month.csv"))
    rows = np.array([[quake["latitude"], quake["longitude"]] for quake in quakes], dtype=float)
    fit = fit_dbscan(rows, DbscanSettings(metric="haversine", eps="10km"))
    peer = DBSCAN(eps=10 / EARTH_RADIUS, metric="haversine").fit(np.radians(rows))
    assert_same(fit, peer, "earthquakes")


def test_swarms_of_earthquakes_within_20_km_and_two_days(data, cli):
    path = data.path("real/usgs_earthquakes_all_month.csv")
    options = ["--metric", "haversine", "--eps", "20km", "--time", "time", "--within", "2d"]
    run = cli("dbscan", path, *options)
    places = np.radians([run.column("latitude", float), run.column("longitude", float)]).T
    times = np.char.rstrip(run.column("time", str), "Z").astype("datetime64[ms]")
    near = BallTree(places, metric="haversine").query_radius(places, 20 / EARTH_RADIUS)
    pairs = zip(times, near, strict=True)
    counts = np.array([(abs(times[at] - own) <= np.timedelta64(2, "D")).sum() for own, at in pairs])
    assert np.array_equal(run.column("cluster_core", str) == "true", counts >= 5)
