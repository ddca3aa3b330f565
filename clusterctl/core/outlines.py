"""The outline of places on a map of longitude and latitude, as RFC 7946 (GeoJSON) wants it.

There an edge is straight on that map, so the outline is the convex hull on it, by Andrew's monotone
chain, in O(n log n). It goes the short way round the globe and is cut at the date line.
"""

from itertools import pairwise, product

import numpy as np

from clusterctl.core.arrays import Floats

Point = tuple[float, float]  # longitude and latitude, in degrees
Ring = list[Point]

MARGIN = 1e-5  # about a metre, so that one place or a line of them has an area too
DECIMALS = 7


def wrapped(longitudes: Floats) -> Floats:
    """Longitudes from -180 to 180. Those that are already are not rounded."""
    return np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)


def outline(latitudes: Floats, longitudes: Floats) -> list[Ring]:
    """One closed, anticlockwise ring around the places, or one for each side of the date line.

    Places that surround a pole get the whole cap, out to the latitude of the furthest.
    """
    longitudes = wrapped(longitudes)
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    south, north = float(latitudes.min()), float(latitudes.max())
    if gaps.max() <= 180 and (south > 0 or north < 0):
        corners = list(product((-180.0, 180.0), (south, 90.0) if south > 0 else (-90.0, north)))
        hull = _hull(_widened(corners, 0))
    else:
        unbroken = np.where(longitudes < ordered[gaps.argmax()], longitudes + 360, longitudes)
        corners = _hull(list(zip(unbroken.tolist(), latitudes.tolist(), strict=True)))
        hull = _hull(_widened(corners, MARGIN))
    west, east = min(hull)[0], max(hull)[0]
    shifts = [shift for shift in (0, 360, -360) if west < shift + 180 and east > shift - 180]
    rings = [_within(hull, shift) for shift in shifts]
    return [[*ring, ring[0]] for ring in rings]


def _widened(points: Ring, sideways: float) -> Ring:
    return [
        (round(x + dx, DECIMALS), min(max(round(y + dy, DECIMALS), -90), 90))
        for (x, y), dx, dy in product(points, (-sideways, sideways), (-MARGIN, MARGIN))
    ]


def _hull(points: Ring) -> Ring:
    """The corners, anticlockwise."""

    def chain(ordered: Ring) -> Ring:
        kept: Ring = []
        for x, y in ordered:
            while len(kept) > 1:
                (x0, y0), (x1, y1) = kept[-2:]
                if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):  # it turns left
                    break
                kept.pop()
            kept.append((x, y))
        return kept[:-1]

    ordered = sorted(set(points))
    return chain(ordered) + chain(ordered[::-1]) or ordered


def _within(hull: Ring, shift: int) -> Ring:
    """The part of a convex ring within 180° of a longitude, moved to lie around 0."""
    points = [(round(x - shift, DECIMALS), y) for x, y in hull]
    crossings = [
        (edge, y0 + (y1 - y0) * (edge - x0) / (x1 - x0))
        for ((x0, y0), (x1, y1)), edge in product(pairwise([*points, points[0]]), (-180.0, 180.0))
        if min(x0, x1) < edge < max(x0, x1)
    ]
    return _hull([point for point in points if abs(point[0]) <= 180] + crossings)
