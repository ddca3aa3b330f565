"""k-means by a peer: LIBRARY FILE K."""

import sys

from benchmarks.peers import read, report, write

library, path, k = sys.argv[1], sys.argv[2], int(sys.argv[3])
table, rows = read(path)

if library == "faiss":
    import faiss

    rows = rows.astype("float32")
    model = faiss.Kmeans(rows.shape[1], k, max_points_per_centroid=len(rows))  # on all rows
    model.train(rows)
    squares, labels = model.assign(rows)
    inertia = squares.sum(dtype="float64")
else:
    if library == "scikit-learn":
        from sklearn.cluster import KMeans
    else:
        from sklearnex.cluster import KMeans

    model = KMeans(k, random_state=0).fit(rows)
    labels, inertia = model.labels_, model.inertia_

write(table, cluster=labels)
report(objective=inertia)
