"""DBSCAN on public data: python checks/dbscan.py DATA_FOLDER."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import DBSCAN

from clusterctl.core.dbscan import fit_dbscan
from clusterctl.core.metrics.external import compare
from clusterctl.core.spatial.distances import EARTH_RADIUS
from clusterctl.settings.dbscan import DbscanSettings


def load(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def same_as(fit, peer):
    """Whether core rows, their clusters and noise agree. Border rows may differ, by design."""
    return (
        np.array_equal(np.flatnonzero(fit.core), peer.core_sample_indices_)
        and np.array_equal(fit.labels < 0, peer.labels_ < 0)
        and compare(fit.labels[fit.core], peer.labels_[fit.core]).ari == 1
    )


def watermelon(folder):
    expected = json.loads((folder / "expected.json").read_text())["dbscan_eps_0.11_minpts_5"]
    fit = fit_dbscan(load(folder / "watermelon4.csv")[:, 1:], DbscanSettings(eps=0.11))
    ids, shared = (
        np.arange(1, 31),
        {*expected["computed"]["border_rows_reachable_from_two_clusters"]},
    )
    ours = {frozenset(ids[fit.labels == label].tolist()) - shared for label in fit.model.clusters}
    yield "watermelon: core rows", ids[fit.core].tolist() == expected["book"]["core"]
    yield "watermelon: noise", ids[fit.labels < 0].tolist() == expected["computed"]["noise"]
    book = {frozenset(cluster) - shared for cluster in expected["book"]["clusters"]}
    yield "watermelon: clusters, but for the rows that border two", ours == book


def battery(folder):
    scores, agreed = [], []
    for entry in csv.DictReader((folder / "reference.csv").read_text().splitlines()):
        table = load(folder / f"{entry['set']}.csv.gz")
        rows, truth = table[:, :-1], table[:, -1]
        fit = fit_dbscan(rows)
        scores.append(compare(truth[truth > 0], fit.labels[truth > 0]).ari)
        agreed.append(
            same_as(fit, DBSCAN(eps=fit.model.eps, min_samples=fit.min_samples).fit(rows))
        )
    yield f"battery: {sum(agreed)} of {len(agreed)} sets equal scikit-learn's", all(agreed)
    mean = np.mean(scores)
    yield f"battery: mean adjusted Rand index with no options {mean:.3f}", mean > 0.52


def earthquakes(path):
    records = csv.DictReader(path.read_text().splitlines())
    rows = np.array([[row["latitude"], row["longitude"]] for row in records], dtype=float)
    fit = fit_dbscan(rows, DbscanSettings(metric="haversine", eps="10km"))
    peer = DBSCAN(eps=10 / EARTH_RADIUS, metric="haversine").fit(np.radians(rows))
    count = len(fit.model.clusters)
    yield f"earthquakes: {count} clusters at 10 km, as scikit-learn has", same_as(fit, peer)


def main(folder):
    results = [
        *watermelon(folder / "watermelon"),
        *battery(folder / "battery"),
        *earthquakes(folder / "real" / "usgs_earthquakes_all_month.csv"),
    ]
    for line, met in results:
        print("ok    " if met else "MISSED", line)
    return not all(met for _, met in results)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
