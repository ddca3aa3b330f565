"""k-means on numbers and categories, against a one-hot script."""

from benchmarks.harness import Job
from benchmarks.jobs.segment import Customers

JOBS = [
    Job(
        "kmeans, categories",
        Customers(1_000_000, 15, 5),
        "clusterctl kmeans {data} -k 5 --categorical auto -o out.csv",
        {"scikit-learn": "python -m benchmarks.peers.one_hot {data} 5"},
        3,
        styles=("separated", "overlapping"),
    )
]
