"""GDAL reads our GeoJSON, finds every outline valid, and finds each row inside its cluster's."""

import re
import subprocess

import numpy as np
import pytest

from tests.clusters.test_cluster_table import ON_THE_GLOBE, scattered

COUNTS = """
select (select count(*) from rows) as points,
       (select count(*) from rows where cluster >= 0) as clustered,
       (select count(*) from outlines) as outlines,
       (select sum(size) from outlines) as sizes,
       (select sum(ST_IsValid(geom) * ST_IsPolygonCCW(geom)) from outlines) as valid,
       (select sum(ST_Intersects(o.geom, r.geom)) from rows r join outlines o using (cluster))
           as inside
"""


def by_gdal(cli, folder, *words):
    cli(*words, "-o", "rows.geojson", "--clusters", "outlines.geojson")
    for layer in ("rows", "outlines"):
        copy = ["ogr2ogr", "-append", "-nlt", "GEOMETRY", "both.gpkg", f"{layer}.geojson"]
        assert not subprocess.run(copy, cwd=folder, capture_output=True, check=True).stderr
    said = subprocess.check_output(["ogrinfo", "both.gpkg", "-sql", COUNTS], cwd=folder, text=True)
    counts = {name: int(value) for name, value in re.findall(r"(\w+) \(\w+\) = (\d+)", said)}
    print(counts)
    assert counts["valid"] == counts["outlines"]
    assert counts["inside"] == counts["clustered"] == counts["sizes"]
    return counts


def test_the_date_line_and_the_poles(cli, tmp_path):
    scattered(np.random.default_rng(2)).to_csv(tmp_path / "t.csv", index=False)
    assert by_gdal(cli, tmp_path, "dbscan", "t.csv", *ON_THE_GLOBE)["outlines"] == 5


@pytest.mark.parametrize(
    ("name", "words", "rows"),
    [
        ("tables/store_locations.csv", ["-c", "2,1", "--eps", "10km"], 14_170),
        ("real/usgs_earthquakes_all_month.csv", ["--eps", "300km"], None),
    ],
)
def test_real_places(cli, data, tmp_path, name, words, rows):
    counts = by_gdal(cli, tmp_path, "dbscan", data.path(name), "--metric", "haversine", *words)
    assert counts["outlines"] > 20
    assert rows in (None, counts["points"])
