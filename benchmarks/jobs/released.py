"""The first run, real tables and embeddings, against the last release.

They are timed only if CLUSTERCTL_RELEASED is the command of that release, installed elsewhere.
"""

import os
from dataclasses import replace

from benchmarks.harness import Job
from benchmarks.jobs.leiden import Vectors
from benchmarks.jobs.mixtures import SMALL
from benchmarks.jobs.segment import PUBLIC, Published

RELEASED = os.environ.get("CLUSTERCTL_RELEASED")
CARDS = Published(8950, 18, 0, name="real/CC GENERAL.csv")
REAL = {
    "credit cards": CARDS,
    "earthquakes": Published(11_413, 22, 0, name="real/usgs_earthquakes_all_month.csv"),
    "telco": Published(7043, 21, 0, name="tables/telco_churn.csv"),
    "RFM": Published(3711, 7, 0, name="tables/rfm_retail.csv"),
}


def job(name, words, data, target, style="real", theirs=None):
    ours = f"clusterctl {words} -q -o out.csv"
    peer = f"env -u PYTHONPATH {RELEASED} {theirs or words} -q -o out.csv"  # or it would import us
    return Job(name, data, ours, {"the last release": peer}, target, styles=(style,))


def first_run(command, target):
    arguments = "$ROOT/sample_data/three_gaussians.csv"
    words, theirs = f"{command} {arguments}", f"select-k {arguments}"
    data = replace(SMALL, rows=12_000, columns=2)
    return replace(job(f"first {command}", words, data, target, "separated", theirs), cold=True)


JOBS = []
if RELEASED:
    EMBEDDINGS, VECTORS = Vectors(6000, 384, 20), "{data} -c embedding"
    JOBS += [
        first_run("select-k", 3),
        first_run("segment", 2),
        job("select-k, embeddings", f"select-k {VECTORS}", EMBEDDINGS, 15, "separated"),
        job("kmeans with no k, embeddings", f"kmeans {VECTORS}", EMBEDDINGS, 3, "separated"),
    ]
if RELEASED and PUBLIC:
    JOBS += [job(f"select-k, {name}", "select-k {data}", data, 2) for name, data in REAL.items()]
    JOBS += [
        job(f"select-k {option}", f"select-k {{data}} {option}", CARDS, 5)
        for option in ("--stability 10", "--criterion cv")
    ]
