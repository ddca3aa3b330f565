"""pandas' one-hot encoding, standardised numbers and scikit-learn's k-means: FILE K."""

import sys

import pandas as pd
from pyarrow import csv
from sklearn.cluster import KMeans

from benchmarks.peers import write

table = csv.read_csv(sys.argv[1])
frame = table.to_pandas()
numbers, words = frame.select_dtypes("number"), frame.select_dtypes(exclude="number")
rows = pd.concat([(numbers - numbers.mean()) / numbers.std(), pd.get_dummies(words)], axis=1)
write(table, cluster=KMeans(int(sys.argv[2]), random_state=0).fit(rows.to_numpy(float)).labels_)
