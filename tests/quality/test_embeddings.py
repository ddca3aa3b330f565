"""Leiden on labelled embeddings of text, images and cells, with every row counted."""

import igraph
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.graph.fit import fit_leiden
from clusterctl.settings.methods.leiden import LeidenSettings

COSINE = LeidenSettings(metric="cosine")
TARGET = 0.59  # the best peers have 0.572, and 0.578 with k given


@pytest.fixture(scope="module")
def fits(embeddings):
    return [(each, fit_leiden(each.rows, COSINE)) for each in embeddings]


def test_with_no_options(fits):
    for each, fit in fits:
        print(f"{each.name}: {len(fit.model.clusters)} clusters, {each.ari(fit.labels):.3f}")
        assert fit.recall >= 0.95
        assert not fit.choice.like_noise
    assert np.mean([each.ari(fit.labels) for each, fit in fits]) >= TARGET


def test_with_k_given(embeddings):
    scores = {}
    for each in embeddings:
        fit = fit_leiden(each.rows, LeidenSettings(metric="cosine", k=each.k))
        assert len(np.unique(fit.labels)) == each.k
        scores[each.name] = round(each.ari(fit.labels), 3)
    print(scores)
    assert np.mean(list(scores.values())) >= TARGET


@pytest.mark.slow
def test_held_out_rows_are_labelled_as_well(embeddings):
    scores = []
    for each in embeddings:
        held = np.random.default_rng(0).random(len(each.rows)) < 0.2
        labels = fit_leiden(each.rows[~held], COSINE).model.predict(each.rows)
        scores.append([adjusted_rand_score(each.truth[s], labels[s]) for s in (~held, held)])
    fitted, new = np.mean(scores, axis=0)
    print(f"fitted {fitted:.3f}, held out {new:.3f}")
    assert new >= fitted - 0.03


def test_communities_are_connected_and_as_modular_as_igraphs(fits):
    for each, fit in fits:
        graph, resolution = fit.graph, fit.settings.resolution
        once = graph.sources < graph.targets
        edges, weights = np.stack([graph.sources, graph.targets], 1)[once], graph.weights[once]
        peer, ours = igraph.Graph(graph.size, edges.tolist()), np.empty(graph.size, int)
        ours[fit.nodes] = fit.labels
        theirs = peer.community_leiden("modularity", weights, resolution).membership
        gain = np.subtract(*(peer.modularity(c, weights, resolution) for c in (ours, theirs)))
        print(f"{each.name}: modularity {gain:+.4f}")
        assert gain >= -0.005
        assert all(part.is_connected() for part in igraph.VertexClustering(peer, ours).subgraphs())
