"""However a table is cut into shards, they hold its rows: each once, in order, and in its place."""

import csv
import pickle

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.features.dataset import read_dataset
from clusterctl.files.read import splitting
from clusterctl.files.read.tables import open_table
from clusterctl.files.store.shards import Shards
from clusterctl.files.write.rows import write_labelled
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling


class Listed(Shards):
    """Shards that are treated as remote, and are all in this process."""

    remote = True

    def __init__(self, values):
        self.values = [pickle.loads(pickle.dumps(value)) for value in values]

    def __len__(self):
        return len(self.values)

    def map(self, function, *arguments):
        return Listed(self.fetch(function, *arguments))

    def fetch(self, function, *arguments):
        return list(map(function, self.values, *arguments))


def split(table, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splitting, "MOST_BYTES", size)
        table.remote = splitting.split(table, Listed)
    return table.remote


def rows_and_places(table):
    found = []
    for part in table.parts(table.names):
        cells = part.read(table.names)
        rows = zip(*(column.to_pylist() for column in cells.columns.values()), strict=True)
        found += [(row, cells.where(at)) for at, row in enumerate(rows)]
    return found


def check_shards(path, size):
    with open_table(Reading(data=str(path), delimiter="," if path.suffix == ".csv" else None)) as t:
        shards = split(t, size).fetch(rows_and_places)
        assert [row for shard in shards for row in shard] == rows_and_places(t)
    return shards


@given(
    st.lists(st.text('a,"\n\r', max_size=12), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(3, 60),
)
def test_text_is_never_cut_inside_quotes(tmp_path_factory, cells, ending, size):
    path = tmp_path_factory.mktemp("text") / "data.csv"
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream, lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([("x", "text"), *enumerate(cells)])
    check_shards(path, size)


def test_parquet_is_cut_between_row_groups_and_small_files_share_a_shard(tmp_path):
    values = pa.table({"x": np.random.default_rng(0).random(9000)})
    parquet.write_table(values, tmp_path / "a.parquet", row_group_size=1000)
    for name in "bcd":
        parquet.write_table(values[: 300 * (name != "c")], tmp_path / f"{name}.parquet")
    size = (tmp_path / "a.parquet").stat().st_size // 3
    assert [len(shard) for shard in check_shards(tmp_path, size)] == [3000, 3000, 3000, 600]


def test_the_rules_see_the_whole_table_and_a_shard_may_have_no_usable_row(tmp_path):
    rows = [f"{at},{at // 100}.5,{'' if 100 <= at < 300 else at % 7}" for at in range(400)]
    (path := tmp_path / "data.csv").write_text("\n".join(["n,step,x", *rows]))
    with open_table(Reading(data=str(path))) as table:
        assert len(split(table, 300)) > 8
        dataset = read_dataset(table, Choosing(missing="skip"))
        labelling = Labelling(output=str(tmp_path / "out"), keep=("n",))
        write_labelled(table, dataset, lambda rows: {"": rows[:, 1].astype(int)}, labelling)
    assert dataset.left_out == {"n": "row numbers"}
    assert dataset.skipped.tolist() == list(range(100, 300))
    assert dataset.blocks.take(np.array([99, 100])).rows.tolist() == [[0.5, 1], [3.5, 6]]
    parts = sorted((tmp_path / "out").glob("part-*.csv"))
    written = [line for part in parts for line in part.read_text().splitlines()[1:]]
    assert written == [",".join(row.split(",")[::2]) for row in rows]


def test_a_fault_in_a_later_shard_is_placed_in_the_file(tmp_path):
    (path := tmp_path / "data.csv").write_text("x\n" + "1.5\n2.5\n" * 100 + "12kg\n")
    with open_table(Reading(data=str(path))) as table:
        split(table, 100)
        with pytest.raises(DataError, match="line 202, column 'x'"):
            read_dataset(table, Choosing())
