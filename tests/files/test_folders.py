"""Folders and patterns give all of their rows, once each, or an error."""

import datetime
import gzip
import os

import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.errors import DataError

NUMBERS = {"x": [1.5, 2.25, 4], "y": [7, -3, 12]}


def saved(desk, files):
    for name, content in files.items():
        (desk.folder / name).parent.mkdir(parents=True, exist_ok=True)
        desk.save(content, name)


def test_a_folder_or_glob_is_its_files_in_order(desk):
    (folder := desk.folder / "days").mkdir()
    desk.save("y;name;x\n12;cy;4\n", "days/2.csv")
    desk.save(gzip.compress(b"name,x,y\nann,1.5,7\nbob,2.25,-3\n"), "days/1.csv.gz")
    desk.save("", "days/_SUCCESS")
    assert desk.numbers(folder) == desk.numbers(folder / "*.csv*") == NUMBERS
    assert desk.label(folder).read_text().splitlines()[-1] == "cy,4,12,2"
    desk.save("name,x,z\ndi,1,2\n", "days/3.csv")
    with pytest.raises(DataError, match="only one of them has 'y', 'z'"):
        desk.read(folder)


def test_partition_keys_are_carried_and_not_clustered(desk):
    for year, values in ((2023, [1, 5]), (2024, [2.5])):
        (desk.folder / f"sales/year={year}").mkdir(parents=True)
        desk.save(pa.table({"x": values}), f"sales/year={year}/part-0.parquet")
    assert desk.read(desk.folder / "sales").left_out == {"year": "a partition key"}
    written = parquet.read_table(desk.label(desk.folder / "sales", "out.parquet")).to_pydict()
    assert written == {"x": [1, 5, 2.5], "year": ["2023", "2023", "2024"], "cluster": [0, 1, 2]}


def test_a_null_partition_is_null(desk):
    rows = pa.table({"x": [1.5, 3]})
    saved(desk, {"t/town=St%20Ives/a.pq": rows, "t/town=__HIVE_DEFAULT_PARTITION__/a.pq": rows})
    written = parquet.read_table(desk.label(desk.folder / "t", "out.parquet"))
    assert written["town"].to_pylist() == ["St Ives", "St Ives", None, None]


@pytest.mark.parametrize("data", ["t", "t/**/*.csv"])
def test_links_are_followed_and_no_file_is_read_twice(desk, data):
    saved(desk, {"t/b/1.csv": "x\n1.5\n", "elsewhere/2.csv": "x\n4\n"})
    for link, target in {"a": "b", "c": "../elsewhere", "b/up": ".."}.items():
        (desk.folder / "t" / link).symlink_to(target)
    assert desk.numbers(desk.folder / data) == {"x": [1.5, 4]}


@pytest.mark.parametrize("data", ["t", "t/**/*.csv"])
@pytest.mark.parametrize("name", ["unmounted", "2.csv"])
def test_a_broken_link_is_an_error(desk, data, name):
    saved(desk, {"t/1.csv": "x\n1.5\n4\n"})
    (desk.folder / "t" / name).symlink_to("nowhere")
    with pytest.raises(DataError, match=f"cannot read .*{name}: No such file"):
        desk.read(desk.folder / data)


@pytest.mark.parametrize("data", ["t", "t/*/*.csv"])
def test_an_unreadable_folder_is_an_error(desk, monkeypatch, data):
    def scandir(path, listing=os.scandir):  # permissions would not stop a test that runs as root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return listing(path)

    saved(desk, {"t/open/1.csv": "x\n1.5\n4\n", "t/locked/2.csv": "x\n2\n"})
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(DataError, match="locked: Permission denied"):
        desk.read(desk.folder / data)


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/x", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
@pytest.mark.parametrize("data", ["", "t", "t/data", "t/data/day=1", "t/data/*/*.parquet"])
def test_a_table_with_a_log_of_live_files_is_refused(desk, log, kind, data):
    saved(desk, {f"t/{log}": "{}", "t/data/day=1/a.parquet": pa.table({"x": [1.5, 3]})})
    with pytest.raises(DataError, match=kind):
        desk.read(desk.folder / data)


LONG, FAR = 1234567890123456789, datetime.datetime(9999, 12, 31)


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ([1, 2], [0.5, None], pa.float64()),
        ([LONG, 2], [float("nan"), 7.0], pa.int64()),
        ([FAR, None], pa.array([0, 1000], pa.timestamp("ns")), pa.timestamp("us")),
        ([LONG, 2], [0.5, 7.0], None),
        ([FAR, None], pa.array([0, 1], pa.timestamp("ns")), None),
    ],
)
def test_files_of_different_types_get_one_that_changes_no_cell(desk, one, other, kind):
    saved(desk, {"t/a.parquet": pa.table({"v": one}), "t/b.parquet": pa.table({"v": other})})
    with desk.open(desk.folder / "t") as table:
        if kind:
            assert table.exact_schema(["v"]).types == [kind]
        else:
            with pytest.raises(DataError, match="'v' has different types"):
                table.exact_schema(["v"])
