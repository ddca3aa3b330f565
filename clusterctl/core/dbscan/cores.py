"""Which points are core points. Counting stops as soon as a point has enough neighbours."""

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit.lanes import LANES, bare, each, scratch, spread, store
from clusterctl.core.spatial.index import SLACK, Index
from clusterctl.core.spatial.kdtree import Tree
from clusterctl.core.spatial.walk import Report, next_tile, search, to_tile


def find_cores(index: Index, radius: float, min_samples: float, report: Report) -> Ints:
    """For each leaf, a bit for each point that has this weight within a reduced radius."""
    cores = np.empty(len(index.tree.tiles), np.int64)
    given = index.weights, index.metric.form.power, radius, min_samples * SLACK
    search(_walk, index.tree, *given, cores, report=report)
    return cores


def as_flags(cores: Ints, count: int) -> Bools:
    """The same, as a flag for each point."""
    octets = cores.astype("<u4").view(np.uint8)
    return np.unpackbits(octets, count=count, bitorder="little").view(np.bool_)


@bare
def _walk(
    tree: Tree, first: int, last: int, stack: Ints,
    weights: Floats, power: float, radius: float, need: float, cores: Ints,
) -> None:  # fmt: skip
    lacking, bounds = scratch(), scratch()
    store(bounds, 0, spread(radius))
    for leaf in range(first, last):
        store(lacking, 0, spread(need))
        short = everyone = (1 << min(len(weights) - leaf * LANES, LANES)) - 1
        stack[0], top = 0, 1
        while top:
            top, tile, near = next_tile(tree, leaf, tree, None, power, short, bounds, stack, top)
            for lane in each(near):
                found = to_tile(tree, leaf, lane, tree, tile, power, radius)
                rest = lacking[lane]
                for other in each(found <= radius):
                    rest -= weights[tile * LANES + other]
                    if rest <= 0:
                        short ^= 1 << lane
                        break
                lacking[lane] = rest
        cores[leaf] = everyone ^ short
