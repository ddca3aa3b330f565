"""GeoJSON (RFC 7946): one collection of features, each on a line, with longitude first."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.outlines import Ring, wrapped
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.text import as_text, json_objects
from clusterctl.files.write.reports import json_line


def point_features(columns: dict[str, Array], latitudes: Floats, longitudes: Floats) -> Array:
    """Each row as a feature, for `write_collection`. One that lacks its place has no geometry."""
    x, y = (as_text(arrow.from_numpy(each)) for each in (wrapped(longitudes), latitudes))
    points = arrow.join(['{"type":"Point","coordinates":[', x, ",", y, "]}"])
    geometry = arrow.choose(np.isnan(latitudes + longitudes), "null", points)
    start = ',\n{"type":"Feature","geometry":'
    return arrow.join([start, geometry, ',"properties":', json_objects(columns), "}"])


def polygon_feature(properties: Mapping[str, Any], rings: Sequence[Ring]) -> bytes:
    """The same for an area, of which each ring is a separate piece."""
    pieces = [[ring] for ring in rings]
    kind, coordinates = ("Polygon", pieces[0]) if len(pieces) == 1 else ("MultiPolygon", pieces)
    geometry = {"type": kind, "coordinates": coordinates} if pieces else None
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return b",\n" + json_line(feature).rstrip()


def write_collection(file: BinaryIO, runs: Iterable[bytes | memoryview]) -> None:
    """Write runs of features, each of which starts with a comma."""
    file.write(b'{"type":"FeatureCollection","features":[')
    for at, run in enumerate(filter(len, runs)):
        file.write(run if at else run[1:])
    file.write(b"\n]}\n")
