"""`profile` against pandas' `describe`, on a table that k-means has labelled."""

from benchmarks.data import Data
from benchmarks.harness import Job

JOBS = [
    Job(
        "profile",
        Data(1_000_000, 20, 8),
        ours="clusterctl profile labelled.csv -q -o profile.csv",
        peers={"pandas": "python -m benchmarks.peers.profile_pandas labelled.csv"},
        target=2,
        setup="clusterctl kmeans {data} -k 8 -q -o labelled.csv",
    )
]
