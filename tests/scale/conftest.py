"""A table in several shards, and real servers on loopback: a Dask cluster and an S3 store."""

import json
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from distributed import Client
from moto.server import DomainDispatcherApplication, create_backend_app
from pyarrow import csv, fs, parquet
from werkzeug import Request, Response
from werkzeug.serving import make_server

LOOPBACK = "127.0.0.1"
ROWS = 120_000


@pytest.fixture(scope="session")
def table():
    """Three clusters, one after another, with row numbers, weights, gaps and empty rows."""
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [ROWS // 2, ROWS // 3, ROWS // 6])
    values = rng.normal(size=(ROWS, 3)) + np.array([[0, 0, 0], [4, 1, 0], [1, 5, 3]])[truth]
    values[:, 2] *= 50
    gaps = (rng.random((ROWS, 3)) < 0.02) | (np.arange(ROWS) % 997 == 0)[:, None]
    columns = {name: pa.array(values[:, at], mask=gaps[:, at]) for at, name in enumerate("xyz")}
    return pa.table({"n": rng.permutation(ROWS), **columns, "w": rng.integers(0, 4, ROWS) / 2})


@pytest.fixture(scope="session")
def data(table, tmp_path_factory):
    """A folder that has the table as data.parquet and data.csv."""
    folder = tmp_path_factory.mktemp("data")
    parquet.write_table(table, folder / "data.parquet", row_group_size=10_000)
    csv.write_csv(table, folder / "data.csv")
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(*words, cwd=None, env=None):
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-m", *map(str, words)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, cwd=cwd, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


class Cluster:
    """`dask scheduler`, and `dask worker` processes."""

    def __init__(self, stack, folder, **env):
        self.stack, self.folder, self.workers = stack, folder, []
        self.options = [
            "--host",
            LOOPBACK,
            "--no-dashboard",
            "--dashboard-address",
            f"{LOOPBACK}:0",
        ]
        self.address = f"tcp://{LOOPBACK}:{(port := free_port())}"
        self.scheduler = self._start("scheduler", "--port", port, **env)
        self.client = stack.enter_context(Client(self.address, timeout=120, set_as_default=False))

    def add_workers(self, count, **env):
        wanted = len(self.client.nthreads()) + count
        for _ in range(count):
            words = "worker", self.address, "--nthreads", 1, "--no-nanny"
            self.workers.append(self._start(*words, **env))
        self.client.wait_for_workers(wanted, 120)

    def kill_worker(self):
        self.workers.pop().kill()
        until(lambda: len(self.client.nthreads()) == len(self.workers))

    def _start(self, *words, **env):
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | env
        command = serving("dask", *words, *self.options, cwd=self.folder, env=env)
        return self.stack.enter_context(command)


@pytest.fixture(scope="session", autouse=True)
def no_cloud():
    """Dummy credentials, so that no S3 client looks for any."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", "testing")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        yield


@pytest.fixture(scope="session")
def cluster(no_cloud, tmp_path_factory):
    """A scheduler with two workers."""
    with ExitStack() as stack:
        started = Cluster(stack, tmp_path_factory.mktemp("cluster"))
        started.add_workers(2)
        yield started


@pytest.fixture(scope="module")
def bare_cluster(tmp_path_factory):
    """A scheduler with no workers, which gives up on a task at the first death."""
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("bare")
        yield Cluster(stack, folder, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")


class Gate:
    """Stands before an S3 server, and denies the requests that `denies` picks."""

    def __init__(self):
        self.server, self.denies = DomainDispatcherApplication(create_backend_app), None

    def __call__(self, environ, respond):
        request = Request(environ)
        if not (self.denies and self.denies(request)):
            return self.server(environ, respond)
        request.get_data()
        return Response("<Error><Code>AccessDenied</Code></Error>", 403)(environ, respond)


@pytest.fixture(scope="session")
def gate():
    return Gate()


@pytest.fixture
def deny(gate):
    """`deny(rule)` has the store refuse each request that the rule is true of."""
    yield partial(setattr, gate, "denies")
    gate.denies = None


@pytest.fixture(scope="session")
def store(no_cloud, gate):
    """An S3 server with one bucket: its filesystem, and the URI of a key."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(LOOPBACK, 0, gate, threaded=True)

    def uri(key, bucket="bucket"):
        options = f"endpoint_override={LOOPBACK}:{server.port}&scheme=http&region=us-east-1"
        return f"s3://{bucket}/{key}?{options}"

    threading.Thread(target=server.serve_forever, daemon=True).start()
    files, _ = fs.FileSystem.from_uri(uri("") + "&allow_bucket_creation=true")
    files.create_dir("bucket")
    yield files, uri
    server.shutdown()


@pytest.fixture(scope="session")
def same_model():
    """Assert that two model files agree to rounding."""

    def check(path, other):
        one, two = (json.loads(each.read_text()) for each in (path, other))
        assert one["columns"] == two["columns"]
        for group in ("parameters", "fit", "digest"):
            flat, expected = _leaves(one[group]), _leaves(two[group])
            assert flat == pytest.approx(expected, rel=1e-8, abs=1e-10)

    return check


@pytest.fixture(scope="session")
def wait_until():
    return until


@pytest.fixture
def closed_port():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield held.getsockname()[1]


def _leaves(value):
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [leaf for member in members for leaf in _leaves(member)]
    return [] if isinstance(value, str) else [float(value)]
