"""What every search shares: one leaf of queries goes down a tree together.

Each query has a bound, and a node is opened for those whose distance to its box is below theirs.
The 32 distances are one vector operation, and a leaf is read once for all the queries that are near
it. `next_tile` is the walk. Searches that also prune by component have a loop of their own.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import LANES, Lanes, larger, least, load, only, smaller, spread, step
from clusterctl.core.jit.squares import add_squares
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.distances import LOOK_UP, NARROW, accumulate, reduced_to_tile
from clusterctl.core.spatial.kdtree import Tree, is_leaf, right_child
from clusterctl.core.spatial.prefilter import prefilter
from clusterctl.core.threads import in_parallel

DEPTH = 1024  # more than a tree can have: each level sheds a share of the leaves
Report = Callable[[float], None]  # takes the share of a search that is done


def reporter(progress: Progress, stage: str) -> Report:
    """Show a search as one stage of the progress."""
    return lambda share: progress(stage, share, 1.0)


def search(walk: Callable[..., None], queries: Tree, *given: Any, report: Report | None) -> None:
    """Call `walk(queries, first, last, stack, *given)` on the pool, for all leaves `first:last`."""
    leaves, width = queries.centers.shape
    size = max(min(leaves // 16, 4096 // width**2), 1)  # a wide leaf is much more work

    def run(first: int) -> int:
        last = min(first + size, leaves)
        walk(queries, first, last, np.empty(DEPTH, np.int64), *given)
        return last

    for done in in_parallel(run, range(0, leaves, size)):
        if report:
            report(done / leaves)


@step
def next_tile(
    queries: Tree, leaf: int, tree: Tree, excluded: Floats | None, power: float,
    active: int, bounds: Floats, stack: Ints, top: int,
) -> tuple[int, int, int]:  # fmt: skip
    """The stack's new height, the next tile, and the lanes that are near it: none, at the end.

    A walk begins with the root alone on the stack. It passes over the `excluded` nodes.
    """
    widest = largest_bound(bounds)
    while top and active:
        top -= 1
        node = stack[top]
        if excluded is not None and excluded[node]:
            continue
        near = near_node(queries, leaf, tree, node, power, active, bounds, widest)
        if near and is_leaf(tree, node):
            return top, tree.spans[node, 0], near
        if near:
            top = descend(tree, node, queries.centers[leaf], stack, top)
    return 0, 0, 0


@step
def near_node(
    queries: Tree, leaf: int, tree: Tree, node: int, power: float,
    active: int, bounds: Floats, widest: float,
) -> int:  # fmt: skip
    """Those of the active lanes that may have a point of the node within their bounds.

    No bound is above `widest`.
    """
    tiles, width, total = queries.tiles, queries.tiles.shape[1], spread(0.0)
    low, high = tree.boxes[node, 0], tree.boxes[node, 1]
    start = leaf * width
    if tree.window < math.inf:
        width -= 1
        times = load(tiles, (start + width) * LANES)
        active &= (times - high[width] <= tree.window) & (low[width] - times <= tree.window)
    if power == LOOK_UP or not active:
        return active
    if power != 2:
        for column in range(width):
            values = load(tiles, (start + column) * LANES)
            inside = smaller(larger(values, low[column]), high[column])
            total = accumulate(total, values - inside, power)
    elif width > NARROW:
        leaves = tree.spans[node, 1] - tree.spans[node, 0]
        if leaves == 1 and len(queries.singles) and len(tree.singles):
            return prefilter(queries, leaf, tree, tree.spans[node, 0], bounds, active)
        if leaves < width // 16:  # a box costs more to try than it is likely to save
            return active
        total = add_squares(total, tiles, leaf, 0, width, low, high, True)
    else:
        # Most nodes are far from the whole leaf, or surround it, and the two boxes show that.
        own, apart, sticking_out = queries.boxes[queries.leaf_nodes[leaf]], 0.0, 0.0
        for column in range(width):
            gap = max(low[column] - own[1, column], own[0, column] - high[column], 0.0)
            apart += gap * gap
            beyond = max(low[column] - own[0, column], own[1, column] - high[column])
            sticking_out = max(sticking_out, beyond)
        if apart > widest or sticking_out == 0:
            return 0 if apart > widest else active
        total = add_squares(total, tiles, leaf, 0, width, low, high, False)
    return active & (total <= load(bounds, 0))  # type: ignore[no-any-return]


@step
def to_tile(
    queries: Tree, leaf: int, lane: int, tree: Tree, tile: int, power: float, bound: float
) -> Lanes:
    """Reduced distances from one query to a tile. They are infinite outside the time window."""
    point, width = queries.tiles[leaf, :, lane], tree.tiles.shape[1]
    timed = tree.window < math.inf
    found = reduced_to_tile(point[: width - timed], tree.tiles, tile, power, bound)
    if not timed:
        return found
    gaps = load(tree.tiles, ((tile + 1) * width - 1) * LANES) - point[width - 1]
    return only(found, abs(gaps) <= tree.window)


@step
def largest_bound(bounds: Floats) -> float:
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
