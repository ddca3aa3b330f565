"""A shard's usable rows as blocks, with a record of where in the table they came from."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.blocks import Block, Blocks, block_rows, joined
from clusterctl.core.threads import in_parallel
from clusterctl.features.features import Features
from clusterctl.features.survey import Piece, Surveyed
from clusterctl.features.weights import Weights
from clusterctl.files import arrow
from clusterctl.files.store.spill import SpillList

T = TypeVar("T")


@dataclass(frozen=True)
class Account:
    """What became of a shard's rows."""

    count: int  # that are usable
    weighty: bool  # whether any of those has a weight
    gaps: Floats  # how many cells each feature lacked


class UsableRows(Blocks):
    """Blocks in memory, and on disk beyond the table's budget."""

    def __init__(
        self, shard: Surveyed, features: Features, weights: Weights, *, consume: bool
    ) -> None:
        """With `consume`, pieces are freed as they become blocks, and blocks in the last pass."""
        self.table, self.width, self._consume = shard.table, features.width, consume
        allowance = self.table.budget.row_allowance(self.width)
        # For each part, which rows are usable, or just their count if all are.
        self._masks: SpillList[Bools | int] = SpillList(allowance / 8)
        self.count, self._weighty, self._gaps = 0, False, np.zeros(self.width)

        def convert(piece: Piece) -> tuple[Block, Bools, Floats]:
            numbers = features.encode([each.surveyed(piece) for each in features.encoders])
            rows, usable, gaps = features.placeable(numbers)
            return Block(rows, weights.of(piece)[usable]), usable, gaps

        runs = self._recording(shard.pieces.each(convert, consume=consume))
        self._blocks = _stored(_evenly(runs, self.width), allowance)
        arrow.release()

    def __sizeof__(self) -> int:  # which is how Dask weighs what a worker holds
        return self._blocks.held + self._masks.held

    def account(self) -> Account:
        """What became of the shard's rows."""
        return Account(self.count, self._weighty, self._gaps)

    def masks(self) -> Iterator[Bools]:
        """Which rows of each of the table's parts are usable."""
        return (np.ones(mask, bool) if isinstance(mask, int) else mask for mask in self._masks)

    def each(self, function: Callable[[Block], T]) -> Iterator[T]:
        return self._blocks.each(function)

    def last_pass(self, function: Callable[[Block], T]) -> Iterator[T]:
        """The same, after which there may be no blocks: the output can have their room."""
        return self._blocks.each(function, consume=self._consume)

    def mapped(self, transform: Callable[[Floats], Floats]) -> Self:
        other, blocks = copy(self), self.each(lambda block: block.mapped(transform))
        other._blocks = _stored(blocks, self._blocks.allowance)
        return other

    def subset(self, kept: Bools) -> Self:
        """The same shard, in which only these of the usable rows are usable."""

        def chosen(block: Block) -> Block:
            own = kept[block.start :][: len(block.rows)]
            return Block(block.rows[own], block.weights[own])

        other, done = copy(self), 0
        other.count, other._masks = int(kept.sum()), SpillList(self._masks.allowance)
        other._blocks = _stored(_evenly(self.each(chosen), self.width), self._blocks.allowance)
        for usable in self.masks():
            narrowed, count = usable.copy(), int(usable.sum())
            narrowed[usable] = kept[done : done + count]
            other._masks.append(narrowed, len(narrowed))
            done += count
        return other

    def _recording(self, converted: Iterable[tuple[Block, Bools, Floats]]) -> Iterator[Block]:
        for run, usable, gaps in converted:
            whole = len(run.rows) == len(usable)
            self._masks.append(len(usable) if whole else usable, 0 if whole else len(usable))
            self.count += len(run.rows)
            self._weighty |= bool(run.weights.any())
            self._gaps += gaps
            yield run


def _stored(blocks: Iterable[Block], allowance: float) -> SpillList[Block]:
    stored: SpillList[Block] = SpillList(allowance)
    for block in blocks:
        stored.append(block, block.rows.nbytes + block.weights.nbytes)
    return stored


def _evenly(runs: Iterable[Block], width: int) -> Iterator[Block]:
    """The rows in blocks of one size, so that no sum depends on how the file was stored."""
    size = block_rows(width)

    def shares() -> Iterator[list[tuple[Floats, Floats]]]:
        share, room = [], size
        for run in runs:
            used = 0
            while count := min(room, len(run.rows) - used):
                share.append((run.rows[used : used + count], run.weights[used : used + count]))
                used, room = used + count, room - count
                if not room:
                    yield share
                    share, room = [], size
        yield from filter(None, [share])

    for at, block in enumerate(in_parallel(joined, shares())):
        yield replace(block, start=at * size)
