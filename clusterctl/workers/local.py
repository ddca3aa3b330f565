"""`--scheduler local`: a scheduler and a worker on loopback, in a process that cannot outlive us.

That process ends when its standard input closes, which happens however its parent ends. Kernels
release the GIL, so one worker with a thread for each processor is enough. Whoever reaches a Dask
port can run code, so they require a TLS key that is made for this run and passed through a pipe.
"""

import asyncio
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import dask
from distributed import Scheduler, Security, Worker

from clusterctl.errors import ClusterError
from clusterctl.files.store.budget import Budget

LOOPBACK = "127.0.0.1"


@contextmanager
def cluster(budget: Budget) -> Iterator[tuple[str, Security]]:
    """The address of a new cluster, and its key."""
    words = [sys.executable, "-P", "-m", __name__, str(budget.threads), str(budget.limit)]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    # In a session of its own, Ctrl-C does not reach it before it can tidy up.
    with subprocess.Popen(
        words, stdin=pipe, stdout=pipe, stderr=quiet, start_new_session=True
    ) as process:
        if not (answer := process.stdout and process.stdout.readline()):
            raise ClusterError("the local cluster did not start: try `dask scheduler` to see why")
        yield pickle.loads(bytes.fromhex(answer.decode()))


async def _serve(threads: int, memory: int, folder: str) -> None:
    # Even without a dashboard both serve HTTP, on every interface unless they are told one.
    private = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    private |= {"protocol": "tls", "security": (security := Security.temporary())}
    settings = {
        "temporary-directory": folder,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.memory.pause": False,  # no other worker could take over
        "distributed.worker.profile.enabled": False,
    }
    with dask.config.set(settings):
        async with (
            Scheduler(port=0, **private) as scheduler,
            Worker(scheduler.address, nthreads=threads, memory_limit=memory, **private) as worker,
        ):
            scheduler.http_server.stop()
            worker.http_server.stop()
            print(pickle.dumps((scheduler.address, security)).hex(), flush=True)
            await scheduler.finished()


def _end_with_parent(folder: str) -> NoReturn:
    sys.stdin.read()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # the parent's blocked signals are inherited
    scratch = tempfile.mkdtemp(prefix="clusterctl-workers-")
    threading.Thread(target=_end_with_parent, args=[scratch]).start()
    try:
        asyncio.run(_serve(int(sys.argv[1]), int(sys.argv[2]), scratch))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)
