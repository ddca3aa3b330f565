"""Check reading and writing on public tables: `python checks/tables.py DATA_FOLDER`.

The folder has real/ (tables as published) and formats/ (parquet-testing and csv-spectrum).
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.features.dataset import read_dataset
from clusterctl.files.read.tables import open_table
from clusterctl.files.write.rows import write_labelled
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling

# Each table's rows, its number of features, and the numeric columns that must not be among them.
REAL = {
    "API_NY.GDP.PCAP.CD_DS2_en_csv_v2.csv": (264, 56, {"2016"}),
    "AirQualityUCI.csv": (9357, 12, {"NMHC(GT)"}),
    "CC GENERAL.csv": (8950, 17, set()),
    "Mall_Customers.csv": (200, 3, {"CustomerID"}),
    "Wholesale customers data.csv": (440, 8, set()),
    "marketing_campaign.csv": (2240, 23, {"ID", "Z_CostContact", "Z_Revenue"}),
    "mpg.csv": (398, 8, set()),
    "old_faithful.csv": (272, 2, set()),
    "penguins.csv": (344, 5, set()),
    "penguins_raw.csv": (344, 6, {"Sample Number"}),
    "usgs_earthquakes_all_month.csv": (11413, 12, set()),
    "winequality-red.csv": (1599, 12, set()),
}


def real_table(path, scratch):
    """Whether `fit-gmm -k 3` gives the right rows and features, and what it gave."""
    rows, width, unwanted = REAL[path.name]
    output, summary = scratch / "out.parquet", scratch / "summary.json"
    command = [sys.executable, "-m", "clusterctl", "fit-gmm", "-k", "3", path]
    command += ["-o", output, "--summary", summary]
    done = subprocess.run(command, capture_output=True, text=True)
    if path.name == "AirQualityUCI.csv":
        if done.returncode != 1 or "--na -200" not in done.stderr:
            return False, "did not ask for --na -200"
        done = subprocess.run([*command, "--na", "-200"], capture_output=True, text=True)
    if done.returncode:
        return False, done.stderr.strip()
    columns, labels = (
        json.loads(summary.read_text())["columns"],
        parquet.read_table(output)["cluster"],
    )
    right = (len(labels), len(columns)) == (rows, width) and not unwanted & set(columns)
    return right, f"{len(labels)} rows, {labels.null_count} skipped, {len(columns)} features"


def parquet_file(path, scratch):
    """Whether the features and the written table are what pyarrow itself reads."""
    expected = parquet.read_table(path)
    with open_table(Reading(data=str(path))) as table:
        try:
            dataset = read_dataset(table, Choosing())
        except DataError as error:
            return "no numeric column" in str(error) or "no rows" in str(
                error
            ), "nothing to cluster"
        for name in ("out.csv", "out.jsonl", "out.parquet"):
            labels = {"": np.zeros(dataset.blocks.count, int)}
            write_labelled(table, dataset, labels, Labelling(output=str(scratch / name)))
    columns = [np.array(expected[name].to_pylist(), float) for name in dataset.features.columns]
    numbers = np.delete(np.column_stack(columns), dataset.skipped, axis=0)
    written = parquet.read_table(scratch / "out.parquet").drop_columns("cluster")
    with (scratch / "out.csv").open(newline="") as text, (scratch / "out.jsonl").open() as lines:
        counts = {len(list(csv.DictReader(text))), len([json.loads(line) for line in lines])}
    same = all(map(same_cells, written.columns, expected.columns)) and counts == {len(expected)}
    right = same and np.array_equal(dataset.blocks.gather().rows, numbers)
    return right, f"{dataset.rows} rows, {dataset.features.width} features"


def same_cells(left, right):
    if (left.type, right.type) == (pa.timestamp("us"), pa.timestamp("ns")):  # as INT96 is read
        return left.cast(right.type).equals(right)
    if pa.types.is_floating(left.type) and left.type == right.type:
        return np.array_equal(left.to_numpy(), right.to_numpy(), equal_nan=True)
    return left.equals(right)


def spectrum_file(path, scratch):
    """Whether the cells are those of the JSON file beside it."""
    expected = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_bytes())
    with open_table(Reading(data=str(path))) as table:
        parts = [pa.table(part.read(table.names).columns) for part in table.parts(table.names)]
    return pa.concat_tables(parts).to_pylist() == expected, f"{len(expected)} rows"


def main(folder):
    jobs = [(real_table, folder / "real" / name) for name in REAL]
    jobs += [(parquet_file, path) for path in sorted(folder.glob("formats/parquet/*.parquet"))]
    jobs += [(spectrum_file, path) for path in sorted(folder.glob("formats/csv-spectrum/csvs/*"))]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for check, path in jobs:
            right, found = check(path, Path(scratch))
            failures += not right
            print(f"{'ok  ' if right else 'FAIL'} {path.name}: {found}")
    print(f"{len(jobs) - failures} of {len(jobs)} files are right")
    return failures > 0 or {check for check, _ in jobs} != {real_table, parquet_file, spectrum_file}


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
