"""HDBSCAN with min-samples 5, the row itself included: DATA PEER."""

import sys

from benchmarks.peers import read, report, write

path, peer = sys.argv[1:]
table, rows = read(path)
if peer == "quitefastmst":  # the spanning tree alone, and no output
    from quitefastmst import mst_euclid

    report(objective=mst_euclid(rows, M=4)[0].sum())
else:
    if peer == "fast_hdbscan":
        from fast_hdbscan import HDBSCAN

        model = HDBSCAN(min_samples=4).fit(rows)
    else:
        from sklearn.cluster import HDBSCAN

        model = HDBSCAN(copy=False).fit(rows)
    write(table, cluster=model.labels_, cluster_strength=model.probabilities_)
