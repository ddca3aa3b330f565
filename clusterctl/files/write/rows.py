"""Writing a table's rows again, each once and in order, with the new cells of a fit.

The input is read a second time rather than held. From CSV to CSV a row is not even parsed: its own
text is joined to the new cells.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import tee
from typing import Any, TypeVar

import numpy as np

from clusterctl.core.arrays import Bools, Columns, Floats
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.dataset import Dataset
from clusterctl.features.features import Features
from clusterctl.features.usable import UsableRows
from clusterctl.files import arrow
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.write.formatter import RowFormatter
from clusterctl.files.write.output import PREVIEW_ROWS, Encoded, row_count
from clusterctl.files.write.shards import Results, RowTotals, check_destination, write_shards
from clusterctl.settings.writing import Labelling

T = TypeVar("T")


def check_labelling(table: Table, labelling: Labelling, suffixes: Sequence[str]) -> None:
    """Refuse before the fit whatever would stop its rows from being written."""
    formatter = RowFormatter.of(table, labelling)
    formatter.check_free(labelling.column + suffix for suffix in suffixes)
    check_destination(table.shards, formatter.output)


def write_labelled(
    table: Table,
    dataset: Dataset,
    new: Columns | Callable[[Floats], Columns],
    labelling: Labelling,
    summarise: Callable[[Columns], Any] = lambda _: (),
    *,
    preview: bool = False,
    progress: Progress = silent,
) -> Any:
    """Write the table with new columns: those of all its usable rows, or a function of the rows.

    A function uses up the dataset's blocks. It returns the sum of `summarise` over the new columns.
    """
    formatter = RowFormatter.of(table, labelling, dataset.features.matched(table), preview=preview)
    arrow.release()

    def results(rows: UsableRows) -> Results[Any]:
        chunks = _new_columns(new, rows)
        return _labelled(formatter, rows.table, rows.masks(), chunks, summarise)

    return write_shards(dataset.shards, results, formatter.output, progress, dataset.rows).summary


def write_columns(
    table: Table,
    counts: Sequence[int],
    new: Columns,
    labelling: Labelling,
    features: Features | None,
    *,
    preview: bool = False,
    progress: Progress = silent,
) -> None:
    """Write the table, whose parts have `counts` rows, with masked new columns for all of them."""
    formatter = RowFormatter.of(table, labelling, features, preview=preview)
    masks = (np.ones(count, bool) for count in counts)
    results = _labelled(formatter, table, masks, [new], lambda _: ())
    write_shards(table.shards, lambda _: results, formatter.output, progress, sum(counts))


def _labelled(
    formatter: RowFormatter,
    table: Table,
    usable: Iterable[Bools],
    chunks: Iterable[Columns],
    summarise: Callable[[Columns], T],
) -> Results[T]:
    """One shard's rows with the new columns of those that are usable in each part."""
    masks, ahead = tee(usable)
    shares = _recut(chunks, (int(mask.sum()) for mask in ahead))

    def jobs() -> Iterator[tuple[Part | None, Bools, Columns, bool]]:
        # The labels alone need no second reading, and nor does what follows a preview.
        parts, done = table.parts(formatter.names), 0
        for mask, columns in zip(masks, shares, strict=True):
            shown = not formatter.output.preview or done < PREVIEW_ROWS
            part = next(parts, None) if shown and formatter.names else None
            if shown and formatter.names and part is None:
                raise DataError(f"{formatter.label} changed while it was being read")
            yield part, mask, columns, shown
            done += len(mask)

    def encode(
        job: tuple[Part | None, Bools, Columns, bool],
    ) -> tuple[Encoded | None, RowTotals[T]]:
        part, mask, columns, shown = job
        account = RowTotals(
            len(mask), len(mask) - row_count(columns), np.zeros(0), summarise(columns)
        )
        return formatter.labelled(part, columns, mask) if shown else None, account

    return in_parallel(encode, jobs())


def _new_columns(new: Columns | Callable[[Floats], Columns], rows: UsableRows) -> Iterable[Columns]:
    if not callable(new):
        return [new]
    if not rows.count:  # a stand-in shows the new columns' names and types
        return [new(np.ones((1, rows.width)))]
    return rows.last_pass(lambda block: new(block.rows))


def _recut(chunks: Iterable[Columns], sizes: Iterable[int]) -> Iterator[Columns]:
    """The same rows, in chunks of these sizes."""
    remaining = iter(chunks)
    held = next(remaining)
    for size in sizes:
        taken = [held]
        while sum(map(row_count, taken)) < size:
            taken.append(next(remaining))
        if len(taken) > 1:
            held = {name: np.concatenate([each[name] for each in taken]) for name in held}
        yield {name: values[:size] for name, values in held.items()}
        held = {name: values[size:] for name, values in held.items()}
