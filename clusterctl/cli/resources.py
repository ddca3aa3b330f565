"""What a run may use: --memory-limit, the threads that fit in it, and --scheduler's workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from clusterctl import machine
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.files.store.budget import DRAWING, LEAST, Budget
from clusterctl.settings.jobs import Options

if TYPE_CHECKING:
    from clusterctl.files.read.tables import Table

MEMORY_SHARE = 0.75


def budget_of(options: Options) -> Budget:
    """The run's budget. From here on, no more threads are used than it affords."""
    from clusterctl.core.threads import set_threads, thread_count

    usual = max(int(MEMORY_SHARE * machine.memory()), LEAST + DRAWING)
    limit, drawing = options.limiting.memory_limit or usual, options.plotting.plot is not None
    budget = Budget.of(limit, thread_count(), drawing=drawing)
    set_threads(budget.threads)
    return budget


@contextmanager
def distributed(table: "Table", address: str | None) -> Iterator[None]:
    """Have the table's rows worked on by the cluster at an address, if there is one."""
    if address is None:
        yield
        return
    if any(file.source.piped for file in table.files):
        raise UsageError("workers read their own rows, so --scheduler needs files, not a pipe")
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise UsageError("--scheduler needs the dask extra: pip install 'clusterctl[dask]'")
    screen.progress("connecting", 0, None)
    from clusterctl.files.read.splitting import split
    from clusterctl.workers.connection import connect

    with connect(address, table.budget) as spread:
        table.remote = split(table, spread)
        yield
