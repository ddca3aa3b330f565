"""DBSCAN in space and time, against scikit-learn on the matrix that defines it."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.dbscan import fit_dbscan
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import UsageError
from clusterctl.settings.methods.dbscan import DbscanSettings

START = 1_700_000_000


@pytest.mark.parametrize(
    ("name", "width"),
    [("euclidean", 1), ("euclidean", 40), ("manhattan", 3), ("chebyshev", 2), ("haversine", 2)],
)
@pytest.mark.parametrize("minutes", [0, 7, 10**6])
def test_neighbours_are_those_within_both_bounds_inclusive(name, width, minutes):
    rng = np.random.default_rng(minutes)
    places, seconds = rng.normal(0, 9, (700, width)), START + 60 * rng.integers(60, size=700)
    distances = Metric(name).between(places, places)
    eps = float(np.quantile(distances, {0: 0.2, 7: 0.02}.get(minutes, 0.006))) * 1.000123
    distances[np.abs(seconds - seconds[:, None]) > 60 * minutes] = 1e9
    peer = DBSCAN(eps=eps, min_samples=4, metric="precomputed").fit(distances)
    typed = f"{eps}km" if name == "haversine" else eps
    settings = DbscanSettings(metric=name, eps=typed, min_samples=4, within=f"{minutes}min")
    rows = np.c_[places, seconds / 86_400]
    found = fit_dbscan(rows, settings)
    assert 0 < found.core.mean() < 1
    np.testing.assert_array_equal(np.flatnonzero(found.core), peer.core_sample_indices_)
    np.testing.assert_array_equal(found.labels < 0, peer.labels_ < 0)
    assert adjusted_rand_score(found.labels[found.core], peer.labels_[found.core]) == 1
    np.testing.assert_array_equal(found.model.predict(rows), found.labels)


def test_noise_is_assigned_only_within_the_window():
    rows = [[0, 0], [0, 1], [50, 2], [0, 9]]
    settings = DbscanSettings(eps=1, within=1, min_samples=2, assign_noise=True)
    assert fit_dbscan(rows, settings).labels.tolist() == [0, 0, 0, -1]


@pytest.mark.parametrize(
    "settings",
    [{"time": "t"}, {"within": "2h"}, {"within": "2 years", "eps": 1}, {"within": -1, "eps": 1}],
)
def test_incomplete_settings_are_refused(settings):
    with pytest.raises(UsageError, match="--within"):
        DbscanSettings(**settings)


EVENTS = """when,lat,lon
2024-03-01T22:00:00Z,51.5007,-0.1246
2024-03-02T01:00:00+01:00,51.5010,-0.1240
2024-03-02T02:00:01Z,51.5008,-0.1243
,51.5008,-0.1243
2024-03-09T21:30:00Z,51.5007,-0.1245
2024-03-09T21:31:00Z,51.5011,-0.1241
2024-03-09T21:32:00Z,51.5011,-0.1241
"""
BURSTS = "dbscan", "--metric", "haversine", "--eps", "150m", "--min-samples", 2, "--time", "when"


def test_the_command_reads_timestamps_and_its_model_predicts(cli):
    run = cli(*BURSTS, "--within", "2h", "-m", "m.json", stdin=EVENTS)
    assert run.column("cluster", str).tolist() == ["1", "1", "-1", "", "0", "0", "0"]
    again = cli("predict", "m.json", stdin=EVENTS)
    assert (again.column("cluster", str) == run.column("cluster", str)).all()


def test_a_duration_has_a_unit_for_times_and_none_for_numbers(cli):
    assert "needs a unit" in cli(*BURSTS, "--within", 2, stdin=EVENTS, status=1).err
    numbers = "when,lat,lon\n1,5,5\n3,5,5\n9,5,5\n"
    assert "7200" in cli(*BURSTS, "--within", "2h", stdin=numbers, status=1).err
    assert cli(*BURSTS, "--within", 2, stdin=numbers).column("cluster").tolist() == [0, 0, -1]
