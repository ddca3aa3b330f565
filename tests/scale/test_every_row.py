"""Every row is accounted for: a folder or a pattern gives the same rows on disk and on a store.

The oracle for which files a pattern names is Python's own `glob`.
"""

import glob
import gzip
import io
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from clusterctl.errors import DataError
from clusterctl.features.dataset import read_dataset
from clusterctl.files.read.tables import open_table
from clusterctl.files.write.rows import write_labelled
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling

FOLDERS = ["a", "a b", "a-1", "é", "2024", ".draft", "_temporary"]
STEMS = ["part-0", "part 1", "a", ".part-0", "_old"]
PATTERNS = ["*.{}", "*/*.{}", "**/*.{}", "a*/**/part*.{}", "**/[ap]*.{}", "**/.p*.{}"]


def as_parquet(table):
    parquet.write_table(table, file := io.BytesIO(), row_group_size=2)
    return file.getvalue()


def as_csv(table):
    csv.write_csv(table, file := io.BytesIO())
    return file.getvalue()


ENCODERS = {
    "csv": as_csv,
    "csv.gz": lambda table: gzip.compress(as_csv(table)),
    "parquet": as_parquet,
}


def random_files(draw, extension):
    """Tables by path. Some have no rows, and some rows have gaps."""
    tables = {}
    for file in range(7):
        folders = draw.choices(FOLDERS, k=draw.randint(0, 2))
        ids = [f"r{file}-{row}" for row in range(draw.choice([0, 2, 3, 5]))]
        values = [None if row == 2 else draw.random() for row in range(len(ids))]
        tables[Path(*folders, f"{draw.choice(STEMS)}.{extension}")] = pa.table(
            {"id": pa.array(ids, pa.string()), "x": pa.array(values, pa.float64())}
        )
    return tables


def labelled_ids(data, output):
    """The ids of the rows that come out, each with whether it has a label. None on an error."""
    try:
        with open_table(Reading(data=data)) as table:
            dataset = read_dataset(table, Choosing(columns=("x",), missing="skip"))
            labels = {"": np.zeros(dataset.blocks.count, int)}
            write_labelled(table, dataset, labels, Labelling(output=str(output)))
    except DataError:
        return None
    rows = parquet.read_table(output).to_pylist()
    return [(row["id"], row["cluster"] is not None) for row in rows]


@pytest.mark.parametrize("extension", ENCODERS)
def test_rows_out_are_rows_in(store, tmp_path, extension):
    draw, (files, uri) = random.Random(extension), store
    tables, root = random_files(draw, extension), f"rows-{extension}"
    for path, table in tables.items():
        data = ENCODERS[extension](table)
        (tmp_path / root / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / root / path).write_bytes(data)
        with files.open_output_stream(f"bucket/{root}/{path}", compression=None) as stream:
            stream.write(data)

    named = {"": [path for path in tables if not any(part[0] in "._" for part in path.parts)]}
    named |= {str(path): [path] for path in draw.sample(list(tables), 1)}
    for pattern in (each.format(extension) for each in PATTERNS):
        matches = glob.glob(pattern, root_dir=tmp_path / root, recursive=True)  # noqa: PTH207
        named[pattern] = set(map(Path, matches))

    for name, paths in named.items():
        rows = [row for path in sorted(paths) for row in tables[path].to_pylist()]
        expected = [(row["id"], row["x"] is not None) for row in rows] or None
        for data in (f"{tmp_path}/{root}/{name}", uri(f"{root}/{name}")):
            assert labelled_ids(data, tmp_path / "out.parquet") == expected, data
    assert any(named.values())
