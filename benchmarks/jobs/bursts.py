"""DBSCAN in space and time, against our own DBSCAN on the places of the same file."""

from benchmarks.data import Data
from benchmarks.harness import Job

COMMAND = "clusterctl dbscan events.csv -c x0,x1 --eps 0.1 --min-samples 10 -q -o ours.csv"

JOBS = [
    Job(
        "dbscan --time",
        Data(1_000_000, 2, 10),
        f"{COMMAND} --time time --within 2h",
        {"clusterctl without --time": COMMAND},
        target=0.5,
        setup="python -m benchmarks.peers.events {data} events.csv",
    )
]
