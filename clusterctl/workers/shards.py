"""Shards as Dask futures: one task for each shard, on the worker that holds it.

Every value is the result of a task, so the scheduler makes again whatever a lost worker held.
"""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, Future

from clusterctl.errors import ClusterError
from clusterctl.files.store.shards import Shards
from clusterctl.workers import tasks

T = TypeVar("T")
R = TypeVar("R")

POLL_SECONDS = 2
NO_WORKER_SECONDS = 30  # time for one to be restarted
PAUSED_SECONDS = 300  # time for a worker to finish its tasks and spill to disk


class WorkerShards(Shards[T]):
    """Futures, or else small pickled values that go to whichever worker is free."""

    remote = True

    def __init__(self, client: Client, values: Sequence[Future | bytes]) -> None:
        self.client, self.values = client, values

    @classmethod
    def spread(cls, client: Client, values: Sequence[T]) -> "WorkerShards[T]":
        """A shard for each of these small values."""
        return cls(client, [cloudpickle.dumps(value) for value in values])

    def __len__(self) -> int:
        return len(self.values)

    def map(self, function: Callable[..., R], *arguments: Sequence[Any]) -> Shards[R]:
        return WorkerShards(self.client, self._submit("keep", function, arguments))

    def fetch(self, function: Callable[..., R], *arguments: Sequence[Any]) -> list[R]:
        futures = self._submit("pass", function, arguments)
        for future in futures:  # in order, so the first fault in the table is the one reported
            self._wait(future)
        return list(self.client.gather(futures))

    def stream(self, function: Callable[..., R]) -> Iterator[R]:
        step = max(len(self.client.nthreads()), 1)
        for start in range(0, len(self), step):
            yield from WorkerShards(self.client, self.values[start : start + step]).fetch(function)

    def _submit(
        self, name: str, function: Callable[..., Any], arguments: Sequence[Sequence[Any]]
    ) -> list[Future]:
        # Not as keywords of `map`: Dask keys one of over 100 KB by its name alone, so passes clash.
        call = partial(tasks.call, function=cloudpickle.dumps(function), caller=tasks.version())
        group, places = f"clusterctl-{name}-{uuid.uuid4().hex}", range(len(self))
        own = [cloudpickle.dumps([each[at] for each in arguments]) for at in places]
        keys = [(group, at) for at in places]
        return list(self.client.map(call, self.values, own, key=keys, pure=False))

    def _wait(self, future: Future) -> None:
        """Dask would wait for ever on workers that are gone, or paused for lack of memory."""
        present = running = time.monotonic()
        while not _is_done(future):
            now = time.monotonic()
            if self.client.nthreads():
                present = now
            if self.client.sync(self.client.scheduler.ncores_running):
                running = now
            if now - present > NO_WORKER_SECONDS:
                raise ClusterError("every worker has left the cluster: look at their logs")
            if now - running > PAUSED_SECONDS:
                raise ClusterError("every worker is paused for lack of memory: give them more")
        if future.status in ("error", "cancelled"):
            future.result()


def _is_done(future: Future) -> bool:
    """Whether a task has ended, or ends soon."""
    if not future.done():
        with suppress(TimeoutError):
            future.exception(POLL_SECONDS)
    return bool(future.done())
