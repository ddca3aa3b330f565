"""A kd-tree whose leaves are full tiles, so that point i is lane i % 32 of leaf i // 32.

A node is cut near the middle of its widest side, which follows clusters better than the median
does (Maneewongvatana and Mount 1999), at a multiple of 32 points. Equal values are told apart by
the other columns, so the tree depends on the set of points and not on their order. Building takes
O(d n log n) time.
"""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import LANES, bare, least, load, scratch, step, tally
from clusterctl.core.spatial.distances import empty_tiles
from clusterctl.core.spatial.quickselect import select_lowest
from clusterctl.core.threads import in_parallel, thread_count

LEAST_SHARE = 6  # a child has at least one in so many of its parent's leaves, to bound the depth
WIDE = 32  # columns, from which single precision pays
FEWEST_SHARED = 256  # leaves that are worth sharing among threads

Points = NDArray[np.int32]  # positions in a tree, where their memory counts


class Tree(NamedTuple):
    """Nodes are numbered depth first: a node's left child follows it, and the root is 0."""

    tiles: Floats  # leaves × d × 32
    centers: Floats  # leaves × d
    leaf_nodes: Ints  # leaves: each one's node
    spans: Ints  # nodes × 2: the node has leaves first:last
    boxes: Floats  # nodes × 2 × d: the lowest and highest values in it
    axes: Ints  # nodes: the column that it is cut on
    singles: NDArray[np.float32]  # the tiles in single precision, if that is of use; else empty
    rounding: float  # the farthest that single precision moves a point
    window: float  # if finite, the last column is time, in which neighbours are no farther apart


