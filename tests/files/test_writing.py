"""Every row comes out once, in order, and as it went in."""

import bz2
import csv
import datetime
import gzip
import json
import os
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.errors import DataError, UsageError
from clusterctl.features.dataset import read_dataset
from clusterctl.features.encoders import Embedding, Number
from clusterctl.features.features import Features
from clusterctl.files.write.atomic import atomic_file, check_writable, discard_unfinished
from clusterctl.files.write.extensions import report_format
from clusterctl.files.write.folders import atomic_folder
from clusterctl.files.write.formatter import RowFormatter
from clusterctl.files.write.output import write_arrays
from clusterctl.files.write.reports import write_delimited
from clusterctl.files.write.rows import write_labelled
from clusterctl.files.write.streaming import apply_model, fill_gaps
from clusterctl.settings.features import Choosing
from clusterctl.settings.writing import Labelling, Writing

IDS = ["007", "07", "1e3", "1234567890123456789012"]
TEXT = f'id,land,x\n{IDS[0]},NA,1.50\n{IDS[1]},"a, b",NA\n{IDS[2]},"",3e0\n{IDS[3]},"q""",+4\n'
LABELLED = "".join(map("{},{}\n".format, TEXT.splitlines(), ["cluster", 0, "", 1, 2]))


def test_csv_rows_come_out_as_the_same_bytes(desk):
    assert desk.label(TEXT).read_text() == LABELLED


def test_new_cells_follow_the_dialect(desk):
    new = {"": np.array([0, 1]), "_p": np.array([0.25, np.nan]), "_class": np.array(["a;b", "c"])}
    written = desk.label("x;y\r\n1,5;2\r\n3;4\r\n", new=new).read_bytes()
    assert written == b'x;y;cluster;cluster_p;cluster_class\n1,5;2;0;0,25;"a;b"\n3;4;1;;c\n'


def test_a_quoted_line_break_survives_any_cut(desk, small_parts):
    text = "t,x\r\n" + "".join(f'"a\r\nb""\r\n",{at}.5\r\n' for at in range(12))
    expected = "t,x,cluster\n" + "".join(f'"a\r\nb""\r\n",{at}.5,{at}\n' for at in range(12))
    for size in range(8, 40):
        small_parts(size)
        assert desk.label(text).read_bytes() == expected.encode()
    assert (
        parquet.read_table(desk.label(text, "o.parquet"))["t"].to_pylist() == ['a\r\nb"\r\n'] * 12
    )


def test_typed_formats_type_the_features_and_no_id(desk):
    expected = {"id": IDS, "land": ["NA", "a, b", None, 'q"'], "x": [1.5, None, 3, 4]}
    expected["cluster"] = [0, None, 1, 2]
    assert parquet.read_table(desk.label(TEXT, "out.parquet")).to_pydict() == expected
    lines = map(json.loads, desk.label(TEXT, "out.jsonl").read_text().splitlines())
    assert list(lines) == pa.table(expected).to_pylist()


TYPED = pa.table(
    {
        "x": pa.array([1.5, 2.5], pa.float32()),
        "id": [2**62 + 1, None],
        "price": [Decimal("1.10"), Decimal("1.10")],
        "day": [datetime.date(2024, 2, 29), None],
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "nested": [{"size": float("nan"), "tags": ["p", None]}, None],
    }
)


def test_parquet_keeps_its_types(desk):
    written = parquet.read_table(desk.label(TYPED, "out.parquet")).drop_columns("cluster")
    assert written.schema == parquet.read_schema(desk.folder / "data.parquet")
    assert written.drop_columns("nested") == TYPED.drop_columns("nested")


def labelled_folder(desk, *columns, output="out.parquet"):
    """Label a folder that has one file for each of these columns."""
    (desk.folder / "in").mkdir(exist_ok=True)
    for at, cells in enumerate(columns):
        desk.save(pa.table({"x": np.arange(len(cells)) / 2, "c": cells}), f"in/{at}.parquet")
    return desk.label(desk.folder / "in", output, columns=("x",))


