"""What every search shares: one leaf of queries goes down a tree together.

Each query has a bound, and a node is opened for those whose distance to its box is below theirs.
The 32 distances are one vector operation, and a leaf is read once for all the queries that want
it. A search is a loop of this shape, with the nodes still to visit on a stack:

    stack[0], top = 0, 1
    while top:
        top -= 1
        node = stack[top]
        wanting = asking & near_box(...)
        if wanting and not is_leaf(tree, node):
            top = descend(...)
        elif wanting:
            for lane in each(wanting): ...
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.distances import FUSED, NARROW, accumulate
from clusterctl.core.spatial.kdtree import Tree, least_in_nodes, right_child
from clusterctl.core.spatial.lanes import LANES, Lanes, aside, larger, least, load, smaller, spread, step
from clusterctl.core.threads import in_parallel

DEPTH = 1024  # more than a tree can have: each level sheds a share of the leaves
EVERY_LANE = 2**LANES - 1
Report = Callable[[float], None]  # takes the share of a search that is done


def reporter(progress: Progress, stage: str) -> Report:
    """Show a search as one stage of the progress."""
    return lambda share: progress(stage, share, 1.0)


def search(walk: Callable[..., None], queries: Tree, *given: Any, report: Report | None) -> None:
    """Call `walk(queries, first, last, stack, *given)` on the pool, for all leaves `first:last`."""
    leaves, width = queries.centers.shape
    size = max(min(leaves // 16, 4096 // width**2), 1, min(leaves // 64, 256 // width))

    def run(first: int) -> int:
        last = min(first + size, leaves)
        walk(queries, first, last, np.empty(DEPTH, np.int64), *given)
        return last

    for done in in_parallel(run, range(0, leaves, size)):
        if report:
            report(done / leaves)


def node_minima(tree: Tree, values: Floats) -> Floats:
    """The least value in each node, of one value for each lane."""
    least = np.empty(len(tree.spans))
    least_in_nodes(tree, values, least)
    return least


@step
def near_box(
    queries: Tree, leaf: int, tree: Tree, node: int, power: float, bounds: Floats, widest: float
) -> int:
    """The lanes of a leaf that may be within their bounds of a node. None is above `widest`."""
    width, home = tree.tiles.shape[1], queries.homes[leaf]
    if power != 2:
        return _to_box_otherwise(queries.tiles, leaf, tree.boxes[node], power) <= load(bounds, 0)  # type: ignore[no-any-return]
    if width > NARROW:
        return _to_box(queries.tiles, leaf, tree.boxes[node], FUSED) <= load(bounds, 0)  # type: ignore[no-any-return]
    # Most nodes are far from the whole leaf, or surround it, and the two boxes show that.
    apart = sticking_out = 0.0
    for column in range(width):
        low, high = tree.boxes[node, 0, column], tree.boxes[node, 1, column]
        own_low, own_high = queries.boxes[home, 0, column], queries.boxes[home, 1, column]
        gap = max(low - own_high, own_low - high, 0.0)
        apart += gap * gap
        sticking_out = max(low - own_low, own_high - high, sticking_out)
    if apart > widest:
        return 0
    if sticking_out == 0:
        return EVERY_LANE
    return _to_box(queries.tiles, leaf, tree.boxes[node], 2.0) <= load(bounds, 0)  # type: ignore[no-any-return]


@aside
def _to_box_otherwise(tiles: Floats, leaf: int, box: Floats, power: float) -> Lanes:
    return _to_box(tiles, leaf, box, power)


@step
def _to_box(tiles: Floats, leaf: int, box: Floats, power: float) -> Lanes:
    width, total = tiles.shape[1], spread(0.0)
    for column in range(width):
        values = load(tiles, (leaf * width + column) * LANES)
        inside = smaller(larger(values, box[0, column]), box[1, column])
        total = accumulate(total, values - inside, power)
    return total


@step
def widest_of(bounds: Floats) -> float:
    """The largest of 32 bounds."""
    return -least(0.0 - load(bounds, 0))[0]  # type: ignore[no-any-return]


@step
def descend(tree: Tree, node: int, center: Floats, stack: Ints, top: int) -> int:
    """Stack a node's children, the one nearer to `center` on top, and return the new height."""
    axis, left, right = tree.axes[node], node + 1, right_child(tree, node)
    if center[axis] - tree.boxes[left, 1, axis] > tree.boxes[right, 0, axis] - center[axis]:
        left, right = right, left
    stack[top], stack[top + 1] = right, left
    return top + 2
