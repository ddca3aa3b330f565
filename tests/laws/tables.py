"""Seeded tables of awkward cells, saved and loaded without clusterctl's own code."""

import csv
import datetime
import io
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

INPUTS = ["csv", "tsv", "csv.gz", "parquet"]
OUTPUTS = ["csv", "tsv", "csv.zst", "jsonl", "jsonl.gz", "parquet"]
FEATURES = "-c", "x,y"
FITS = {
    "kmeans": ["-k", 2],
    "fit-gmm": ["-k", 2],
    "dbscan": ["--eps", 3, "--scale", "none"],
    "hdbscan": ["--min-cluster-size", 20],
    "dendrogram": ["-k", 2],
    "lvq": ["--class-column", "side"],
}

WORDS = [
    "007",
    "1e3",
    "NA",
    "a,b",
    'q"r',
    "two\nlines",
    "cr\rlf\r\n",
    " pad ",
    "名前",
    "=1+1",
    "a\tb",
]
DAY = datetime.datetime(2024, 2, 29, 1, 2, 3, 456789)
KINDS = {
    "word": (pa.string(), lambda n: WORDS[n % len(WORDS)]),
    "view": (pa.string_view(), lambda n: f"a text that is not inlined {n}"),
    "category": (pa.dictionary(pa.int8(), pa.string()), lambda n: f"c{n}"),
    "long": (pa.int64(), lambda n: 2**62 + n),
    "unsigned": (pa.uint64(), lambda n: 2**64 - 1 - n),
    "single": (pa.float32(), lambda n: n / 8),
    "double": (pa.float64(), lambda n: n / 7e9),
    "money": (pa.decimal128(30, 2), lambda n: Decimal(f"{10**24 + n}.10")),
    "flag": (pa.bool_(), lambda n: n % 2 == 0),
    "day": (pa.date32(), lambda n: DAY.date() + datetime.timedelta(n % 999)),
    "time": (pa.timestamp("us"), lambda n: DAY + datetime.timedelta(seconds=n)),
    "tags": (pa.list_(pa.string()), lambda n: WORDS[: n % 4]),
    "record": (pa.struct({"id": pa.int64()}), lambda n: {"id": 2**62 + n}),
}


def generated(random, rows=100):
    """Two clear groups in x and y, with a gap in each, beside some columns of other kinds."""
    side = random.integers(2, size=rows)
    columns = {"side": np.array(["left", "right"])[side]}
    for at, name in enumerate("xy"):
        values = (20 * side + random.normal(size=rows)).round(2)
        columns[name] = pa.array(values, mask=np.arange(rows) == 10 + at)
    for name in random.choice(list(KINDS), 5, replace=False):
        kind, cell = KINDS[name]
        numbers = random.integers(10**6, size=rows).tolist()
        columns[str(name)] = pa.array([cell(n) if n % 10 else None for n in numbers], kind)
    return pa.table(columns)


def saved(random, form, files=1):
    """The path of a new table of one file or a folder of them, and its cells as they are stored."""
    seed, tables = random.integers(2**32), []
    for at in range(files):
        table = generated(np.random.default_rng(seed))
        if "category" in table.column_names:  # each file has a dictionary of its own
            own = [cell and f"{cell}-{at}" for cell in table["category"].to_pylist()]
            place = table.column_names.index("category")
            table = table.set_column(place, "category", pa.array(own, KINDS["category"][0]))
        path = Path(f"in-{seed}", f"{at}.{form}")
        path.parent.mkdir(exist_ok=True)
        save(table, path)
        tables.append(load(path))
    cells = {name: [cell for table in tables for cell in table[name]] for name in tables[0]}
    return path if files == 1 else path.parent, cells


def save(table, path):
    if path.suffix == ".parquet":
        parquet.write_table(table, path, row_group_size=60)
        return
    text = io.StringIO()
    rows = [table.column_names, *(row.values() for row in table.to_pylist())]
    csv.writer(text, delimiter=_delimiter(path)).writerows(rows)
    with pa.output_stream(path) as stream:
        stream.write(text.getvalue().encode())


def load(path):
    """Each column's cells, by name. Those of CSV are text."""
    if ".parquet" in Path(path).suffixes:
        return parquet.read_table(path).to_pydict()
    text = pa.input_stream(path).read().decode()
    if ".jsonl" in Path(path).suffixes:
        rows = [json.loads(line, parse_float=Decimal) for line in text.split("\n")[:-1]]
    else:
        rows = list(csv.DictReader(io.StringIO(text, newline=""), delimiter=_delimiter(path)))
    return {name: [row[name] for row in rows] for name in rows[0]}


def _delimiter(path):
    return "\t" if ".tsv" in Path(path).suffixes else ","
