"""HDBSCAN and dendrograms on public data: python checks/density.py DATA_FOLDER."""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from clusterctl.core.blocks import as_blocks
from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.core.hierarchy.fit import fit_dendrogram
from clusterctl.core.metrics.external import compare
from clusterctl.core.scaling import choose_scaling
from clusterctl.settings.dendrogram import DendrogramSettings
from clusterctl.settings.hdbscan import HdbscanSettings


def load(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def no_options(rows, _):
    return fit_hdbscan(choose_scaling(as_blocks(rows), "auto").apply(rows)).labels


def given_k(rows, k):
    return fit_hdbscan(rows, HdbscanSettings(k=k, assign_noise=True)).labels


def genie(rows, k):
    return fit_dendrogram(rows, DendrogramSettings(linkage="genie", k=k)).labels


def battery(folder):
    """Rows whose truth is noise are left out of the index, and predicted noise is one cluster."""
    entries = csv.DictReader((folder / "battery/reference.csv").read_text().splitlines())
    sets = [(load(folder / f"battery/{each['set']}.csv.gz"), int(each["k"])) for each in entries]
    for name, method, target in (
        ("hdbscan", no_options, 0.72),
        ("hdbscan -k K --assign-noise --scale none", given_k, 0.77),
        ("dendrogram --linkage genie -k K --scale none", genie, 0.72),
    ):
        indices = []
        for table, k in sets:
            known = table[:, -1] > 0
            indices.append(compare(table[known, -1], method(table[:, :-1], k)[known]).ari)
        mean = np.mean(indices)
        yield f"{name}: mean adjusted Rand index {mean:.3f} (target {target})", mean >= target


def watermelon(folder):
    rows = load(folder / "watermelon/watermelon4.csv")[:, 1:]
    case = json.loads((folder / "watermelon/expected.json").read_text())["agnes_complete"]
    for name, expected in (case["book"] | case["computed"]).items():
        if name.startswith("k"):
            settings = DendrogramSettings(linkage="complete", k=len(expected))
            labels = fit_dendrogram(rows, settings).labels
            ours = [(np.flatnonzero(labels == each) + 1).tolist() for each in range(len(expected))]
            yield f"watermelon: AGNES with {len(ours)} clusters", sorted(ours) == sorted(expected)


def earthquakes(folder):
    """The largest clusters are well-known seismic regions, each within a few degrees."""
    with tempfile.TemporaryDirectory() as scratch:
        words = ["hdbscan", folder / "real/usgs_earthquakes_all_month.csv", "--metric", "haversine"]
        words += ["--keep", "latitude,longitude", "-q", "--plot", Path(scratch, "tree.png")]
        done = subprocess.run(
            [sys.executable, "-m", "clusterctl", *words], stdout=subprocess.PIPE, check=True
        )
    table = np.loadtxt(done.stdout.decode().splitlines(), delimiter=",", skiprows=1)
    places, labels = table[:, :2], table[:, 2]
    for number, (name, place) in enumerate(
        {"Puerto Rico": (18, -67), "Ridgecrest": (35.8, -117.6), "Hawaii": (19.3, -155.4)}.items()
    ):
        own = places[labels == number]
        yield f"earthquakes: {len(own):,} around {name}", np.abs(own - place).max() < 3
    yield f"earthquakes: {np.mean(labels < 0):.1%} noise", np.mean(labels < 0) < 0.2


def main(folder):
    results = [each for check in (battery, watermelon, earthquakes) for each in check(Path(folder))]
    for figure, met in results:
        print("ok    " if met else "MISSED", figure)
    return not all(met for _, met in results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
