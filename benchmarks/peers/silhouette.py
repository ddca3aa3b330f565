"""scikit-learn's exact silhouette of a table whose last column is the cluster: FILE."""

import sys

from sklearn.metrics import silhouette_score

from benchmarks.peers import read, report

_, rows = read(sys.argv[1])
report(objective=silhouette_score(rows[:, :-1], rows[:, -1]))
