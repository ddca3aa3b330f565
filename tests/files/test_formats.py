"""Workbooks, JSON lines and Arrow give the clean CSV file's result, or a message."""

import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from clusterctl.errors import DataError
from clusterctl.files.read import jsonl, typed
from clusterctl.files.read.delimited import workbook

NAMES = ["name", "x", "y"]
ROWS = [["ann", 1.125, 7], ["bob", 2.25, -3], ["cy", 4, 12]]
NUMBERS = {"x": [1.125, 2.25, 4], "y": [7, -3, 12]}
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
TABLE = pa.Table.from_pylist(RECORDS)


def xlsx(hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods():
    pd.DataFrame(RECORDS).to_excel(file := io.BytesIO(), engine="odf", index=False, startrow=2)
    return file.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def arrow_stream(table):
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    return file.getvalue()


def arrow_file(table):
    feather.write_feather(table, file := io.BytesIO(), chunksize=2)
    return file.getvalue()


FORMS = {
    "xlsx": lambda: xlsx(data=[NAMES, *ROWS]),
    "titles": lambda: xlsx(data=[["Sales"], ["Rows:", 3], [], NAMES, *ROWS]),
    "indented": lambda: xlsx(data=[["Sales"], *([None, *row] for row in [NAMES, *ROWS])]),
    "footer": lambda: xlsx(data=[NAMES, *ROWS, ["Total", 7.375, 16], [], ["Provisional"]]),
    "cover": lambda: xlsx(cover=[["Sales"], ["by"], ["store"]], data=[NAMES, *ROWS]),
    "hidden": lambda: xlsx(["old"], old=[NAMES, *ROWS * 2], data=[NAMES, *ROWS]),
    "text": lambda: xlsx(data=[NAMES, *([str(c).replace(".", ",") for c in r] for r in ROWS)]),
    "ods": ods,
    "jsonl": lambda: lines(RECORDS),
    "jsonl from windows": lambda: b"\xef\xbb\xbf" + lines(RECORDS).replace(b"\n", b"\r\n\r\n"),
    "jsonl.gz": lambda: gzip.compress(lines(RECORDS).strip()),
    "arrow stream": lambda: arrow_stream(TABLE),
    "arrow file": lambda: arrow_file(TABLE),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_numbers(desk, form):
    assert desk.numbers(FORMS[form]()) == NUMBERS
    written = pd.read_csv(desk.label(FORMS[form]()))
    assert written[["name", "cluster"]].values.tolist() == [["ann", 0], ["bob", 1], ["cy", 2]]


def test_every_format_may_be_piped_to_a_model(cli, desk):
    expected = cli("kmeans", "-k", 2, desk.save(TABLE), "-m", "m.json", "--labels-only").out
    for form in ("xlsx", "jsonl", "arrow stream"):
        assert cli("predict", "m.json", "--labels-only", stdin=FORMS[form]()).out == expected


def test_a_sheet_carries_its_cells_as_text(desk):
    row = [1.5, 1234567890123, "007", True, datetime.date(2024, 2, 1), 'a,"b"\nc']
    later = [2.5, 2, "008", False, datetime.datetime(2024, 2, 1, 9, 30), "#DIV/0!"]
    assert desk.label(xlsx(data=[list("xabcde"), row, later]), columns=("x",)).read_text() == (
        'x,a,b,c,d,e,cluster\n1.5,1234567890123,007,TRUE,2024-02-01,"a,""b""\nc",0\n'
        "2.5,2,008,FALSE,2024-02-01 09:30:00,,1\n"
    )


def test_a_workbook_with_several_tables_asks_which(desk):
    book = xlsx(North=[NAMES, *ROWS], South=[[], NAMES, *ROWS, ["di", "12kg", 1]])
    with pytest.raises(DataError, match="'North', 'South': name one with --sheet"):
        desk.read(book)
    assert desk.numbers(book, sheet="north") == desk.numbers(book, sheet="2") == NUMBERS
    with pytest.raises(DataError, match=r"\(sheet 'South'\), line 6, column 'x': '12kg'"):
        desk.read(book, sheet="South", columns=("x",))
    with pytest.raises(DataError, match=r"no sheet 'West'\. Its sheets are"):
        desk.read(book, sheet="West")
    with pytest.raises(DataError, match="is empty"):
        desk.read(book, sheet="Sheet")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(desk, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1 << 20)
    file = io.BytesIO(FORMS["xlsx"]())
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", b" " * (3 << 20))
    with pytest.raises(DataError, match="unpacks to 3 MB, and the limit for a workbook is 1 MB"):
        desk.read(file.getvalue())


def test_a_zip_archive_is_no_workbook(desk):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", "x\n1\n")
    with pytest.raises(DataError, match="is a zip archive: unpack it"):
        desk.read(file.getvalue())


@pytest.mark.parametrize("form", ["xlsx", "ods", "jsonl", "arrow stream", "arrow file"])
def test_a_file_that_was_cut_short_is_an_error(desk, form):
    with pytest.raises(DataError, match=r"cannot read|line 3"):
        desk.read(FORMS[form]()[:-20])


def test_a_workbook_that_lacks_some_bytes_is_an_error(desk):
    book = FORMS["xlsx"]()
    with pytest.raises(DataError, match=r"cannot read .* as a workbook"):
        desk.read(book[:100] + book[120:])


@pytest.mark.parametrize("size", [32, 1 << 20])
def test_json_values_are_carried_unchanged_wherever_they_first_appear(desk, monkeypatch, size):
    monkeypatch.setattr(jsonl, "CHUNK_BYTES", size)
    first = {"x": 1, "id": 7, "day": "2024-01-02", "v": None}
    late = {"x": 2.5, "id": 2**64 - 1, "day": "soon", "v": [1.5, 2], "at": {"t": ["2024-01-02"]}}
    written = desk.label(lines([first] * 3 + [late]), "out.jsonl", columns=("x",))
    rows = [json.loads(line) for line in written.read_text().splitlines()]
    assert rows[0] == first | {"at": None, "cluster": 0}
    assert rows[3] == late | {"cluster": 3}


@pytest.mark.parametrize(
    ("last", "message"), [('{"x": "a"}', "changed from"), ("{x", "one object")]
)
def test_a_fault_in_json_is_named_with_its_line(desk, last, message):
    with pytest.raises(DataError, match=f"line 4: .*{message}"):
        desk.read('{"x": 1}\n\n{"x": 2}\n' + last + "\n")


def test_pythons_nan_is_a_gap_in_json(desk):
    records = [{"t": 'a "NaN"', "x": value} for value in (1.5, float("nan"), 4)]
    written = pd.read_csv(desk.label(lines(records), columns=("x",), missing="skip"))
    assert written["t"].tolist() == ['a "NaN"'] * 3
    assert written["cluster"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("size", [1, 200, 1 << 20])
def test_arrow_batches_of_any_size_keep_their_cells(desk, monkeypatch, size):
    monkeypatch.setattr(typed, "PART_BYTES", size)
    kind = pa.dictionary(pa.int8(), pa.string())
    tables = [pa.table({"x": [n / 2], "t": pa.array([f"t{n}"], kind)}) for n in range(200)]
    table = pa.concat_tables(tables)
    written = parquet.read_table(desk.label(arrow_stream(table), "out.parquet"))
    assert written.drop_columns("cluster").to_pylist() == table.to_pylist()


def test_a_folder_holds_one_format(desk):
    (desk.folder / "months").mkdir()
    for name in ("1.xlsx", "2.xlsx", "~$2.xlsx"):
        desk.save(FORMS["titles"](), f"months/{name}")
    assert desk.read(desk.folder / "months").rows == 6
    desk.save("name,x,y\ndi,1,2\n", "months/1.csv")
    with pytest.raises(DataError, match="different formats"):
        desk.read(desk.folder / "months")
