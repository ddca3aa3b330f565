"""The Leiden algorithm (Traag, Waltman and van Eck 2019), which maximises modularity.

Nodes move to the communities that gain most. Each community is then refined into well connected
parts, and the parts are the nodes of the next level. Communities are therefore always connected.
An iteration takes about O(edges), on one thread.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.graph.graph import Graph, consecutive, edges_of
from clusterctl.core.jit.lanes import bare, step

ROUNDING = 1e-12  # of a node's degree: a smaller gain is no reason to move
RUNS = 8192


class _Links(NamedTuple):
    """One node's weight of edges to each group, and the groups for which that is not zero."""

    weights: Floats
    groups: Ints


def leiden(
    graph: Graph,
    resolution: float,
    random: np.random.Generator,
    start: Ints | None = None,
    iterations: int = 2,
) -> Ints:
    """Each node's community, numbered from 0. It improves on `start`, or on single nodes."""
    communities = np.arange(graph.size) if start is None else start
    for _ in range(iterations):
        communities = _iterate(graph, resolution / graph.degrees.sum(), random, communities.copy())
    return communities


def _iterate(graph: Graph, price: float, random: np.random.Generator, communities: Ints) -> Ints:
    """Two nodes in one community gain their edge's weight, less `price` × both degrees."""
    nodes = np.arange(graph.size)  # where each of the first level's nodes is now
    while True:
        size, order = graph.size, _shuffled(graph.size, random)
        links = _Links(np.zeros(size), np.empty(size, np.int64))
        totals = np.bincount(communities, graph.degrees, size).astype(np.float64, copy=False)
        sizes = np.bincount(communities, minlength=size)
        vacant, queued = np.argsort(sizes > 0, kind="stable"), np.ones(size, bool)
        _move(graph, price, order.copy(), queued, links, communities, totals, sizes, vacant)
        parts, alone = np.arange(size), np.ones(size, bool)
        state = parts, graph.degrees.copy(), np.zeros(size), alone
        _refine(graph, price, order, links, communities, totals, *state)
        if alone.all():
            return nodes
        parts = consecutive(parts)
        graph, nodes = graph.aggregated(parts), parts.take(nodes)
        inherited = np.empty(graph.size, np.int64)
        inherited[parts] = consecutive(communities)
        communities = inherited


def _shuffled(size: int, random: np.random.Generator) -> Ints:
    """The nodes in random order. Those of a large graph stay in runs, which suits the cache."""
    run = size // RUNS + 1
    order = (random.permutation(-(-size // run))[:, None] * run + np.arange(run)).ravel()
    return order.compress(order < size)


@step
def _add_link(links: _Links, count: int, group: int, weight: float) -> int:
    """Returns the new count of linked groups."""
    before = links.weights[np.uint64(group)]
    links.groups[np.uint64(count)], links.weights[np.uint64(group)] = group, before + weight
    return count + int(before == 0)


@bare
def _move(
    graph: Graph, price: float, queue: Ints, queued: Bools, links: _Links,
    communities: Ints, totals: Floats, sizes: Ints, vacant: Ints,
) -> None:  # fmt: skip
    """Move nodes until none gains. `vacant` is a stack that begins with the empty communities."""
    size, vacancies = len(queue), 0
    for members in sizes:
        vacancies += members == 0
    head, tail, waiting = 0, 0, size
    while waiting:
        node, count = queue[head], 0
        head, waiting, queued[node] = head + 1 if head + 1 < size else 0, waiting - 1, False
        edges = edges_of(graph, node)
        for edge in edges:
            count = _add_link(links, count, communities[graph.targets[edge]], graph.weights[edge])
        own, degree = communities[node], graph.degrees[node]
        totals[own] -= degree
        sizes[own] -= 1
        best, most = own, links.weights[own] - price * degree * totals[own] + ROUNDING * degree
        if most < 0 and sizes[own]:
            best, most = vacant[vacancies - 1], 0.0
        for place in range(count):
            other = links.groups[place]
            gain = links.weights[other] - price * degree * totals[other]
            links.weights[other] = 0.0
            if gain > most:
                best, most = other, gain
        if best != own:
            vacancies -= sizes[best] == 0
            if sizes[own] == 0:
                vacant[vacancies], vacancies = own, vacancies + 1
            for edge in edges:
                other = graph.targets[edge]
                if not queued[other] and communities[other] != best:
                    queue[tail], queued[other] = other, True
                    tail, waiting = tail + 1 if tail + 1 < size else 0, waiting + 1
        communities[node] = best
        totals[best] += degree
        sizes[best] += 1


@bare
def _refine(
    graph: Graph, price: float, order: Ints, links: _Links, communities: Ints, totals: Floats,
    parts: Ints, part_totals: Floats, cuts: Floats, alone: Bools,
) -> None:  # fmt: skip
    """Join lone nodes to parts of their communities. `cuts` is from each part to the rest of it."""
    for node in range(len(order)):
        for edge in edges_of(graph, node):
            if communities[graph.targets[edge]] == communities[node]:
                cuts[node] += graph.weights[edge]
    for node in order:
        own, degree, count = communities[node], graph.degrees[node], 0
        if not (alone[node] and _well_connected(cuts[node], degree, totals[own], price)):
            continue
        for edge in edges_of(graph, node):
            if communities[graph.targets[edge]] == own:
                count = _add_link(links, count, parts[graph.targets[edge]], graph.weights[edge])
        best, most, joining = node, 0.0, 0.0
        for place in range(count):
            part = links.groups[place]
            weight, links.weights[part] = links.weights[part], 0.0
            gain = weight - price * degree * part_totals[part]
            if gain > most and _well_connected(cuts[part], part_totals[part], totals[own], price):
                best, most, joining = part, gain, weight
        if best != node:
            parts[node], alone[node], alone[best] = best, False, False
            part_totals[best] += degree
            cuts[best] += cuts[node] - 2 * joining


@step
def _well_connected(cut: float, part: float, whole: float, price: float) -> bool:
    """Whether a part's edges to the rest of its community weigh what chance would give them."""
    return cut >= price * part * (whole - part)
