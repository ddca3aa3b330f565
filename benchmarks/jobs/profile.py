"""`profile` against pandas, on a table that k-means has labelled."""

from benchmarks.data import Data
from benchmarks.harness import Job

JOBS = [
    Job(
        name,
        data,
        ours="clusterctl profile labelled.csv -q -o profile.json",
        peers={"pandas": "python -m benchmarks.peers.profile_pandas labelled.csv"},
        target=2,
        setup=f"clusterctl kmeans {{data}} -k {data.groups} -q -o labelled.csv",
    )
    for name, data in [("profile", Data(1_000_000, 20, 8)), ("profile, small", Data(300, 3, 3))]
]
