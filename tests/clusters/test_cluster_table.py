"""--clusters and GeoJSON, against pandas and the definitions. GDAL reads them in tests/quality."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

from clusterctl.core.outlines import outline
from clusterctl.errors import UsageError
from tests.laws.conftest import run  # noqa: F401
from tests.laws.tables import FEATURES, FITS, saved

# ruff: noqa: F811

PLACES = {  # latitude, longitude, and spread in degrees
    "town": (48, 11, 0.1),
    "date line": (-17, 180, 0.3),
    "north": (90, 0, 0.3),
    "south": (-90, 0, 0.3),
    "shop": (10, -70, 0),
}
ON_THE_GLOBE = "--metric", "haversine", "--eps", "150km"


def scattered(random, count=40):
    """Rows around each place, with longitudes from 0 to 360, and one row that lacks its place."""
    frames = []
    for name, (latitude, longitude, spread) in PLACES.items():
        north, east = random.normal(scale=spread, size=(2, count))
        if abs(latitude) == 90:
            north, east = -np.sign(latitude) * np.abs(north), random.uniform(0, 360, count)
        columns = {"name": name, "lat": latitude + north, "lon": (longitude + east) % 360}
        frames.append(pd.DataFrame(columns))
    return pd.concat([*frames, pd.DataFrame({"name": ["lost"], "lon": 1.0})], ignore_index=True)


def covers(rings, x, y):
    """Whether a place is on the left of every edge of some ring, if that is anticlockwise."""
    return any(
        all(
            (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) > -1e-12
            for (x0, y0), (x1, y1) in pairwise(ring)
        )
        for ring in rings
    )


@pytest.mark.parametrize("name", FITS)
def test_each_cluster_has_its_size_mean_and_furthest_row(run, name):
    path, _ = saved(np.random.default_rng(0), "parquet")
    words = *FEATURES, *FITS[name], "--scale", "none", "--missing", "skip"
    run(name, path, *words, "-o", "rows.csv", "--clusters", "c.csv")
    rows, found = pd.read_csv("rows.csv").query("cluster >= 0"), pd.read_csv("c.csv")
    each = rows.groupby("cluster")[["x", "y"]]
    reach = np.hypot(*(rows[["x", "y"]] - each.transform("mean")).to_numpy().T)
    assert list(found) == ["cluster", "size", "center_x", "center_y", "radius"]
    assert found["size"].tolist() == each.size().tolist()
    np.testing.assert_allclose(found[["center_x", "center_y"]], each.mean())
    np.testing.assert_allclose(found.radius, rows.assign(r=reach).groupby("cluster").r.max())


@pytest.mark.parametrize("name", ["kmeans", "fit-gmm"])
def test_centres_are_weighted_and_in_the_words_of_the_file(run, name):
    Path("t.csv").write_text("x,kind,w\n" + "0,a,30\n1,a,10\n,a,10\n100,b,10\n101,b,10\n" * 5)
    missing = "skip" if name == "kmeans" else "marginalize"
    words = "-k", 2, "-c", "x,kind", "-w", "w", "--missing", missing
    run(name, "t.csv", *words, "-o", "rows.csv", "--clusters", "c.json")
    found = json.loads(Path("c.json").read_text())
    # A mixture puts these values in bands, whose means come from a sample.
    close = 1e-6 if name == "kmeans" else 0.05
    assert [each["center_x"] for each in found] == pytest.approx([0.25, 100.5], abs=close)
    assert [each["center_kind"] for each in found] == ["a", "b"]
    assert found[1]["weight"] == 100


def test_places_get_points_outlines_and_a_radius_on_the_globe(run):
    (frame := scattered(np.random.default_rng(0))).to_csv("t.csv", index=False)
    outputs = "--keep", "name", "-o", "rows.geojson", "--clusters", "c.geojson"
    run("dbscan", "t.csv", *ON_THE_GLOBE, *outputs)
    *points, lost = json.loads(Path("rows.geojson").read_text())["features"]
    assert lost["geometry"] is None
    assert lost["properties"] == {"name": "lost", "cluster": None, "cluster_core": None}
    places = np.array([each["geometry"]["coordinates"] for each in points])
    np.testing.assert_allclose(places % [360, 1e9], frame[["lon", "lat"]][:-1] % [360, 1e9])
    labels = np.array([each["properties"]["cluster"] for each in points])
    clusters = json.loads(Path("c.geojson").read_text())["features"]
    assert len(clusters) == len(PLACES)
    for cluster in clusters:
        facts, shape = cluster["properties"], cluster["geometry"]
        own = labels == facts["cluster"]
        cut = frame.name[own.argmax()] == "date line"
        assert shape["type"] == ("MultiPolygon" if cut else "Polygon")
        rings = [ring for (ring,) in shape["coordinates"]] if cut else shape["coordinates"]
        assert [covers(rings, *place) for place in places] == own.tolist()
        center = np.radians([[facts["center_lat"], facts["center_lon"]]])
        reach = 6371.0088 * haversine_distances(center, np.radians(places[own, ::-1])).max()
        assert facts["radius_km"] == pytest.approx(reach, abs=1e-6)
        assert reach < 150


@pytest.mark.parametrize("metric", [ON_THE_GLOBE, ("--eps", 1)])
@pytest.mark.parametrize(
    ("times", "within", "spans"),
    [
        (
            ["2024-03-01T01:00:00.25+01:00", "2024-03-01T00:30:00Z", "2025-01-01T00:00:00Z"],
            "2h",
            ["2024-03-01T00:00:00.250Z", "2024-03-01T00:30:00.000Z"],
        ),
        ([7.5, 9, 500], 2, [7.5, 9]),
    ],
)
def test_a_burst_has_its_first_and_last_time(run, metric, times, within, spans):
    pd.DataFrame({"at": times, "lat": [0, 0.5, 0], "lon": 3.0}).to_csv("t.csv", index=False)
    words = "-c", "lat,lon", "--time", "at", "--within", within, "--min-samples", 2
    run("dbscan", "t.csv", *metric, *words, "-o", "rows.csv", "--clusters", "c.json")
    (found,) = json.loads(Path("c.json").read_text())
    assert [found.pop("first_time"), found.pop("last_time")] == spans
    radius = 27.7988 if metric == ON_THE_GLOBE else 0.25
    assert list(found.values()) == pytest.approx([0, 2, 0.25, 3, radius], rel=1e-4)


def test_groups_share_one_table_and_one_collection(run):
    frame = scattered(np.random.default_rng(1))
    frame.assign(day=frame.index % 2).to_csv("t.csv", index=False)
    outputs = "--labels-only", "-o", "rows.geojson", "--clusters", "c.csv"
    run("dbscan", "t.csv", *ON_THE_GLOBE, "--by", "day", *outputs)
    found = pd.read_csv("c.csv")
    assert list(found)[:3] == ["day", "cluster", "size"]
    assert found.groupby("day")["size"].sum().tolist() == [100, 100]
    first = json.loads(Path("rows.geojson").read_text())["features"][0]
    assert first["geometry"]["coordinates"] == pytest.approx([frame.lon[0], frame.lat[0]])


@pytest.mark.parametrize("seed", range(60))
def test_an_outline_is_closed_in_range_and_covers_its_places(seed):
    random = np.random.default_rng(seed)
    count, spread = random.choice([1, 2, 3, 30]), random.choice([0, 1e-7, 1, 50, 200])
    middle = [[random.choice([0, 60, 90, -90])], [random.choice([0, 180, -180, 179.999995])]]
    latitudes, longitudes = middle + spread * random.uniform(-1, 1, (2, count))
    latitudes = latitudes.clip(-90, 90)
    rings = outline(latitudes, longitudes)
    for ring in rings:
        assert len(ring) >= 4 and ring[0] == ring[-1]
        assert (np.abs(ring) <= [180, 90]).all()
    for x, y in zip((longitudes + 180) % 360 - 180, latitudes, strict=True):
        assert covers(rings, x, y)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["kmeans", "-o", "rows.geojson"], "haversine"),
        (["dbscan", "--clusters", "c.geojson"], "haversine"),
        (["dbscan", "--clusters", "c.gpkg"], "cannot write .gpkg"),
        (["dendrogram", "--clusters", "c.csv"], "add -k"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_table_is_read(run, words, complaint):
    with pytest.raises(UsageError, match=complaint):
        run(*words, "absent.csv")
