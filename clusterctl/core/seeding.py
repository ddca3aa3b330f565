"""Starting centres, chosen among the rows.

Greedy k-means++ (Arthur and Vassilvitskii 2007) draws a few rows, each with a chance in proportion
to its squared distance from the centres so far, and keeps the one that lowers the inertia most.
It costs O(n d k log k).
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.kmeans.nearest import by_column, squared_distances
from clusterctl.core.threads import in_parallel

PIECE_CELLS = 2**18  # enough work for a thread


def kmeans_plus_plus(block: Block, k: int, rng: np.random.Generator) -> Floats:
    """k × d distinct rows, spread out; fewer if the block has fewer that carry weight."""
    measure, trials = _measure(block.rows), 2 + int(math.log(k))
    chosen: list[int] = []
    closest, chances = np.full(len(block.rows), np.inf), block.weights
    while len(chosen) < k and chances.any():
        candidates = _draw(chances, trials if chosen else 1, rng)
        distances = measure(np.ascontiguousarray(block.rows[candidates]))
        np.minimum(distances, closest, out=distances)
        best = np.einsum("ti,i->t", distances, block.weights).argmin()
        chosen.append(candidates[best])
        closest = distances[best]
        chances = closest * block.weights
    return block.rows[chosen]


def random_rows(block: Block, k: int, rng: np.random.Generator) -> Floats:
    """k × d distinct rows, drawn by weight; fewer if the block has fewer that carry weight."""
    weighty = block.weights > 0
    rows, copy_of = np.unique(block.rows[weighty], axis=0, return_inverse=True)
    waits = rng.exponential(size=len(rows)) / np.bincount(copy_of.ravel(), block.weights[weighty])
    return rows[np.argsort(waits)[:k]]


def _measure(rows: Floats) -> Callable[[Floats], Floats]:
    """The function from t × d points to their t × n squared distances from the rows."""
    if rows.size < 2 * PIECE_CELLS:
        return partial(squared_distances, by_column(rows))
    pieces = [by_column(each) for each in np.array_split(rows, rows.size // PIECE_CELLS)]
    return lambda points: np.hstack(
        list(in_parallel(lambda piece: squared_distances(piece, points), pieces))
    )


def _draw(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Positions drawn with replacement, in proportion to their chances."""
    cumulative = chances.cumsum()
    marks: Floats = (1 - rng.random(count)) * cumulative[-1]
    return cumulative.searchsorted(marks)
