"""A copy of a table in which each row has a time within one week: DATA OUTPUT."""

import sys

import numpy as np
import pyarrow as pa
from pyarrow import csv

source, output = sys.argv[1:]
table = csv.read_csv(source)
seconds = 1_700_000_000 + np.random.default_rng(0).integers(7 * 86_400, size=len(table))
csv.write_csv(table.append_column("time", pa.array(seconds, pa.timestamp("s"))), output)
