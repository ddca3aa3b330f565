"""Reading and writing tables as published, parquet-testing and csv-spectrum."""

import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.features.dataset import read_dataset
from clusterctl.files.read.tables import open_table
from clusterctl.files.write.rows import write_labelled
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling
from tests.quality.public import records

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
    "penguins.csv": (344, 4, {"year"}),
    "penguins_raw.csv": (344, 6, {"Sample Number"}),
    "usgs_earthquakes_all_month.csv": (11413, 12, set()),
    "winequality-red.csv": (1599, 12, set()),
}


@pytest.mark.parametrize("name", REAL)
def test_real_table_gives_the_right_rows_and_features(data, cli, tmp_path, name):
    rows, width, unwanted = REAL[name]
    words = ["fit-gmm", "-k", 3, data.path(f"real/{name}"), "-o", "out.parquet"]
    if name == "AirQualityUCI.csv":
        assert "--na -200" in cli(*words, status=1).err
        words += ["--na", "-200"]
    cli(*words, "--summary", "summary.json")
    columns = json.loads((tmp_path / "summary.json").read_text())["columns"]
    assert len(parquet.read_table(tmp_path / "out.parquet")["cluster"]) == rows
    assert len(columns) == width
    assert not unwanted & set(columns)


def test_parquet_files_are_read_and_written_as_pyarrow_reads_them(data, tmp_path, subtests):
    for path in data.glob("formats/parquet/*.parquet"):
        with subtests.test(path.name):
            check_parquet(path, tmp_path)


def check_parquet(path, folder):
    expected = parquet.read_table(path)
    with open_table(Reading(data=str(path))) as table:
        try:
            dataset = read_dataset(table, Choosing(categorical="none", missing="skip"))
        except DataError as error:
            assert "no numeric column" in str(error) or "no rows" in str(error)
            return
        for name in ("out.csv", "out.jsonl", "out.parquet"):
            labels = {"": np.zeros(dataset.blocks.count, int)}
            write_labelled(table, dataset, labels, Labelling(output=str(folder / name)))
    columns = [np.array(expected[name].to_pylist(), float) for name in dataset.features.columns]
    numbers = np.delete(np.column_stack(columns), dataset.skipped, axis=0)
    assert np.array_equal(dataset.blocks.gather().rows, numbers)
    written = parquet.read_table(folder / "out.parquet").drop_columns("cluster")
    assert all(map(same_cells, written.columns, expected.columns))
    assert len(records(folder / "out.csv")) == len(expected)
    with (folder / "out.jsonl").open() as lines:
        assert len([json.loads(line) for line in lines]) == len(expected)


def same_cells(left, right):
    if (left.type, right.type) == (pa.timestamp("us"), pa.timestamp("ns")):  # as INT96 is read
        return left.cast(right.type).equals(right)
    if pa.types.is_floating(left.type) and left.type == right.type:
        return np.array_equal(left.to_numpy(), right.to_numpy(), equal_nan=True)
    return left.equals(right)


def test_csv_spectrum_cells(data, subtests):
    for path in data.glob("formats/csv-spectrum/csvs/*"):
        expected = json.loads(data.path(f"formats/csv-spectrum/json/{path.stem}.json").read_bytes())
        with subtests.test(path.name), open_table(Reading(data=str(path))) as table:
            parts = [pa.table(part.read(table.names).columns) for part in table.parts(table.names)]
            assert pa.concat_tables(parts).to_pylist() == expected
