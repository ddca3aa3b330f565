"""k-means and LVQ on public data: python checks/kmeans.py DATA_FOLDER [SEED]."""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.lvq.training import Examples, train
from clusterctl.core.metrics.external import compare
from clusterctl.core.progress import silent
from clusterctl.settings.kmeans import KMeansSettings
from clusterctl.settings.lvq import LvqSettings

CUSTOMERS = ["Mall_Customers", "Wholesale customers data", "CC GENERAL", "marketing_campaign"]


def load(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def battery(folder, seed):
    excess = {}
    for entry in csv.DictReader((folder / "reference.csv").read_text().splitlines()):
        rows = load(folder / f"{entry['set']}.csv.gz")[:, :-1]
        fit = fit_kmeans(rows, KMeansSettings(k=int(entry["k"]), seed=seed))
        excess[entry["set"]] = fit.inertia / float(entry["best_known_inertia"]) - 1
    worst, mean = max(excess, key=excess.get), np.mean([*excess.values()])
    yield f"inertia over the best known: worst {excess[worst]:+.3%} ({worst})", excess[worst] < 0.01
    yield f"inertia over the best known: mean of {len(excess)} sets {mean:+.3%}", mean < 0.001

    table = load(folder / "sipu-birch1.csv.gz")
    rows, truth = table[:, :-1], table[:, -1]
    labels = fit_kmeans(rows, KMeansSettings(k=100, seed=seed)).model.predict(rows)
    counts = compare(truth, labels).table
    larger = np.maximum(counts.sum(axis=1), counts.sum(axis=0)[counts.argmax(axis=1)])
    found = (counts.max(axis=1) > 0.8 * larger).sum()  # a class and a cluster are mostly each other
    yield f"birch1: {found} of 100 clusters found", found == 100


def customers(folder, seed):
    """Usable means a few segments, none of which is nearly everybody or nearly nobody."""
    for name in CUSTOMERS:
        with tempfile.TemporaryDirectory() as scratch:
            summary = Path(scratch, "summary.json")
            words = ["kmeans", folder / f"{name}.csv", "--seed", str(seed), "--summary", summary]
            subprocess.run(
                [sys.executable, "-m", "clusterctl", *words], capture_output=True, check=True
            )
            sizes = np.array(json.loads(summary.read_text())["sizes"])
        shares = sizes / sizes.sum()
        usable = 2 <= len(shares) <= 10 and shares.max() < 0.9 and shares.min() > 0.02
        yield f"{name}: {', '.join(f'{share:.0%}' for share in shares)}", usable


def watermelon(folder, _):
    rows = load(folder / "watermelon4.csv")[:, 1:]
    expected = json.loads((folder / "expected.json").read_text())

    def same(ours, theirs):
        return np.allclose(sorted(np.asarray(ours).tolist()), sorted(theirs), atol=0.001)

    for ids in ([6, 12, 24], [6, 12, 27]):
        case = expected["kmeans_start_" + "_".join(map(str, ids))]
        known = case["book"] | case["computed"]
        fit = fit_kmeans(rows, KMeansSettings(), start=rows[np.array(ids) - 1], trace=True)
        right = (
            same(fit.steps[1].centers, known["round1_means"])
            and fit.iterations == known["first_round_without_change"]
            and abs(fit.inertia - known["sse"]) < 1e-8
        )
        yield f"watermelon from {ids}: {fit.iterations} rounds, inertia {fit.inertia:.8f}", right

    book = expected["lvq"]["book"]
    points = rows[np.array(book["prototype_rows"]) - 1]
    owners = (np.array(book["prototype_classes"]) == "c2").astype(np.int64)
    example = Examples(rows[[book["sample"] - 1]], np.array([0]), np.ones(1))
    train(
        example, points, owners, LvqSettings(variant="lvq1", learning_rate=book["eta"]), 1, silent
    )
    right = np.allclose(points[4], expected["lvq"]["computed"]["new_p5"], atol=1e-9)
    yield f"watermelon LVQ step: {points[4].round(4)}", right


def main():
    data, seed = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    missed = False
    for check, folder in (battery, "battery"), (customers, "real"), (watermelon, "watermelon"):
        for figure, met in check(data / folder, seed):
            print(figure if met else f"{figure}  MISSED", flush=True)
            missed |= not met
    sys.exit(missed)


main()
