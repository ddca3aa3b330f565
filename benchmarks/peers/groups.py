"""One fit for each store, by pandas and scikit-learn: METHOD FILE."""

import sys

import pandas as pd
from sklearn.cluster import DBSCAN, KMeans

method, path = sys.argv[1:]
table = pd.read_csv(path, engine="pyarrow")
model = KMeans(3, random_state=0) if method == "kmeans" else DBSCAN(2)
labels = pd.Series(0, table.index)
for _, rows in table.groupby("store"):
    labels[rows.index] = model.fit_predict(rows.drop(columns="store").to_numpy())
table.assign(cluster=labels).to_csv("peer.csv", index=False)
