"""A table is worked on in shards: one that is here, or many that stay on other machines.

Reading and writing are written for one shard, so they are the same code in both cases.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, chain, pairwise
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
class Here(Shards[T]):
    """One shard, in this process."""

    value: T
    remote = False

    def __len__(self) -> int:
        return 1

    def map(self, function: Callable[..., R], *arguments: Sequence[Any]) -> Shards[R]:
        return Here(*self.fetch(function, *arguments))

    def fetch(self, function: Callable[..., R], *arguments: Sequence[Any]) -> list[R]:
        return [function(self.value, *(each for (each,) in arguments))]


def blocks_of(shards: Shards[Blocks], counts: Sequence[int], width: int) -> Blocks:
    """Consecutive shards of these many rows, as one."""
    return shards.value if isinstance(shards, Here) else ShardedBlocks(shards, counts, width)


class ShardedBlocks(Blocks):
    """Blocks on other machines. Each shard adds up its own, and shards are added in order."""

    def __init__(self, shards: Shards[Blocks], counts: Sequence[int], width: int) -> None:
        self.shards, self.counts, self.count, self.width = shards, counts, sum(counts), width
        self.starts = [0, *accumulate(counts)][:-1]

    def each(self, function: Callable[[Block], R]) -> Iterator[R]:
        return chain.from_iterable(self.shards.fetch(partial(_each, function), self.starts))

    def total(self, summarise: Callable[[Block], R]) -> R:
        sums = self.shards.fetch(partial(_total, summarise), self.starts)
        return reduce(add, chain.from_iterable(sums))

    def take(self, positions: Ints) -> Block:
        cuts = pairwise(np.searchsorted(positions, [*self.starts, self.count]))
        own = [positions[a:b] - start for (a, b), start in zip(cuts, self.starts, strict=True)]
        return joined(list(chain.from_iterable(self.shards.fetch(_take, own))))

    def mapped(self, transform: Callable[[Floats], Floats]) -> Blocks:
        return ShardedBlocks(self.shards.map(partial(_mapped, transform)), self.counts, self.width)


def _each(function: Callable[[Block], R], blocks: Blocks, start: int) -> list[R]:
    return list(blocks.each(partial(_shifted, function, start)))


def _total(summarise: Callable[[Block], R], blocks: Blocks, start: int) -> list[R]:
    return [blocks.total(partial(_shifted, summarise, start))] if blocks.count else []


def _shifted(function: Callable[[Block], R], start: int, block: Block) -> R:
    return function(replace(block, start=start + block.start))


def _take(blocks: Blocks, positions: Ints) -> list[tuple[Floats, Floats]]:
    taken = [blocks.take(positions)] if blocks.count else []
    return [(block.rows, block.weights) for block in taken]


def _mapped(transform: Callable[[Floats], Floats], blocks: Blocks) -> Blocks:
    return blocks.mapped(transform)
