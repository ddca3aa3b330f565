"""python -m benchmarks.peers.dbscan DATA EPS MIN_SAMPLES PEER"""

import sys

from benchmarks.peers import read, report, write

path, eps, min_samples, peer = sys.argv[1:]
table, rows = read(path)
if peer == "dbscan":
    from dbscan import DBSCAN

    labels, _ = DBSCAN(rows, eps=float(eps), min_samples=int(min_samples))
else:
    if peer == "scikit-learn":
        from sklearn.cluster import DBSCAN
    else:
        from sklearnex.cluster import DBSCAN

    labels = DBSCAN(eps=float(eps), min_samples=int(min_samples)).fit_predict(rows)
write(table, cluster=labels)
report(objective=(labels < 0).sum())
