"""One-hot, scikit-learn's k-means for k from 2 to 10, and a sampled silhouette: FILE."""

import sys
from pathlib import Path

import pandas as pd
from pyarrow import csv
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from benchmarks.peers import write

MOST_LEVELS = 30
SILHOUETTE_ROWS = 5000

with Path(sys.argv[1]).open() as text:
    delimiter = max(",\t;", key=text.readline().count)
table = csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(delimiter=delimiter))
frame = table.to_pandas()
numbers = frame.select_dtypes("number")
numbers = numbers.loc[:, numbers.std() > 0]
words = frame.select_dtypes(exclude="number")
words = words.loc[:, words.nunique() <= MOST_LEVELS]
parts = [((numbers - numbers.mean()) / numbers.std()).fillna(0)]
parts += [pd.get_dummies(words[name]) for name in words]
rows = pd.concat(parts, axis=1).to_numpy(float)

fits = [KMeans(k, random_state=0).fit(rows).labels_ for k in range(2, 11)]
scores = [
    silhouette_score(rows, each, sample_size=SILHOUETTE_ROWS, random_state=0) for each in fits
]
write(table, cluster=fits[scores.index(max(scores))])