SMALL = pa.dictionary(pa.int8(), pa.string())


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        (SMALL, str),
        (pa.list_(SMALL), lambda word: [word]),
        (pa.struct({"s": SMALL}), lambda word: {"s": word}),
        (pa.struct({"s": pa.string_view()}), lambda word: {"s": word}),
        (pa.map_(pa.string(), pa.string_view()), lambda word: [("k", word)]),
    ],
)
def test_small_dictionaries_and_views_come_out_readable(desk, kind, cell):
    files = [[cell(f"{file}{at}") for at in range(100)] for file in "ab"]
    columns = [pa.array(cells, kind) for cells in files]
    written = parquet.read_table(labelled_folder(desk, *columns))
    assert written["c"].to_pylist() == files[0] + files[1]
    assert labelled_folder(desk, *columns, output="o.csv").read_text().count("b99") == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([2**60 + 1], [0.5]),
        ([Decimal("12345678901234567890.1")], [1e-9]),
        ([datetime.datetime(9999, 1, 1)], pa.array([1], pa.timestamp("ns"))),
    ],
)
def test_types_that_cannot_be_joined_exactly_are_refused(desk, one, other):
    with pytest.raises(DataError, match="'c'"):
        labelled_folder(desk, [*one, None], other)


@pytest.mark.parametrize(
    "cells", [[2**60 + 1, None, -7], [2**63 + 1, None, 7], [str(10**25 + 1), None, "7.5"]]
)
def test_a_feature_too_long_for_floats_keeps_its_digits(desk, cells):
    text = "t,x\n" + "".join(f"a,{cell or ''}\n" for cell in cells)
    options = {"columns": ("x",), "missing": "skip"}
    assert parquet.read_table(desk.label(text, "o.parquet", **options))["x"].to_pylist() == cells
    lines = desk.label(text, "o.jsonl", **options).read_text().splitlines()
    assert [json.loads(line)["x"] for line in lines] == cells


@pytest.mark.parametrize("long", [2**60 + 1, 10**25 + 1])
def test_long_numbers_after_floats_were_written_are_refused(desk, small_parts, long):
    with pytest.raises(DataError, match="would change some cells"):
        desk.label("x\n" + "1\n2\n" * 50 + f"{long}\n", "o.parquet", columns=("x",))


def test_parquet_values_are_spelt_out_in_text(desk):
    assert desk.label(TYPED).read_text().splitlines()[1:] == [
        f'1.5,{2**62 + 1},1.10,2024-02-29,a,"{{""size"":null,""tags"":[""p"",null]}}",0',
        "2.5,,1.10,,b,,1",
    ]
    first = json.loads(desk.label(TYPED, "out.jsonl").read_text().splitlines()[0])
    assert (first["id"], first["nested"]) == (2**62 + 1, {"tags": ["p", None], "size": None})


def test_the_extension_or_to_names_the_format(desk, small_parts):
    assert gzip.decompress(desk.label(TEXT, "o.csv.gz").read_bytes()).decode() == LABELLED
    assert bz2.decompress(desk.label(TEXT, "o.csv.bz2").read_bytes()).decode() == LABELLED
    assert pa.input_stream(desk.label(TEXT, "o.csv.zst")).read().decode() == LABELLED
    assert desk.label(TEXT, "o.txt", to="tsv").read_text().splitlines()[2] == "07\ta, b\tNA\t"
    assert desk.label(desk.label(TEXT, "o.tsv"), name="b").read_text().startswith("id,land,x,")
    assert desk.label(TEXT, "o.2024-05-01").read_text() == LABELLED


@pytest.mark.parametrize("extension", ["xlsx", "gpkg", "csv.7z", "shp.gz", "json"])
def test_a_name_that_promises_another_format_is_refused(desk, extension):
    with pytest.raises(UsageError, match=r"cannot write \.\w+ files.*--to"):
        desk.label(TEXT, f"o.{extension}")
    if extension != "json":
        with pytest.raises(UsageError, match=r"use \.csv, \.tsv or \.json"):
            report_format(f"o.{extension}")


