"""Writing each shard's encoded rows in order, and adding up their counts and summaries.

Workers write a part each, into a folder. Only rows for a pipe or a terminal come back here.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any, Generic, TypeAlias, TypeVar

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import add
from clusterctl.core.progress import Progress, silent
from clusterctl.files.store.shards import Shards
from clusterctl.files.write.atomic import check_writable, is_stream
from clusterctl.files.write.folders import atomic_folder, check_folder
from clusterctl.files.write.output import Encoded, Output

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class RowTotals(Generic[T]):
    """The counts and the summary of some rows. Those of consecutive parts add."""

    rows: int
    skipped: int
    gaps: Floats  # how many cells each feature lacked
    summary: T | None  # None if no row was usable

    @property
    def missing_share(self) -> Floats:
        """The share of rows that lacked each feature."""
        return self.gaps / max(self.rows, 1)

    def __add__(self, other: "RowTotals[T]") -> "RowTotals[T]":
        both = [each.summary for each in (self, other) if each.summary is not None]
        summary = add(*both) if len(both) == 2 else next(iter(both), None)
        return RowTotals(
            self.rows + other.rows, self.skipped + other.skipped, self.gaps + other.gaps, summary
        )


Results: TypeAlias = Iterable[tuple[Encoded | None, RowTotals[T]]]  # None is past a preview's end


def check_destination(shards: Shards[Any], output: Output) -> None:
    """Refuse now a path that `write_shards` would fail on after the work is done."""
    (check_folder if _in_parts(shards, output) else check_writable)(output.path)


def write_shards(
    shards: Shards[S],
    results: Callable[[S], Results[T]],
    output: Output,
    progress: Progress,
    rows: int | None = None,
) -> RowTotals[T]:
    """Write the results of every shard, in order. `rows` is their total, if it is known."""

    def write_part(shard: S, path: str) -> RowTotals[T]:
        return _write(results(shard), replace(output, path=path), silent, None)

    if _in_parts(shards, output):
        progress("writing", 0, None)
        with atomic_folder(output.path, shards, output.extension) as paths:
            return reduce(add, shards.fetch(write_part, paths))
    sent = (lambda shard: list(results(shard))) if shards.remote else results
    return _write(chain.from_iterable(shards.stream(sent)), output, progress, rows)


def _in_parts(shards: Shards[Any], output: Output) -> bool:
    return shards.remote and not is_stream(output.path)


def _write(
    results: Results[T], output: Output, progress: Progress, rows: int | None
) -> RowTotals[T]:
    total: list[RowTotals[T]] = []

    def parts() -> Iterator[Encoded]:
        for encoded, counts in results:
            total[:] = [total[0] + counts if total else counts]
            progress("writing", total[0].rows, rows)
            if encoded:
                yield encoded

    output.write(parts())
    return total[0]
