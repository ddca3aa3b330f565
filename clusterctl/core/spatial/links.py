"""The edges of a spanning tree, or the merges of a dendrogram."""

from collections.abc import Iterable, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.threads import in_parallel

MANY = 100_000


def gathered(arrays: Sequence[NDArray[Any]], positions: Ints) -> Iterable[NDArray[Any]]:
    """Each array at the same positions. Random reads are slow, so many share the threads."""
    apply = in_parallel if len(positions) > MANY else map
    return apply(methodcaller("take", positions), arrays)


class Links(NamedTuple):
    """Each joins two points, or the clusters that hold them."""

    first: Ints
    second: Ints
    height: Floats

    def take(self, order: Ints) -> "Links":
        """The same links in another order."""
        return Links._make(gathered(self, order))

    def ascending(self) -> "Links":
        """The lowest first. Equal heights keep their order."""
        order = np.argsort(self.height)  # several times quicker than a stable sort
        heights = self.height.take(order)
        same = heights[1:] == heights[:-1]
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        order[tied] = order[tied][np.lexsort((order[tied], heights[tied]))]
        return self.take(order)
