"""Copy a CSV file with no clustering: `pyarrow FILE`, or `clusterctl FILE` with a label added."""

import sys


def with_pyarrow(path):
    from pyarrow import csv

    csv.write_csv(csv.read_csv(path), "peer.csv")


def with_clusterctl(path):
    from clusterctl.cli.main import _start_quickly

    _start_quickly()
    import numpy as np

    from clusterctl.features.dataset import read_dataset
    from clusterctl.files.read.tables import open_table
    from clusterctl.files.write.rows import write_labelled
    from clusterctl.settings.features import Choosing
    from clusterctl.settings.reading import Reading
    from clusterctl.settings.writing import Labelling

    with open_table(Reading(data=path)) as table:
        dataset = read_dataset(table, Choosing())
        labels = {"": np.zeros(dataset.blocks.count, int)}
        write_labelled(table, dataset, labels, Labelling(output="ours.csv"))


{"pyarrow": with_pyarrow, "clusterctl": with_clusterctl}[sys.argv[1]](sys.argv[2])
