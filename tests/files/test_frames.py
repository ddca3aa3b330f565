"""A table in memory is read as the same data in a Parquet file is."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.read.numbers import read_numbers, require_numbers
from clusterctl.files.read.tables import is_table, open_table, table_of
from clusterctl.settings.reading import Reading

COLUMNS = {
    "x": [1.5, None, 3.0],
    "count": [1, 2, 3],
    "price": ["$1,200.50", None, "$3"],
    "flag": [True, False, None],
    "day": [datetime.date(2024, 1, 2), None, datetime.date(2024, 1, 3)],
    "embedding": [[1.0, 2.0], [3.0, 4.0], None],
    "tags": [["a"], [], ["b", "c"]],
    "address": [{"town": "Leeds"}, None, {"town": "York"}],
    "nothing": [None] * 3,
}
FRAMES = {
    "pandas": lambda: pd.DataFrame(COLUMNS, index=["a", "b", "c"]).astype(
        {"price": "category", "count": "category"}
    ),
    "numbered": lambda: pd.DataFrame(np.eye(3)),
    "polars": lambda: pl.DataFrame(COLUMNS).with_columns(kind=pl.col("price").cast(pl.Categorical)),
    "chunked": lambda: pa.concat_tables([pa.table(COLUMNS)] * 3)[1:],
    "empty": lambda: pl.DataFrame(COLUMNS)[:0],
}


def described(table):
    (part,) = table.parts(table.names)
    cells = part.only(np.arange(part.read(table.names).count)).read(table.names)
    return {
        name: (
            column.to_pylist(),
            arrow.holds_text(column),
            repr(read_numbers(cells, name, ())),
        )
        for name, column in cells.columns.items()
    }


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_is_read_as_its_parquet_file_is(kind, tmp_path):
    frame, path = FRAMES[kind](), tmp_path / "t.parquet"
    if isinstance(frame, pl.DataFrame):
        frame.write_parquet(path)
    else:
        parquet.write_table(pa.table(frame), path)
    with open_table(Reading(data=str(path))) as stored:
        assert described(table_of(frame)) == described(stored)


def test_a_long_frame_comes_in_parts_that_know_their_rows():
    parts = list(table_of(pa.table({"x": np.arange(100_000)}), label="sales").parts(["x"]))
    assert [part.read(["x"]).where(0) for part in parts] == ["sales, row 1", "sales, row 65537"]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame({"mixed": [1, "a"]}), "column mixed"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "Duplicate column names"),
    ],
)
def test_a_frame_that_arrow_cannot_hold_is_an_error(frame, cause):
    with pytest.raises(DataError, match=f"cannot read the table: .*{cause}"):
        table_of(frame)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series, pa.array])
def test_a_column_may_be_given_beside_a_frame(kind):
    frame = pd.DataFrame({"x": [1.5, 2]})
    assert is_table(frame)
    assert not is_table(kind([1, 2]))
    assert described(table_of(frame, {"class": kind(["a", "b"])}))["class"][0] == ["a", "b"]
    with pytest.raises(DataError, match=r"^the table has 2 rows, and class has 1"):
        table_of(frame, {"class": kind(["a"])})


def test_a_table_knows_whether_it_has_rows(desk):
    rows = pa.table({"x": [1.5]})
    for content, empty in (("x,y\n,\n", True), ("x\n1\n", False), (rows[:0], True), (rows, False)):
        with desk.open(content) as table:
            assert table.is_empty == empty


@pytest.mark.parametrize(
    "written",
    [
        json.dumps,
        lambda row: np.array2string(np.array(row, float), max_line_width=20),
        lambda row: "{" + ",".join("NULL" if v is None else str(v) for v in row) + "}",
    ],
)
@pytest.mark.parametrize("odd", [[1, 2, 3], [1, None, 3], [1, 2], [], [1e200, 2, 3]])
def test_lists_in_text_are_read_as_typed_lists_are(written, odd):
    lists = [odd, [0.5, -1.25e-7, 3], None, [4, 5, 6]]
    texts = ["" if row is None else written(row) for row in lists]
    typed, text = (described(table_of(pa.table({"v": each})))["v"][2] for each in (lists, texts))
    assert text == typed


@pytest.mark.parametrize("odd", ["[1 ... 3]", "[1, 2, 3", "7", "[1, a, 3]", "[[1, 2], [3]]"])
def test_a_cell_that_is_no_list_of_numbers_is_a_stray(odd):
    cells = next(table_of(pa.table({"v": ["[1, 2, 3]", odd]})).parts(["v"])).read(["v"])
    with pytest.raises(DataError, match=r"row 2.* is not a list of finite numbers"):
        require_numbers(cells, "v", ())
