"""A cluster that cannot do the work is an error with a remedy, and never a wait without end."""

import os
import signal
from contextlib import contextmanager
from functools import partial

import distributed
import pytest

from clusterctl.errors import ClusterError
from clusterctl.files.store.budget import Budget
from clusterctl.workers import connection, shards


@pytest.fixture
def failing(bare_cluster, monkeypatch):
    """A connection that is soon out of patience, and must end with this complaint."""
    monkeypatch.setattr(shards, "POLL_SECONDS", 0.05)

    @contextmanager
    def connected(complaint):
        with (
            pytest.raises(ClusterError, match=complaint),
            connection.connect(bare_cluster.address, Budget()) as spread,
        ):
            yield spread

    yield connected
    while bare_cluster.workers:
        bare_cluster.kill_worker()


def test_a_scheduler_without_workers(bare_cluster, monkeypatch):
    monkeypatch.setattr(connection, "WORKER_SECONDS", 0.3)
    with (
        pytest.raises(ClusterError, match=f"no workers.*dask worker {bare_cluster.address}"),
        connection.connect(bare_cluster.address, Budget()),
    ):
        pass


def test_a_shard_that_kills_its_workers(bare_cluster, failing):
    bare_cluster.add_workers(1)
    with failing("workers keep dying") as spread:
        spread([1]).fetch(os._exit)


def test_the_last_worker_leaving(bare_cluster, failing, monkeypatch):
    monkeypatch.setattr(shards, "NO_WORKER_SECONDS", 0.2)
    bare_cluster.add_workers(1)
    with failing("every worker has left") as spread:
        bare_cluster.kill_worker()
        spread([1]).fetch(abs)


def test_workers_that_stay_paused(bare_cluster, failing, monkeypatch, wait_until):
    def starve(dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = 1e-9

    monkeypatch.setattr(shards, "PAUSED_SECONDS", 0.2)
    bare_cluster.add_workers(1)
    client = bare_cluster.client
    with failing("every worker is paused") as spread:
        client.run(starve)
        wait_until(lambda: not client.sync(client.scheduler.ncores_running))
        spread([1]).fetch(abs)


@pytest.mark.parametrize("in_mid_task", [False, True])
def test_a_frozen_scheduler(bare_cluster, failing, monkeypatch, in_mid_task):
    monkeypatch.setattr(connection, "SILENT_SECONDS", 2)
    bare_cluster.add_workers(1)
    freeze = partial(os.kill, bare_cluster.scheduler.pid)
    try:
        with failing("lost the connection") as spread:
            if not in_mid_task:
                freeze(signal.SIGSTOP)
            list(spread([signal.SIGSTOP]).stream(freeze))
    finally:
        freeze(signal.SIGCONT)


def test_a_scheduler_with_another_dask_is_named(bare_cluster, monkeypatch):
    monkeypatch.setattr(connection, "__version__", "2020.12.0")
    with (
        pytest.raises(ClusterError, match=f"the scheduler has Dask {distributed.__version__}"),
        connection.connect(bare_cluster.address, Budget()),
    ):
        pass