def build_tree(points: Floats, window: float = math.inf) -> tuple[Tree, Ints]:
    """The tree of n × d contiguous points, and which of them is at each of its n positions."""
    count, width = points.shape
    tiles = empty_tiles(count, width)
    nodes = 2 * len(tiles) - 1
    spans, axes = np.empty((nodes, 2), np.int64), np.empty(nodes, np.int64)
    centers, leaf_nodes = np.empty((len(tiles), width)), np.empty(len(tiles), np.int64)
    boxes, singles = np.empty((nodes, 2, width)), empty_tiles(0, width, np.float32)
    tree = Tree(tiles, centers, leaf_nodes, spans, boxes, axes, singles, 0.0, window)
    order, keys = np.arange(count), np.empty(count)

    def leaves(node: int) -> int:
        return int(spans[node, 1] - spans[node, 0])

    def split(node: int) -> tuple[int, int]:
        _grow(tree, points, order, keys, node, node + 1)
        return node + 1, node + 2 * leaves(node + 1)

    def finish(node: int) -> None:
        _grow(tree, points, order, keys, node, node + 2 * leaves(node) - 1)

    spans[0], subtrees = (0, len(tiles)), [0]
    share = max(len(tiles) // (3 * thread_count()), FEWEST_SHARED)
    while large := [node for node in subtrees if leaves(node) > share]:
        subtrees = [*{*subtrees} - {*large}, *chain(*in_parallel(split, large))]
    list(in_parallel(finish, sorted(subtrees, key=leaves, reverse=True)))
    return _with_singles(tree), order


def _with_singles(tree: Tree) -> Tree:
    leaves, width, _ = tree.tiles.shape
    largest = np.abs(tree.boxes[0]).max(axis=0)
    if width < WIDE or tree.window < math.inf or not 1e-12 < largest.max() < 1e15:
        return tree
    singles = empty_tiles(leaves * LANES, width, np.float32)
    singles[:] = tree.tiles
    return tree._replace(singles=singles, rounding=math.hypot(*largest) * 2.0**-23)


def by_lane(values: Floats, spare: float) -> Floats:
    """A value for each point, then `spare` for the unused lanes of the last tile."""
    return np.concatenate([values, np.full(-len(values) % LANES, spare)])


@step
def is_leaf(tree: Tree, node: int) -> bool:
    """Whether a node has no children. Its tile is then `tree.spans[node, 0]`."""
    return tree.spans[node, 1] - tree.spans[node, 0] == 1  # type: ignore[no-any-return]


@step
def right_child(tree: Tree, node: int) -> int:
    """The node that comes after the whole of the left subtree."""
    return node + 2 * (tree.spans[node + 1, 1] - tree.spans[node + 1, 0])  # type: ignore[no-any-return]


def node_minima(tree: Tree, values: Floats) -> Floats:
    """The least value in each node, of one value for each lane."""
    minima = np.empty(len(tree.spans))
    _node_minima(tree, values, minima)
    return minima


@bare
def _node_minima(tree: Tree, values: Floats, minima: Floats) -> None:
    for node in range(len(minima) - 1, -1, -1):
        if is_leaf(tree, node):
            minima[node] = least(load(values, tree.spans[node, 0] * LANES))[0]
        else:
            minima[node] = min(minima[node + 1], minima[right_child(tree, node)])


@bare
def _grow(tree: Tree, points: Floats, order: Ints, keys: Floats, first: int, last: int) -> None:
    for node in range(first, last):
        begin, end = tree.spans[node, 0], tree.spans[node, 1]
        members = order[begin * LANES : end * LANES]
        axis = tree.axes[node] = _enclose(points, members, tree.boxes[node])
        if end - begin == 1:
            _fill_leaf(tree, points, members, node)
            continue
        middle = (tree.boxes[node, 0, axis] + tree.boxes[node, 1, axis]) / 2
        cut = begin + _divide(points, members, keys[begin * LANES : end * LANES], axis, middle)
        tree.spans[node + 1, 0], tree.spans[node + 1, 1] = begin, cut
        right = right_child(tree, node)
        tree.spans[right, 0], tree.spans[right, 1] = cut, end


@step
def _enclose(points: Floats, members: Ints, box: Floats) -> int:
    """Fit the box to the members, and return its widest side."""
    widest = 0
    for column in range(points.shape[1]):
        low, high = math.inf, -math.inf
        for member in members:
            value = points[np.uint64(member), column]
            low, high = min(low, value), max(high, value)
        box[0, column], box[1, column] = low, high
        if high - low > box[1, widest] - box[0, widest]:
            widest = column
    return widest


@step
def _fill_leaf(tree: Tree, points: Floats, members: Ints, node: int) -> None:
    """Store the members in their tile, in the order of their coordinates."""
    leaf, width, places, unsorted = tree.spans[node, 0], points.shape[1], scratch(), scratch()
    tile, tree.leaf_nodes[leaf] = tree.tiles[leaf], node
    for column in range(width):
        tree.centers[leaf, column] = (tree.boxes[node, 0, column] + tree.boxes[node, 1, column]) / 2
        for lane in range(len(members)):
            tile[column, lane] = points[members[lane], column]
    for lane in range(len(members)):
        ahead, tied = 0, 2**LANES - 1
        for column in range(width):
            values = load(tile, column * LANES)
            ahead |= tied & (values < tile[column, lane])
            tied &= (values <= tile[column, lane]) & ~ahead
            if tied == 1 << lane:
                break
        places[lane], unsorted[lane] = tally(ahead | tied & (1 << lane) - 1), members[lane]
    for lane in range(len(members)):
        place = int(places[lane])
        member = members[place] = int(unsorted[lane])
        for column in range(width):
            tile[column, place] = points[member, column]


@step
def _divide(points: Floats, members: Ints, keys: Floats, axis: int, middle: float) -> int:
    """Put whole leaves of the lowest members first, about up to `middle`, and say how many."""
    below = 0
    for i in range(len(members)):
        keys[i] = points[np.uint64(members[i]), axis]
        below += keys[i] < middle
    leaves = (len(members) + LANES - 1) // LANES
    fewest = max(leaves // LEAST_SHARE, 1)
    left = min(max((below + LANES // 2) // LANES, fewest), leaves - fewest)
    start, stop = select_lowest(keys, members, 0, len(members), left * LANES, middle)
    for column in range(points.shape[1]):
        if start == stop:
            break
        for i in range(start, stop):
            keys[i] = points[members[i], column]
        start, stop = select_lowest(keys, members, start, stop, left * LANES, keys[start])
    return left
