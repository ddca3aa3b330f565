"""--clusters, for one fit or those of all groups."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from clusterctl.errors import UsageError
from clusterctl.files.write.atomic import atomic_file
from clusterctl.files.write.extensions import clusters_format
from clusterctl.files.write.geojson import polygon_feature, write_collection
from clusterctl.files.write.reports import write_delimited, write_json
from clusterctl.fitting.clusters import cluster_outlines, cluster_table
from clusterctl.fitting.result import Result


def write_clusters(path: str, fits: Sequence[tuple[Mapping[str, str], Result]]) -> None:
    """Write a row for each cluster of each result, after the cells of that result's key."""
    header, records = dict[str, None](), list[dict[str, Any]]()
    for key, result in fits:
        table = cluster_table(result)
        if taken := key.keys() & table.keys():
            raise UsageError(f"--clusters has a column {min(taken)!r} of its own: rename yours")
        header |= dict.fromkeys([*key, *table])  # groups may differ in their features
        rows = zip(*(cells.tolist() for cells in table.values()), strict=True)
        records += [{**key, **dict(zip(table, row, strict=True))} for row in rows]
    if (form := clusters_format(path)) == "geojson":
        outlines = chain.from_iterable(cluster_outlines(result) for _, result in fits)
        with atomic_file(path) as file:
            write_collection(file, map(polygon_feature, records, outlines))
    elif form == "json":
        write_json(path, records)
    else:
        lines = [list(map(record.get, header)) for record in records]
        write_delimited(path, list(header), lines, "\t" if form == "tsv" else ",")
