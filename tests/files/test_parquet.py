"""Parquet as other tools write it."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.files.read.typed import PART_BYTES

X = {"x": [1.5, 2.5, 7.0]}


def test_sparks_far_timestamps_keep_their_dates(desk):
    ends = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 2, 29, 1, 2, 3, 4)]
    table, path = pa.table(X | {"end": ends}), desk.folder / "spark.parquet"
    parquet.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert parquet.read_table(desk.label(path, "out.parquet"))["end"].to_pylist() == ends


def test_int96_timestamps_keep_their_nanoseconds(desk):
    times = pa.array([1_700_000_000_123_456_789, None, -1_001], pa.timestamp("ns"))
    table, path = pa.table(X | {"at": times}), desk.folder / "impala.parquet"
    parquet.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert parquet.read_table(desk.label(path, "out.parquet"))["at"].equals(table["at"])


@pytest.mark.parametrize("kind", [pa.string_view(), pa.binary_view()])
def test_views_are_carried_with_their_type(desk, kind):
    table = pa.table(X | {"name": pa.array(["a", None, "c,d"], kind)})
    assert parquet.read_table(desk.label(table, "out.parquet"))["name"].equals(table["name"])
    assert desk.label(table).read_text() == 'x,name,cluster\n1.5,a,0\n2.5,,1\n7,"c,d",2\n'


def test_a_page_that_fails_its_checksum_is_refused(desk):
    path, table = desk.folder / "damaged.parquet", pa.table({"x": np.linspace(0, 1, 1000)})
    parquet.write_table(
        table, path, write_page_checksum=True, compression="none", use_dictionary=False
    )
    stored = path.read_bytes()
    path.write_bytes(stored[:2000] + bytes(16) + stored[2016:])
    with pytest.raises(DataError, match="checksum"):
        desk.read(path)


def test_long_text_that_repeats_comes_in_small_parts(desk):
    notes = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["n" * 4000])
    path = desk.folder / "notes.parquet"
    parquet.write_table(pa.table({"note": notes}), path, store_schema=False)
    with desk.open(path) as table:
        sizes = [part.columns["note"].nbytes for part in table.parts(["note"])]
    assert max(sizes) <= 1.01 * PART_BYTES < sum(sizes)


@pytest.mark.parametrize("nested", [False, True])
def test_row_groups_are_cut_alike_with_and_without_a_dictionary_column(desk, nested):
    kinds = pa.array(list("abcab")).dictionary_encode()
    column = pa.StructArray.from_arrays([kinds], ["kind"]) if nested else kinds
    table = pa.table({"x": [1.5, 2, 7, 3, 4], "kind": column})
    parquet.write_table(table, desk.folder / "groups.parquet", row_group_size=2)
    written = parquet.read_table(desk.label(desk.folder / "groups.parquet", "out.parquet"))
    assert written["kind"].to_pylist() == column.to_pylist()


def test_text_in_a_delta_encoding_is_read(desk):
    table, path = pa.table(X | {"name": ["a", "ab", "abc"]}), desk.folder / "t.pq"
    encoding = {"name": "DELTA_BYTE_ARRAY"}
    parquet.write_table(table, path, use_dictionary=False, column_encoding=encoding)
    assert parquet.read_table(desk.label(path, "out.parquet"))["name"] == table["name"]


def test_parts_stay_small_when_a_long_text_repeats_only_in_later_rows(desk):
    notes = pa.DictionaryArray.from_arrays([0] * 500 + [1] * 2000, ["short", "long" * 10_000])
    parquet.write_table(pa.table({"note": notes}), path := desk.folder / "t.pq", store_schema=False)
    with desk.open(path) as table:
        assert max(part.columns["note"].nbytes for part in table.parts(["note"])) < 5 * PART_BYTES
