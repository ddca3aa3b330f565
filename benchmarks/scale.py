"""Tables larger than memory, and Dask: `python -m benchmarks.scale {memory,passes,cluster} ROWS`.

memory   whole runs under --memory-limit 600M, on a tenth of the rows and on all
passes   one EM pass over blocks in memory and on disk
cluster  two workers on loopback: the bytes and overhead of a pass, and k-means against dask-ml
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.data import FOLDER
from benchmarks.harness import ROOT
from benchmarks.peers import best_of
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.iteration import Stopping
from clusterctl.core.mixture.em.run import Run, advance
from clusterctl.features.dataset import read_dataset
from clusterctl.files.read.tables import open_table
from clusterctl.files.store.budget import Budget
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading

WIDTH, K, LIMIT, GROUP_ROWS = 8, 10, 600 << 20, 250_000


def table(rows):
    """A Parquet file of K rotated Gaussians of unequal size, written a group at a time."""
    path = FOLDER / f"scale-{rows}.parquet"
    if path.exists():
        return path
    FOLDER.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    shares, centres = random.dirichlet([4] * K), random.normal(0, 2, (K, WIDTH))
    shapes = random.uniform(0.4, 1.6, (K, WIDTH, 1))
    shapes = shapes * np.linalg.qr(random.standard_normal((K, WIDTH, WIDTH)))[0]
    schema = pa.schema([(f"x{at}", pa.float64()) for at in range(WIDTH)])
    with parquet.ParquetWriter(draft := f"{path}.part", schema, use_dictionary=False) as writer:
        for start in range(0, rows, GROUP_ROWS):
            sizes = random.multinomial(min(GROUP_ROWS, rows - start), shares)
            groups = [random.standard_normal((n, WIDTH)) for n in sizes]
            values = np.vstack([g @ s + c for g, s, c in zip(groups, shapes, centres, strict=True)])
            values = values[random.permutation(len(values))]
            writer.write_table(pa.table(list(values.T), schema=schema))
    return Path(draft).replace(path)


def clusterctl(*words):
    """The seconds, peak megabytes and summary of a whole run."""
    with tempfile.TemporaryDirectory() as folder:
        timed = [sys.executable, "-S", ROOT / "benchmarks/stopwatch.py"]
        command = [
            sys.executable,
            "-m",
            "clusterctl",
            *map(str, words),
            "-q",
            "--summary",
            "s.json",
        ]
        seconds, peak = map(float, subprocess.check_output([*timed, *command], cwd=folder).split())
        return seconds, peak, json.loads(Path(folder, "s.json").read_text())["fit"]


def memory(rows):
    for name in ("fit-gmm", "kmeans"):
        words = name, "-k", K, "--memory-limit", LIMIT, "-m", "model.json", "-o", "out.parquet"
        clusterctl(*words, table(GROUP_ROWS))  # compiles
        for count in (rows // 10, rows):
            # The first run leaves the table in the system's cache, whatever its size.
            runs = [clusterctl(*words, table(count)) for _ in range(2)]
            seconds, peak, fit = min(runs, key=lambda run: run[0])
            print(f"{name} {count:,} rows: {seconds:.1f} s, {peak:.0f} MB, {fit}", flush=True)


def em_pass(blocks, k):
    """A function that makes one full-covariance pass."""
    means, shapes = blocks.sample(k, seed=0).rows, np.array([np.eye(WIDTH) + 0.5] * k)
    run = Run.at(Components.of(np.ones(k), means, shapes), "VVV", np.full(WIDTH, 1e-8))
    return partial(advance, blocks, [run], Stopping(0.0, 1))


def passes(rows):
    for place, budget in (("memory", Budget()), ("disk", Budget.of(LIMIT, 2))):
        with open_table(Reading(data=str(table(rows))), budget=budget) as opened:
            blocks = read_dataset(opened, Choosing()).blocks
            for k in (3, K):
                print(f"{place}, k {k}: {best_of(em_pass(blocks, k))[0]:.2f} s", flush=True)
        del blocks


@contextmanager
def two_workers():
    from distributed import Client, LocalCluster

    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as local, Client(local) as client:
        yield client


def cluster(rows):
    with two_workers() as client:
        _pass_costs(client, rows)
        words = "kmeans", "-k", K, "--scheduler", client.scheduler.address, "-o", "out.parquet"
        _dask_ml(table(GROUP_ROWS))  # both sides start with their libraries loaded on the workers
        clusterctl(*words, table(GROUP_ROWS))
        before = _bytes_sent(client)
        seconds, _, fit = clusterctl(*words, table(rows))
        print(f"clusterctl kmeans: {seconds:.1f} s, inertia {fit['inertia']:.6g}")
        print(f"its workers sent {_bytes_sent(client) - before:,} bytes", flush=True)
        print("dask-ml KMeans: {:.1f} s, inertia {:.6g}".format(*_dask_ml(table(rows))))


def _bytes_sent(client):
    return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())


def _pass_costs(client, rows):
    import cloudpickle

    from clusterctl.files.read.splitting import split
    from clusterctl.workers.shards import WorkerShards

    sizes = []

    def counted(function, *arguments):
        results = WorkerShards.fetch(shards, function, *arguments)
        sizes[:] = len(cloudpickle.dumps(function)), len(cloudpickle.dumps(results[0]))
        return results

    with open_table(Reading(data=str(table(rows)))) as opened:
        opened.remote = split(opened, partial(WorkerShards.spread, client))
        blocks = read_dataset(opened, Choosing()).blocks
    shards = blocks.shards
    idle, _ = best_of(lambda: shards.fetch(lambda _: 0), 10)
    full, _ = best_of(once := em_pass(blocks, K))
    shards.fetch = counted
    once()
    print(
        f"{len(shards)} shards; an empty pass {idle * 1e3:.0f} ms; an EM pass {full * 1e3:.0f} ms"
    )
    print("for each shard, {:,} bytes out and {:,} back".format(*sizes), flush=True)


def _dask_ml(path):
    """The seconds from the same file to a labelled folder with its defaults, and the inertia."""
    import dask.dataframe as dd
    from dask_ml.cluster import KMeans
    from dask_ml.metrics import pairwise_distances_argmin_min

    start = time.perf_counter()
    frame = dd.read_parquet(path).persist()
    rows = frame.to_dask_array(lengths=True).persist()
    model = KMeans(K, random_state=0).fit(rows)
    with tempfile.TemporaryDirectory() as folder:
        frame.assign(cluster=model.labels_).to_parquet(folder, write_index=False)
    seconds = time.perf_counter() - start
    # Its own `inertia_` can be a sum of distances that are not squared.
    _, distances = pairwise_distances_argmin_min(rows, model.cluster_centers_)
    return seconds, float((distances**2).sum())


if __name__ == "__main__":
    {"memory": memory, "passes": passes, "cluster": cluster}[sys.argv[1]](int(sys.argv[2]))
