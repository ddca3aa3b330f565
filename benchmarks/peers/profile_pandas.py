"""pandas' description of every column in every cluster."""

import sys

import pandas as pd

pd.read_csv(sys.argv[1]).groupby("cluster").describe().to_csv("peer.csv")