def test_text_in_a_report_stays_text(desk):
    formulas, plain = ["=1+1", "-3 < x", "+A1", "@x", "\t=1"], ["a\rb", 'q"', "a,b", "-1", "a=b"]
    write_delimited(
        str(desk.folder / "r.csv"), ["=h"], [[c] for c in [*formulas, *plain, -2e-9, None]]
    )
    with (desk.folder / "r.csv").open(newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'=h", *(f"'{cell}" for cell in formulas), *plain, "-2e-09", ""]


def test_fewer_columns_still_give_every_row(desk):
    assert desk.label(TEXT, labels_only=True).read_text() == 'cluster\n0\n""\n1\n2\n'
    kept = desk.label(TEXT, keep=("id",), name="km").read_text()
    assert kept.splitlines()[:3] == ["id,cluster_km", "007,0", "07,"]


def test_an_existing_cluster_column_is_not_overwritten(desk):
    with pytest.raises(DataError, match=r"already has a column 'cluster'.*--name"):
        desk.label(LABELLED)
    assert not (desk.folder / "out.csv").exists()


def test_the_input_can_be_replaced_by_its_labelled_rows(desk):
    assert desk.label(TEXT, "data.csv").read_text() == LABELLED


def test_chunks_of_any_size_meet_their_rows(desk, small_parts, monkeypatch):
    monkeypatch.setattr("clusterctl.features.usable.block_rows", lambda width: 11)
    text = "t,x\n" + "".join(f"a,{'' if at % 7 < 4 else at}\n" for at in range(200))

    def new(rows):
        return {"": rows[:, 0].astype(int)}

    lines = desk.label(text, new=new, columns=("x",), missing="skip").read_text().splitlines()
    assert len(lines) == 201
    assert all(line.split(",")[1] == line.split(",")[2] for line in lines[1:])


def test_a_file_that_changes_between_the_passes_is_an_error(desk):
    with desk.open(TEXT) as table:
        dataset = read_dataset(table, Choosing())
        desk.save(TEXT + "9,c,5\n")
        with pytest.raises(DataError, match="changed while"):
            write_labelled(table, dataset, {"": np.arange(3)}, Labelling(output=os.devnull))


def test_a_preview_is_short_and_harmless(desk, capfdbinary):
    with desk.open("t,x\n" + "".join(f"\x1b[2J,{at}.5\n" for at in range(50))) as table:
        dataset = read_dataset(table, Choosing())
        write_labelled(table, dataset, {"": np.zeros(50, int)}, Labelling(), preview=True)
    lines = capfdbinary.readouterr().out.decode().splitlines()
    assert (len(lines), lines[1]) == (11, r"\x1b[2J,0.5,0")


def doubled(rows):
    return {"": 2 * rows[:, 0]}, (len(rows), rows.sum())


@pytest.mark.parametrize(
    ("text", "cells", "summary"),
    [(TEXT, ["3", "", "6", "8"], (3, 8.5)), ("t,x\na,\n", [""], None), ("t,x\n", [], None)],
)
def test_a_model_is_applied_to_the_usable_rows(desk, small_parts, text, cells, summary):
    output = desk.folder / "out.csv"
    with desk.open(text) as table:
        applied = apply_model(
            table, Features((Number(column="x"),)), doubled, Labelling(output=str(output))
        )
    assert [line.split(",")[-1] for line in output.read_text().splitlines()] == ["cluster", *cells]
    assert (applied.rows, applied.skipped, applied.summary) == (
        len(cells),
        cells.count(""),
        summary,
    )


def filled(desk, content, features, output):
    with desk.open(content) as table:
        writing = Writing(output=str(desk.folder / output))
        applied = fill_gaps(table, features, lambda rows: np.nan_to_num(rows, nan=0.5), writing)
    return desk.folder / output, applied.summary


def test_filling_changes_only_the_gaps(desk):
    features = Features((Number(column="x", na=("-9",)), Number(column="y", log=True)))
    path, count = filled(desk, 't;x;y\n"a";1,50;2\nb;-9;03\nc;;NA\n', features, "out.csv")
    grown = str(np.expm1(0.5)).replace(".", ",")
    assert (path.read_text(), count) == (f't;x;y\n"a";1,50;2\nb;0,5;03\nc;0,5;{grown}\n', 3)


def test_filling_widens_only_the_integer_columns_that_have_gaps(desk):
    table = pa.table({"a": [1, None], "b": [2**60 + 1, 4], "v": [None, [1.0, 2.0]]})
    path, _ = filled(
        desk,
        table,
        Features((Number(column="a"), Number(column="b"), Embedding(column="v", length=2))),
        "out.parquet",
    )
    expected = {"a": [1, 0.5], "b": [2**60 + 1, 4], "v": [[0.5, 0.5], [1, 2]]}
    assert parquet.read_table(path).to_pydict() == expected


def refilled(desk, content, output, **fills):
    """The path of a table of one file, with these values in its columns."""
    with desk.open(content) as table:
        labelling = Labelling(output=str(desk.folder / output))
        numeric = [name for name, fill in fills.items() if fill.dtype != object]
        features = SimpleNamespace(columns=numeric, numeric=numeric, na={})
        formatter = RowFormatter.of(table, labelling, features).filling(table, list(fills))
        (part,) = table.parts(table.names)
        formatter.output.write([formatter.encode(part, {}, fills)])
    return desk.folder / output


SECOND = np.array([[np.nan], [-2.75]])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("9.3%", "-2.75%"),
        ("($1,063.10)", "-$2.75"),
        ("1.234,50 €", "-2,75 €"),
        ("R$ 1,5", "-R$ 2,75"),
    ],
)
def test_a_filled_cell_is_written_as_its_column_is(desk, first, second):
    path = refilled(desk, f"t;x\na;{first}\nb;\n", "o.csv", x=SECOND)
    assert path.read_text() == f"t;x\na;{first}\nb;{second}\n"
    assert desk.numbers(path, columns=("x",))["x"][1] == -2.75
    path = refilled(desk, pa.table({"x": [first, None]}), "o.parquet", x=SECOND)
    assert parquet.read_table(path)["x"].to_pylist() == [first, second]


