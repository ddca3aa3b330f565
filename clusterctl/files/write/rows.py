"""Writing a table's rows again, each once and in order, with new or filled cells.

The input is read a second time rather than held. From CSV to CSV a row is not even parsed: its own
text is joined to the new cells.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Columns, Floats
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.dataset import Dataset
from clusterctl.features.features import Features
from clusterctl.features.usable import UsableRows
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.write.formatter import RowFormatter
from clusterctl.files.write.output import PREVIEW_ROWS, Encoded, Output
from clusterctl.files.write.shards import Results, RowTotals, check_destination, write_shards
from clusterctl.settings.writing import Labelling, Writing

T = TypeVar("T")

__all__ = [
    "RowTotals",
    "apply_model",
    "check_labelling",
    "fill_gaps",
    "write_arrays",
    "write_labelled",
]

ARRAY_ROWS = 1 << 15
NEW_CELLS = 1 << 19  # that a thread makes at once, since `proba` has one for each row and cluster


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
        return _labelled(formatter, rows.table, rows.masks(), chunks, labelling.column, summarise)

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
    results = _labelled(formatter, table, masks, [new], labelling.column, lambda _: ())
    write_shards(table.shards, lambda _: results, formatter.output, progress, sum(counts))


def apply_model(
    table: Table,
    features: Features,
    label: Callable[[Floats], tuple[Columns, T]],
    labelling: Labelling,
    *,
    width: int = 1,
    preview: bool = False,
    progress: Progress = silent,
) -> RowTotals[T]:
    """Stream the table through `label`, which gives usable rows `width` new cells and a summary."""
    features = features.matched(table)
    formatter = RowFormatter.of(table, labelling, features, preview=preview)

    def process(batch: tuple[Part, Floats]) -> tuple[Encoded, RowTotals[T]]:
        part, (rows, usable, gaps) = batch[0], features.usable(batch[1])
        # With no rows to label, a stand-in shows the new columns' names and types.
        columns, summary = label(rows if len(rows) else np.ones((1, features.width)))
        account = RowTotals(
            len(usable), len(usable) - len(rows), gaps, summary if len(rows) else None
        )
        return formatter.encode(part, _spread(columns, usable, labelling.column)), account

    names = list(dict.fromkeys([*formatter.names, *features.columns]))
    return _streamed(table, names, features, width, process, formatter.output, progress)


def fill_gaps(
    table: Table,
    features: Features,
    fill: Callable[[Floats], Floats],
    writing: Writing,
    *,
    preview: bool = False,
    progress: Progress = silent,
) -> RowTotals[int]:
    """Stream the table with its features' gaps filled. The summary counts the cells."""
    features = replace(features.matched(table), missing="marginalize", fill=())
    labelling = Labelling(output=writing.output, to=writing.to)
    # A stored type is kept unless the column has gaps, which takes a look at all of them.
    gappy = _gappy(table, features) if table.schema else features.columns
    formatter = RowFormatter.of(table, labelling, features, preview=preview).filling(table, gappy)
    encoders = [each for each in features.encoders if each.column in gappy]

    def process(batch: tuple[Part, Floats]) -> tuple[Encoded, RowTotals[int]]:
        part, rows = batch[0], batch[1].copy()
        gaps = np.isnan(rows)
        if (incomplete := gaps.any(axis=1)).any():
            rows[incomplete] = fill(rows[incomplete])
        rows[~gaps] = np.nan
        spans = features.spans
        filled = {
            each.column: _cells(each.decode(rows[:, spans[each.column]])) for each in encoders
        }
        account = RowTotals(len(rows), 0, gaps.sum(axis=0, dtype=np.float64), int(gaps.sum()))
        return formatter.encode(part, {}, filled), account

    return _streamed(table, table.names, features, 1, process, formatter.output, progress)


