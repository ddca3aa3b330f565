"""StepMix's latent classes, of numbers and words: FILE K."""

import sys

from pyarrow import csv
from stepmix.stepmix import StepMix
from stepmix.utils import get_mixed_descriptor

from benchmarks.peers import report, write

table = csv.read_csv(sys.argv[1])
frame = table.to_pandas()
numbers, words = list(frame.select_dtypes("number")), list(frame.select_dtypes(exclude="number"))
frame[words] = frame[words].apply(lambda column: column.factorize()[0])
rows, descriptor = get_mixed_descriptor(frame, continuous=numbers, categorical=words)
quiet = {"verbose": 0, "progress_bar": 0}
model = StepMix(int(sys.argv[2]), measurement=descriptor, random_state=0, **quiet)
write(table, cluster=model.fit(rows).predict(rows))
report(objective=model.lower_bound_ * len(rows))
