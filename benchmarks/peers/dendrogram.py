"""A dendrogram, cut into k clusters: DATA PEER LINKAGE K."""

import sys

from benchmarks.peers import read, report, write

path, peer, linkage, k = sys.argv[1:]
table, rows = read(path)
if peer == "fastcluster":
    import fastcluster
    from scipy.cluster.hierarchy import fcluster

    merges = (fastcluster.linkage_vector if linkage == "ward" else fastcluster.linkage)(
        rows, linkage
    )
    labels, heights = fcluster(merges, int(k), "maxclust"), merges[:, 2]
else:
    if peer == "genieclust":
        from genieclust import Genie

        model = Genie(int(k), gini_threshold=0.3 if linkage == "genie" else 1.0)
    else:
        from sklearn.cluster import AgglomerativeClustering

        model = AgglomerativeClustering(int(k), linkage=linkage, compute_distances=True)
    labels, heights = model.fit_predict(rows), model.distances_
write(table, cluster=labels)
report(objective=heights.max())
