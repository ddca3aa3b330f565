"""The graph and its communities, against definitions and igraph."""

from random import Random

import igraph
import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from clusterctl.core.graph import communities as module
from clusterctl.core.graph.communities import Communities
from clusterctl.core.graph.graph import Graph
from clusterctl.core.graph.leiden import leiden


def random_graph(groups, size=600, arcs=6, stray=0.3, seed=0):
    """Arcs that mostly stay in a node's group, among which are loops and repeats."""
    random = np.random.default_rng(seed)
    targets = random.integers(size, size=(size, arcs))
    own = targets - targets % groups + np.arange(size)[:, None] % groups
    targets = np.where(random.random(own.shape) < stray, targets, own).astype(np.int32)
    return targets, random.uniform(0.1, 1, targets.shape)


def matrix(graph):
    return csr_matrix((graph.weights, graph.targets, graph.starts), (graph.size,) * 2).toarray()


def as_igraph(targets, weights):
    edges = np.stack([np.indices(targets.shape)[0].ravel(), targets.ravel()], axis=1)
    return igraph.Graph(len(targets), edges.tolist(), edge_attrs={"weight": weights.ravel()})


def test_arcs_add_up_to_edges_and_groups_to_nodes():
    targets, weights = random_graph(3, size=60)
    arcs = np.zeros((60, 60))
    np.add.at(arcs, (np.arange(60)[:, None], targets), weights)
    edges, groups = arcs + arcs.T, np.arange(60) % 7
    graph, members = Graph.of(targets, weights, np.zeros(60)), np.eye(7)[groups]
    for found, expected in (graph, edges), (graph.aggregated(groups), members.T @ edges @ members):
        assert matrix(found) == pytest.approx(expected - np.diag(expected.diagonal()))
        assert found.degrees == pytest.approx(expected.sum(axis=1))
    assert graph.cuts(groups) == pytest.approx((edges * (groups[:, None] != groups)).sum(axis=1))


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("resolution", [0.3, 1, 6])
@pytest.mark.parametrize("groups", [4, 30])
def test_communities_are_connected_and_as_modular_as_igraphs(
    monkeypatch, groups, resolution, large
):
    if large:
        monkeypatch.setattr(module, "LARGE", 100)
        monkeypatch.setattr(module, "FINE_RESOLUTION", 200)
    targets, weights = random_graph(groups)
    graph, peer = Graph.of(targets, weights, np.zeros(len(targets))), as_igraph(targets, weights)
    found = Communities.of(graph, 0).at(resolution)

    inside = matrix(graph) * (found[:, None] == found)
    assert connected_components(inside)[0] == found.max() + 1
    ours = graph.modularity(found, resolution)
    assert ours == pytest.approx(peer.modularity(found, "weight", resolution))
    igraph.set_random_number_generator(Random(0))
    theirs = peer.community_leiden("modularity", "weight", resolution).membership
    assert ours >= graph.modularity(np.array(theirs), resolution) - 0.005


def test_no_node_of_a_settled_partition_gains_by_moving():
    targets, weights = random_graph(5, size=100, stray=0.6)
    graph = Graph.of(targets, weights, np.zeros(100))
    found = leiden(graph, 1.5, np.random.default_rng(0), iterations=20)
    best = graph.modularity(found, 1.5)
    for node in range(100):
        for community in range(found.max() + 2):
            moved = np.where(np.arange(100) == node, community, found)
            assert graph.modularity(moved, 1.5) <= best + 1e-9


def test_a_disconnected_start_is_taken_apart():
    targets, weights = random_graph(4, stray=0)
    graph = Graph.of(targets, weights, np.zeros(600))
    found = leiden(graph, 1e-6, np.random.default_rng(0), np.zeros(600, np.int64), 1)
    assert len(set(zip(found, np.arange(600) % 4, strict=True))) == found.max() + 1 == 4
