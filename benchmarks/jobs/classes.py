"""Latent classes against StepMix. Both fit diagonal Gaussians beside the categories."""

from benchmarks.harness import Job, from_summary
from benchmarks.jobs.segment import Customers

OURS = "clusterctl fit-gmm {data} -k 5 --categorical auto -o out.csv --summary summary.json"

JOBS = [
    Job(
        "fit-gmm, categories",
        Customers(500_000, 15, 5),
        OURS,
        {"StepMix": "python -m benchmarks.peers.classes {data} 5"},
        10,
        from_summary("log_likelihood"),
    )
]
