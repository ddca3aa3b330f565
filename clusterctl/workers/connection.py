"""Reaching a cluster, making sure that it can do the work, and saying so when it fails."""

import asyncio
import logging
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from distributed import Client, KilledWorker, Security, __version__, rpc
from distributed.comm import CommClosedError
from distributed.versions import VersionMismatchWarning

from clusterctl.errors import ClusterError, UsageError
from clusterctl.files.read.splitting import Spread
from clusterctl.files.store.budget import Budget
from clusterctl.workers import local, tasks
from clusterctl.workers.shards import WorkerShards

CONNECT_SECONDS = 5
WORKER_SECONDS = 10
SILENT_SECONDS = 60


@contextmanager
def connect(address: str, budget: Budget) -> Iterator[Spread]:
    """The way to hand shards to the cluster at an address, or to a `local` one of this size."""
    for name in ("distributed", "distributed.client", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # failures get one line, below
    warnings.simplefilter("ignore", VersionMismatchWarning)
    warnings.filterwarnings("ignore", "Sending large graph")  # it is the model, which has to go
    with ExitStack() as stack:
        own = stack.enter_context(local.cluster(budget)) if address == "local" else None
        client = _client(*(own or (address, Security())))
        stack.callback(client.close, CONNECT_SECONDS)
        threading.Thread(target=_close_when_silent, args=[client], daemon=True).start()
        try:
            _check(client, address)
            yield partial(WorkerShards.spread, client)
        except KilledWorker as error:
            raise ClusterError(
                "workers keep dying on one shard of the table: give them more memory"
            ) from error
        except Exception as error:
            lost = isinstance(error, CancelledError | CommClosedError) or client.status != "running"
            if lost:
                raise ClusterError(f"lost the connection to the scheduler at {address}") from error
            raise


def _client(address: str, security: Security) -> Client:
    try:
        # Asked apart, as a client fails to register with a scheduler of a distant version.
        theirs = asyncio.run(asyncio.wait_for(_dask_version(address, security), CONNECT_SECONDS))
        if theirs == __version__:
            return Client(
                address,
                timeout=CONNECT_SECONDS,
                security=security,
                set_as_default=False,
                name="clusterctl",
            )
    except ValueError as error:
        raise UsageError(
            f"--scheduler {address}: expected tcp://HOST:PORT, tls://HOST:PORT or local"
        ) from error
    except (OSError, TypeError, RuntimeError) as error:
        reason = f" ({error})" if str(error) else ""
        raise ClusterError(
            f"no Dask scheduler answers at {address}{reason}: check the address and Dask's TLS "
            "settings, start one with `dask scheduler`, or use --scheduler local"
        ) from error
    raise ClusterError(tasks.mismatch("the scheduler", f"Dask {theirs}", tasks.version()))


async def _dask_version(address: str, security: Security) -> str:
    async with rpc(address, connection_args=security.get_connection_args("client")) as scheduler:
        return str((await scheduler.versions())["packages"]["distributed"])


def _close_when_silent(client: Client) -> None:
    """Dask would wait for ever on a scheduler that is frozen. Closing ends every wait."""
    with suppress(Exception):  # the run itself reports what has failed
        try:
            while client.status == "running":
                client.sync(client.scheduler.ncores_running, callback_timeout=SILENT_SECONDS)
                time.sleep(SILENT_SECONDS / 10)
        except TimeoutError:
            client.close(CONNECT_SECONDS)


def _check(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, WORKER_SECONDS)
    except TimeoutError as error:
        raise ClusterError(
            f"the scheduler at {address} has no workers that are running: "
            f"start one with `dask worker {address}`"
        ) from error
    ours = tasks.version()
    for worker, answer in sorted(client.run(tasks.version, on_error="return").items()):
        if answer != ours and not isinstance(answer, OSError):  # which means that it has just left
            theirs = answer if isinstance(answer, str) else None
            raise ClusterError(tasks.mismatch(f"the worker at {worker}", theirs, ours))
    try:
        client.run_on_scheduler(tasks.version)
    except ImportError as error:
        raise ClusterError(tasks.mismatch("the scheduler", None, ours)) from error
