"""A table is worked on in shards: one in this process, or many that stay on other machines.

Reading and writing are written for one shard, so they are the same code in both cases.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate, chain, pairwise
from operator import methodcaller
from typing import Any, Generic, TypeVar

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block, Blocks, add, joined
from clusterctl.core.progress import Progress, silent

T = TypeVar("T", covariant=True)
R = TypeVar("R")


class Shards(ABC, Generic[T]):
    """A value for each run of a table's rows.

    A function is called with the value, and with that shard's entry in each of `arguments`.
    """

    remote: bool

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def map(self, function: Callable[..., R], *arguments: Sequence[Any]) -> "Shards[R]":
        """The function's values, left where they are made."""

    @abstractmethod
    def fetch(self, function: Callable[..., R], *arguments: Sequence[Any]) -> list[R]:
        """The function's values, brought here."""

    def stream(self, function: Callable[..., R]) -> Iterator[R]:
        """The same for large values, a few at a time."""
        yield from self.fetch(function)

    def reporting(self, progress: Progress) -> Progress:
        """The progress that a function on a shard can report to."""
        return silent if self.remote else progress


@dataclass(frozen=True)
class LocalShard(Shards[T]):
    """One shard, in this process."""

    value: T
    remote = False

    def __len__(self) -> int:
        return 1

    def map(self, function: Callable[..., R], *arguments: Sequence[Any]) -> Shards[R]:
        return LocalShard(*self.fetch(function, *arguments))

    def fetch(self, function: Callable[..., R], *arguments: Sequence[Any]) -> list[R]:
        return [function(self.value, *(each for (each,) in arguments))]


def blocks_of(shards: Shards[Blocks], counts: Sequence[int], width: int) -> Blocks:
    """Consecutive shards of these many rows, as one."""
    return shards.value if isinstance(shards, LocalShard) else ShardedBlocks(shards, counts, width)


class ShardedBlocks(Blocks):
    """Blocks on other machines. Each shard adds up its own, and shards are added in order.

    The functions that are sent must not refer to `self`, which holds the connection.
    """

    def __init__(self, shards: Shards[Blocks], counts: Sequence[int], width: int) -> None:
        self.shards, self.counts, self.count, self.width = shards, counts, sum(counts), width
        self.starts = [0, *accumulate(counts)][:-1]

    def each(self, function: Callable[[Block], R]) -> Iterator[R]:
        return self._chained(lambda own, at: list(own.each(_from(at, function))), self.starts)

    def total(self, summarise: Callable[[Block], R]) -> R:
        sums = self._chained(lambda own, at: [own.total(_from(at, summarise))], self.starts)
        total: R = reduce(add, sums)
        return total

    def take(self, positions: Ints) -> Block:
        cuts = pairwise(np.searchsorted(positions, [*self.starts, self.count]))
        wanted = [positions[a:b] - start for (a, b), start in zip(cuts, self.starts, strict=True)]
        taken = self._chained(lambda own, rows: [own.take(rows)], wanted)
        return joined([(block.rows, block.weights) for block in taken])

    def mapped(self, transform: Callable[[Floats], Floats]) -> Blocks:
        shards = self.shards.map(methodcaller("mapped", transform))
        return ShardedBlocks(shards, self.counts, self.width)

    def _chained(self, function: Callable[..., list[R]], arguments: Sequence[Any]) -> Iterator[R]:
        """The function's lists end to end, from the shards that have rows."""
        lists = self.shards.fetch(lambda own, at: function(own, at) if own.count else [], arguments)
        return chain.from_iterable(lists)


def _from(start: int, function: Callable[[Block], R]) -> Callable[[Block], R]:
    """The function, for blocks that count their rows from a shard's start."""
    return lambda block: function(replace(block, start=start + block.start))
