"""HDBSCAN and dendrograms. The objective is a total or greatest height: exact methods agree."""

from dataclasses import replace

from benchmarks.data import Data
from benchmarks.harness import Job, from_summary

FILES = "{data} -q -o ours.csv --summary summary.json"


def hdbscan(data, peer, target):
    return Job(
        f"hdbscan, against {peer}",
        data,
        f"clusterctl hdbscan {FILES}",
        {peer: f"python -m benchmarks.peers.hdbscan {{data}} {peer}"},
        target,
        from_summary("tree_length"),
    )


def dendrogram(data, linkage, peer, target):
    return Job(
        f"dendrogram, {linkage}",
        data,
        f"clusterctl dendrogram --linkage {linkage} -k {data.groups} {FILES}",
        {peer: f"python -m benchmarks.peers.dendrogram {{data}} {peer} {linkage} {data.groups}"},
        target,
        from_summary("top_height"),
    )


def first_run(job):
    peers = hdbscan(job.data, "fast_hdbscan", 1).peers
    name = f"first run, {job.name.partition(',')[0]}"
    return replace(job, name=name, peers=peers, target=1, styles=("separated",), cold=True)


NARROW, MIDDLING, SMALL = Data(1_000_000, 2, 10), Data(100_000, 10, 10), Data(300, 3, 3)
SMALL_JOBS = [hdbscan(SMALL, "scikit-learn", 2), dendrogram(SMALL, "ward", "scikit-learn", 2)]
JOBS = [
    hdbscan(NARROW, "fast_hdbscan", 5),
    hdbscan(MIDDLING, "fast_hdbscan", 5),
    hdbscan(NARROW, "quitefastmst", 1.5),
    hdbscan(MIDDLING, "quitefastmst", 1),
    hdbscan(Data(20_000, 64, 10), "quitefastmst", 2),
    dendrogram(NARROW, "single", "genieclust", 1),
    dendrogram(NARROW, "genie", "genieclust", 1),
    dendrogram(Data(50_000, 4, 10), "ward", "fastcluster", 8),
    dendrogram(Data(20_000, 6, 10), "average", "fastcluster", 2),
    dendrogram(Data(20_000, 6, 10), "complete", "fastcluster", 2),
    *SMALL_JOBS,
    *map(first_run, SMALL_JOBS),
]
