"""k-means, whose objective is the inertia, and the silhouette."""

import json

from benchmarks.data import Data
from benchmarks.harness import Job, from_summary

PEER = "python -m benchmarks.peers"


def kmeans(name, data, libraries, target):
    ours = f"clusterctl kmeans {{data}} -k {data.groups} --scale none -o out.csv"
    peers = {each: f"{PEER}.kmeans {each} {{data}} {data.groups}" for each in libraries}
    return Job(name, data, f"{ours} --summary summary.json", peers, target, from_summary("inertia"))


def silhouette(name, data, target):
    return Job(
        name,
        data,
        "clusterctl evaluate labelled.csv --scale none -o report.json",
        {"scikit-learn": f"{PEER}.silhouette labelled.csv"},
        target,
        lambda folder: json.loads((folder / "report.json").read_text())["silhouette"],
        setup=f"clusterctl kmeans {{data}} -k {data.groups} -o labelled.csv",
    )


SCIKITS = ("scikit-learn", "scikit-learn-intelex")
WIDE, SMALL = Data(200_000, 64, 100), Data(300, 3, 3)

JOBS = [
    kmeans("kmeans", Data(2_000_000, 8, 100), SCIKITS, 3),
    kmeans("kmeans, wide", WIDE, SCIKITS, 2),
    kmeans("kmeans, wide, faiss", WIDE, ["faiss"], 1.5),
    kmeans("kmeans, small", SMALL, ["scikit-learn"], 2),
    silhouette("silhouette", Data(50_000, 10, 10), 5),
    silhouette("evaluate, small", SMALL, 2),
]
