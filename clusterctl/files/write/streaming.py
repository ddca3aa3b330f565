"""Passing a table through a model in one reading, and writing it with new or filled cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Columns, Floats
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.features.features import Features
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.write.formatter import RowFormatter
from clusterctl.files.write.output import Encoded, Output
from clusterctl.files.write.shards import RowTotals, write_shards
from clusterctl.settings.writing import Labelling, Writing

T = TypeVar("T")

NEW_CELLS = 1 << 19  # that a thread makes at once, since `proba` has one for each row and cluster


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
        return formatter.labelled(part, columns, usable), account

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