@pytest.mark.parametrize(
    ("first", "second"),
    [(2**60 + 1, -3), (Decimal("12345678901234567890.123"), Decimal("-2.750")), (7, -2.75)],
)
def test_filling_rounds_no_other_cell(desk, first, second):
    table = pa.table({"x": [first, None]})
    path = refilled(desk, table, "o.parquet", x=SECOND)
    assert parquet.read_table(path)["x"].to_pylist() == [first, second]
    assert refilled(desk, table, "o.csv", x=SECOND).read_text() == f"x\n{first}\n{second}\n"


def test_categories_are_filled_in_their_own_type(desk):
    table = pa.table({"a": pa.array(["p", None], SMALL), "b": [False, None], "c": [3, None]})
    words = {"a": "q,", "b": "true", "c": "4"}
    fills = {name: np.array([None, word], object) for name, word in words.items()}
    written = parquet.read_table(refilled(desk, table, "o.parquet", **fills))
    assert written.to_pydict() == {"a": ["p", "q,"], "b": [False, True], "c": [3, 4]}
    path = refilled(desk, "a,b,c,d\np,no,03,1\n,,NA,2\n", "o.csv", **fills)
    assert path.read_text() == 'a,b,c,d\np,no,03,1\n"q,",true,4,2\n'


def test_our_own_arrays_round_trip(desk):
    values = np.random.default_rng(0).normal(size=70_000)
    write_arrays([{"x": values[:5]}, {"x": values[5:]}], Writing(output=str(desk.folder / "o.csv")))
    assert desk.numbers(desk.folder / "o.csv")["x"] == values.tolist()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(desk):
    path = desk.save("old")
    with pytest.raises(KeyError), atomic_file(str(path)) as file:
        file.write(b"new")
        raise KeyError
    with pytest.raises(DataError), atomic_file(str(path)):
        discard_unfinished()
    assert (path.read_text(), list(desk.folder.iterdir())) == ("old", [path])


def test_what_replaces_data_is_on_disk_first(desk, monkeypatch):
    path, synced = desk.save("old"), []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.pread(fd, 9, 0), path.read_text()))
    )
    with atomic_file(str(path)) as file:
        file.write(b"new")
    assert synced == [(b"new", "old")]


def test_a_folder_that_cannot_take_its_name_leaves_the_old_one(desk, monkeypatch):
    def write(text):
        with atomic_folder(str(desk.folder / "out"), [0], ".csv") as (part,):
            Path(part).write_text(text)

    def rename(source, target, real=Path.rename):
        if target.name == "out" and (source / "part-00000.csv").read_text() == "new":
            raise PermissionError
        return real(source, target)

    write("old")
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(DataError):
        write("new")
    assert [path.read_text() for path in desk.folder.glob("*/part*")] == ["old"]


def test_replacing_keeps_the_mode_and_follows_a_link(desk):
    (path := desk.save("old")).chmod(0o640)
    (link := desk.folder / "link").symlink_to(path)
    with atomic_file(str(link)) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


@pytest.mark.parametrize("name", ["", "absent/out.csv", "data.csv/out.csv", "x" * 300])
def test_a_bad_path_is_found_beforehand(desk, name):
    desk.save("old")
    with pytest.raises(DataError, match="cannot write"):
        check_writable(str(desk.folder / name))
