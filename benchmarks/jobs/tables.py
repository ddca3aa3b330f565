"""Reading a table and writing it with one more column, which every row command pays for."""

from benchmarks.data import Data
from benchmarks.harness import Job

COPY = "python -m benchmarks.peers.tables"

JOBS = [
    Job(
        "read and write CSV",
        data,
        ours=f"{COPY} clusterctl {{data}}",
        peers={"pyarrow": f"{COPY} pyarrow {{data}}"},
        target=1 / 1.3,
        styles=("separated",),
    )
    for data in (Data(1_000_000, 10, 10), Data(1_000_000, 10, 10, gaps=0.005), Data(10_000, 768, 2))
]
