"""DBSCAN. The objective is the number of noise rows, which exact methods agree on.

In ten columns the `dbscan` package finds more noise than scikit-learn-intelex and clusterctl do.
"""

from benchmarks.data import Data
from benchmarks.harness import Job, from_summary


def job(data, eps, min_samples, peers):
    script = f"python -m benchmarks.peers.dbscan {{data}} {eps} {min_samples}"
    return Job(
        f"dbscan, eps {eps}",
        data,
        f"clusterctl dbscan {{data}} --eps {eps} --min-samples {min_samples}"
        " -q -o ours.csv --summary summary.json",
        {peer: f"{script} {peer}" for peer in peers},
        target=2,
        objective=from_summary("noise_rows"),
    )


JOBS = [
    # scikit-learn-intelex compares all pairs, so a million rows take it many minutes.
    job(Data(1_000_000, 2, 10), 0.1, 10, ["dbscan"]),
    job(Data(100_000, 10, 10), 2.0, 10, ["dbscan", "scikit-learn-intelex"]),
    job(Data(300, 3, 3), 1.0, 5, ["scikit-learn"]),
]
