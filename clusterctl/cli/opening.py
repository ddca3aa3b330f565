"""Opening a command's table: within --memory-limit, and on --scheduler's workers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from clusterctl import machine
from clusterctl.cli.destinations import check_outputs, check_outside, check_places, is_in_place
from clusterctl.cli.screen import screen
from clusterctl.core.threads import set_threads, thread_count
from clusterctl.errors import UsageError
from clusterctl.files.read.tables import Table, open_table
from clusterctl.files.store.budget import DRAWING, LEAST, Budget
from clusterctl.settings.jobs import Options

if TYPE_CHECKING:
    from clusterctl.features.features import Features

MEMORY_SHARE = 0.75


@contextmanager
def opened(
    options: Options,
    appends: Sequence[str] | None = None,
    features: "Features | None" = None,
    *,
    once: bool = False,
    places: bool = False,
) -> Iterator[Table]:
    """The table, once no output would fail or destroy an input.

    A command that writes the rows again `appends` these columns. `features` are a saved model's.
    With `once`, a pipe is streamed and not kept. `places` are rows of latitude and longitude.
    """
    labelling = options.labelling
    whole_rows = appends is not None and not (labelling.keep or labelling.labels_only)
    check_places(options, labels=appends is not None, geographic=places)
    check_outputs(options, whole_rows=whole_rows)
    once = once and not is_in_place(options)  # then its end is looked at first
    budget, decimal = budget_of(options), features.decimal if features else None
    with open_table(
        options.reading,
        once=once,
        budget=budget,
        usual_decimal=decimal,
        empty_rows=labelling.labels_only,
    ) as table:
        check_outside(table, options, whole_rows=whole_rows)
        screen.warn(*table.warnings)
        with _distributed(table, options.distributing.scheduler):
            if appends is not None:
                from clusterctl.files.write.rows import check_labelling  # a report never loads it

                check_labelling(table, labelling, appends)
            yield table
            screen.warn(*table.footer_warnings())


def budget_of(options: Options) -> Budget:
    """The run's budget. From here on, no more threads are used than it affords."""
    usual = max(int(MEMORY_SHARE * machine.memory()), LEAST + DRAWING)
    limit, drawing = options.limiting.memory_limit or usual, options.plotting.plot is not None
    budget = Budget.of(limit, thread_count(), drawing=drawing)
    set_threads(budget.threads)
    return budget


@contextmanager
def _distributed(table: Table, address: str | None) -> Iterator[None]:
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
