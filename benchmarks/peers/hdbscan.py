"""HDBSCAN with min-samples 5, the row itself included: DATA PEER."""

import sys

import pyarrow as pa

from benchmarks.peers import read, report, write

path, peer = sys.argv[1:]
table, rows = read(path)
if peer == "quitefastmst":  # the spanning tree alone
    from quitefastmst import mst_euclid

    lengths, ends = mst_euclid(rows, M=4)[:2]
    write(pa.table({"length": lengths}), first=ends[:, 0], second=ends[:, 1])
    report(objective=lengths.sum())
else:
    if peer == "fast_hdbscan":
        from fast_hdbscan import HDBSCAN

        model = HDBSCAN(min_samples=4).fit(rows)
    else:
        from sklearn.cluster import HDBSCAN

        model = HDBSCAN(copy=False).fit(rows)
    write(table, cluster=model.labels_, cluster_strength=model.probabilities_)
