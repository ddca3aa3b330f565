"""Cluster a Parquet column of vectors: DATA `evoc`, or DATA `faiss` for its HNSW with igraph."""

import sys

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.peers import report

NEIGHBOURS = 15


def with_evoc(rows):
    from evoc import EVoC

    return EVoC().fit_predict(rows)


def with_faiss(rows):
    import faiss
    import igraph

    faiss.normalize_L2(rows)
    index = faiss.IndexHNSWFlat(rows.shape[1], 16, faiss.METRIC_INNER_PRODUCT)
    index.add(rows)
    neighbours = index.search(rows, NEIGHBOURS + 1)[1][:, 1:].ravel()
    edges = np.stack([np.arange(len(rows)).repeat(NEIGHBOURS), neighbours], axis=1)
    graph = igraph.Graph(len(rows), edges[neighbours >= 0])
    return np.array(graph.community_leiden("modularity").membership)


def adjusted_rand(truth, labels):
    """In NumPy, so that the score adds no import to the peer's time."""
    both, rows, columns = (
        (np.square(np.unique(each, return_counts=True)[1]).sum() - len(truth)) / 2
        for each in (truth * len(truth) + labels + 1, truth, labels)
    )
    chance = rows * columns / (len(truth) * (len(truth) - 1) / 2)
    return (both - chance) / ((rows + columns) / 2 - chance)


path, peer = sys.argv[1:]
table = parquet.read_table(path)
values = np.concatenate([chunk.flatten().to_numpy() for chunk in table["embedding"].chunks])
labels = {"evoc": with_evoc, "faiss": with_faiss}[peer](values.reshape(len(table), -1))
parquet.write_table(table.append_column("cluster", pa.array(labels)), "peer.parquet")
report(objective=adjusted_rand(table["truth"].to_numpy(), labels))