def write_arrays(
    chunks: Iterable[dict[str, NDArray[Any]]], writing: Writing, *, preview: bool = False
) -> None:
    """Write a table of our own making, from at least one chunk of named vectors."""
    output = Output.of(writing, preview=preview)

    def pieces() -> Iterator[dict[str, NDArray[Any]]]:
        for chunk in chunks:
            for start in range(0, _length(chunk) or 1, ARRAY_ROWS):
                yield {name: values[start : start + ARRAY_ROWS] for name, values in chunk.items()}
                if preview and _length(chunk) >= PREVIEW_ROWS:
                    return

    def encode(piece: dict[str, NDArray[Any]]) -> Encoded:
        return output.encode({name: arrow.from_numpy(values) for name, values in piece.items()})

    output.write(in_parallel(encode, pieces()))


def _cells(decoded: NDArray[Any]) -> NDArray[Any]:
    return decoded[:, 0] if decoded.dtype == object else decoded


def _gappy(table: Table, features: Features) -> Sequence[str]:
    def lacking(part: Part) -> Bools:
        return np.asarray(np.isnan(features.read(part)).any(axis=0))

    gaps = np.any(list(in_parallel(lacking, table.parts(features.columns))), axis=0)
    return [name for name, span in features.spans.items() if gaps[span].any()]


def _streamed(
    table: Table,
    names: Sequence[str],
    features: Features,
    width: int,
    process: Callable[[tuple[Part, Floats]], tuple[Encoded, RowTotals[T]]],
    output: Output,
    progress: Progress,
) -> RowTotals[T]:
    """Write what `process` makes of each part and its features, which gains `width` cells a row."""
    most = max(NEW_CELLS // width, 1)

    def read(part: Part) -> tuple[Part, Floats]:
        return part, features.read(part)

    def batches(shard: Table) -> Iterator[tuple[Part, Floats]]:
        for part, rows in in_parallel(read, shard.parts(names)):
            for start in range(0, len(rows) or 1, most):
                own = np.arange(start, min(start + most, len(rows)))
                yield (part, rows) if len(rows) <= most else (part.only(own), rows[own])

    return write_shards(
        table.shards, lambda own: in_parallel(process, batches(own)), output, progress
    )


def _labelled(
    formatter: RowFormatter,
    table: Table,
    usable: Iterable[Bools],
    chunks: Iterable[Columns],
    prefix: str,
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
            len(mask), len(mask) - _length(columns), np.zeros(0), summarise(columns)
        )
        return formatter.encode(part, _spread(columns, mask, prefix)) if shown else None, account

    return in_parallel(encode, jobs())


def _new_columns(new: Columns | Callable[[Floats], Columns], rows: UsableRows) -> Iterable[Columns]:
    if not callable(new):
        return [new]
    if not rows.count:  # a stand-in shows the new columns' names and types
        return [new(np.ones((1, rows.width)))]
    return rows.last_pass(lambda block: new(block.rows))


def _spread(columns: Columns, usable: Bools, prefix: str) -> dict[str, Array]:
    """The usable rows' new columns as columns of all rows, under their full names."""
    arrays = {prefix + suffix: arrow.from_numpy(values) for suffix, values in columns.items()}
    if usable.all() and len(usable):
        return arrays
    positions = np.where(usable, np.cumsum(usable) - 1, -1)
    return {name: arrow.take(cells, positions) for name, cells in arrays.items()}


def _recut(chunks: Iterable[Columns], sizes: Iterable[int]) -> Iterator[Columns]:
    """The same rows, in chunks of these sizes."""
    remaining = iter(chunks)
    held = next(remaining)
    for size in sizes:
        taken = [held]
        while sum(map(_length, taken)) < size:
            taken.append(next(remaining))
        if len(taken) > 1:
            held = {name: np.concatenate([each[name] for each in taken]) for name in held}
        yield {name: values[:size] for name, values in held.items()}
        held = {name: values[size:] for name, values in held.items()}


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))
