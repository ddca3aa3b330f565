"""Lloyd's iteration (1982): give each row to its nearest centre, and move centres to the means.

A pass over the blocks costs O(n d k) at worst. Sums are taken about the current centres, so an
offset in the data costs no accuracy, and they are taken afresh, so cached bounds change no result.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.jit import kernel
from clusterctl.core.kmeans.nearest import UNROLL, Centres, Labels, by_column
from clusterctl.errors import FitError

ROUNDING = 1e-24  # a gain under this share of the inertia is rounding error


class TooFewRowsError(FitError):
    """There are fewer distinct rows than clusters."""


@dataclass(frozen=True)
class Partition:
    """k centres, and a tally of the rows that each one holds."""

    centres: Floats  # k × d
    sizes: Floats  # k: the weight of its rows
    errors: Floats  # k: their weighted squared distances from it
    offsets: Floats  # k × d: their weighted offsets from it
    iterations: int = 0
    converged: bool = False

    @classmethod
    def of(cls, centres: Floats, tally: Floats) -> "Partition":
        """From what `tally` returns."""
        return cls(centres, tally[-2], tally[-1], tally[:-2].T)

    @cached_property
    def inertia(self) -> float:
        """The weighted sum of squared distances from rows to their centres."""
        return float(self.errors.sum())

    @cached_property
    def means(self) -> Floats:
        """k × d means of the clusters. An empty cluster keeps its centre."""
        return self.centres + self.offsets / np.where(self.sizes > 0, self.sizes, 1.0)[:, None]

    @cached_property
    def gains(self) -> Floats:
        """How much of each cluster's error would go if its centre moved to its mean."""
        gains: Floats = self.sizes * np.square(self.means - self.centres).sum(axis=1)
        return gains


Watch = Callable[[Partition], None]


def lloyd(
    blocks: Blocks,
    centres: Floats,
    *,
    max_iter: int = 300,
    tol: float = 1e-6,
    accelerate: bool = False,
    watch: Watch | None = None,
) -> Partition:
    """Iterate from k × d centres until a move would gain under `tol` of the inertia.

    No cluster of the result is empty, and the inertia never rises. `watch` sees every iteration.
    """
    now = last = partition(blocks, centres)
    was_small = False
    for iteration in range(1, max_iter + 2):
        if watch:
            watch(now)
        gain = float(now.gains.sum())
        small = gain <= tol * now.inertia
        # One plain step follows convergence, which leaves the centres at the means.
        if gain <= ROUNDING * now.inertia or (small and was_small) or iteration > max_iter:
            break
        momentum = accelerate and not small and iteration < max_iter
        after = _extrapolate(blocks, now, last) if momentum else None
        now, last, was_small = after or partition(blocks, now.means), now, small
    converged = gain <= max(tol, ROUNDING) * now.inertia
    return replace(now, iterations=min(iteration, max_iter), converged=converged)


def _extrapolate(blocks: Blocks, now: Partition, last: Partition) -> Partition | None:
    """The partition after the means repeat their last move, if the inertia does not rise.

    This is Nesterov's momentum with restarts (O'Donoghue and Candès 2015). Where clusters overlap
    and centres move slowly, it saves most of the passes.
    """
    move = now.means - last.means
    if (move * now.offsets).sum() <= 0:
        return None
    after = partition(blocks, now.means + move)
    return after if after.inertia <= now.inertia else None


def partition(blocks: Blocks, centres: Floats) -> Partition:
    """One pass. Centres that hold no rows first move to the rows farthest from any centre."""
    while True:
        search = Centres(centres)
        result = survey(blocks, search)
        if result.sizes.all():
            return result
        empty = np.flatnonzero(result.sizes == 0)
        if result.inertia == 0 and result.offsets.any():
            raise FitError("rows differ by under 1e-160, too little to square: use --scale minmax")
        if result.inertia == 0:
            raise too_few_rows(len(centres), len(centres) - len(empty))
        squares, rows = zip(*blocks.each(partial(_farthest, search, len(empty))), strict=True)
        _, farthest = _largest(np.concatenate(squares), np.concatenate(rows), len(empty))
        centres = search.points.copy()
        centres[empty[: len(farthest)]] = farthest


def survey(blocks: Blocks, centres: Centres) -> Partition:
    """One pass, with the centres as they are."""
    return Partition.of(centres.points, blocks.total(partial(_assign_and_tally, centres)))


def too_few_rows(k: int, distinct: int) -> TooFewRowsError:
    """The refusal of more clusters than there are different rows."""
    rows = "only 1 distinct row" if distinct == 1 else f"only {distinct:,} distinct rows"
    return TooFewRowsError(f"cannot make {k:,} clusters from {rows}: use -k {distinct} or less")


def _assign_and_tally(centres: Centres, block: Block) -> Floats:
    labels, squares, _ = centres.assign(block)
    return tally(by_column(block.rows), block.weights, centres.columns, labels, squares)


def _farthest(centres: Centres, count: int, block: Block) -> tuple[Floats, Floats]:
    return _largest(centres.assign(block).squares * (block.weights > 0), block.rows, count)


def _largest(squares: Floats, rows: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` different positive squares, largest first, and a row for each."""
    values, first = np.unique(squares, return_index=True)
    chosen = first[values > 0][::-1][:count]
    return squares[chosen], rows[chosen]


@kernel
def tally(
    columns: Floats, weights: Floats, centres: Floats, labels: Labels, squares: Floats
) -> Floats:
    """(d + 2) × k weighted sums by label: offsets from the d × k centres, ones, and squares."""
    sums = np.zeros((len(columns) + 2, centres.shape[1]))
    # Several columns at once: in one alone, each sum would wait for the last with the same label.
    for first in range(0, len(columns), UNROLL):
        for i in range(len(labels)):
            j, weight = np.uint32(labels[i]), weights[i]
            for f in range(first, first + UNROLL):
                if f < len(columns):
                    sums[f, j] += weight * (columns[f, i] - centres[f, j])
    for i in range(len(labels)):
        sums[-2, np.uint32(labels[i])] += weights[i]
        sums[-1, np.uint32(labels[i])] += weights[i] * squares[i]
    return sums
