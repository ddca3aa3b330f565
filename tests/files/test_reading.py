"""Any ordinary way of saving a table gives the same numbers, and a fault is named."""

import bz2
import gzip
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.errors import DataError, UsageError
from clusterctl.files.read.delimited import records
from clusterctl.files.read.numbers import read_numbers
from clusterctl.settings.reading import Reading

PLAIN = "name,x,y\nann,1.5,7\nbob,2.25,-3\ncy,4,12\n"
NUMBERS = {"x": [1.5, 2.25, 4], "y": [7, -3, 12]}
FORMS = {
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'name,x,y\nann,"1,5",7\nbob,"2,25",-3\ncy,4,12\n',
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "title": "Survey, spring\n\nExported 2024\n" + PLAIN,
    "padded title": "Survey,,\nRows:,3,\n,,\n" + PLAIN,
    "comments": "# made by a, b, c\n" + PLAIN,
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "blank rows": "\n" + PLAIN.replace("bob", "\n  \n,,\nbob") + ",,\n,,\n\n",
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "trailing separators on rows": PLAIN.replace("\n", ",\n").replace("y,\n", "y\n", 1),
    "trailing separator on the header": PLAIN.replace("\n", ",\n", 1),
    "trailing separator on one row": PLAIN.replace("-3", "-3,"),
    "padded": PLAIN.replace(",", " , "),
    "quoted": "".join(f'"{line}"\n' for line in PLAIN.replace(",", '","').splitlines()),
    "padded and quoted": 'name, "x", "y"\nann, "1.5", "7"\nbob, "2.25", "-3"\ncy, "4", "12"\n',
    "row names as R writes them": PLAIN.removeprefix("name,"),
    "a quote inside a cell": PLAIN.replace("bob", 'bob 5" tall'),
    "gzip": gzip.compress(PLAIN.encode(), mtime=0),
    "bzip2": bz2.compress(PLAIN.encode()),
    "zstandard": pa.compress(PLAIN.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers(desk, form):
    assert desk.numbers(FORMS[form]) == NUMBERS
    assert desk.read(FORMS[form]).rows == 3
    assert not desk.warnings(FORMS[form])


@pytest.mark.parametrize("gap", ["", " ", "NA", "n/a", "NaN", "null", "?", "#N/A", '""', " NULL "])
def test_the_usual_spellings_of_missing_are_gaps(desk, gap):
    dataset = desk.read(PLAIN.replace("2.25", gap), missing="skip")
    assert dataset.skipped.tolist() == [1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "2.000"], [1234.5, 12, 2000]),
        (["1 234", "1\u202f000", "1'500"], [1234, 1000, 1500]),
        (["12,34,567", "1.5", "2"], [1234567, 1.5, 2]),
        (["$1.50", "-$2", "($3.25)"], [1.5, -2, -3.25]),
        (["1,5 €", "-2 €", "3"], [1.5, -2, 3]),
        (["12%", "7.5 %", "-1%"], [12, 7.5, -1]),
        (["\u22121.5e\x2d3", "2-", "+3"], [-0.0015, -2, 3]),
        ([f"{n:,}" for n in range(950, 1050)], list(range(950, 1050))),
    ],
)
def test_formatted_numbers_with_one_meaning_are_read(desk, cells, values):
    text = "name;x\n" + "".join(f"a;{cell}\n" for cell in cells)
    assert desk.numbers(text, columns=("x",)) == {"x": values}


@pytest.mark.parametrize(("mark", "first"), [(",", 12.669), (".", 12669)])
def test_an_ambiguous_separator_asks_for_the_decimal_mark(desk, mark, first):
    for text, given in (
        ("a;b\n12,669;1\n7,057;5\n", mark),
        ("a;b\n12.669;1\n7.057;5\n", ",."[mark == ","]),
    ):
        with pytest.raises(DataError, match=r"line 2, column 'a': '12.669' .*--decimal"):
            desk.read(text)
        assert desk.numbers(text, decimal=given)["a"][0] == first


def test_a_column_in_two_units_is_refused(desk):
    with pytest.raises(DataError, match=r"'x' mixes € and \$"):
        desk.read("x,y\n$1,1\n€2,5\n")
    with pytest.raises(DataError, match="'x' mixes % and plain numbers"):
        desk.read("x,y\n50%,1\n0.2,5\n")


def test_one_column_with_decimal_commas_is_one_column(desk):
    assert desk.numbers("x\n1,5\n2,25\n4\n") == {"x": NUMBERS["x"]}


@pytest.mark.parametrize("first", ["1.5,7,2", "1,2,3", "1.5,,2", "0,1,2"])
def test_a_first_row_of_numbers_is_data(desk, first):
    dataset = desk.read(text := f"{first}\n3,4,9\n5,8,1\n", missing="skip")
    assert dataset.rows == 3
    assert dataset.features.columns == ("column1", "column2", "column3")
    assert "--no-header" in desk.warnings(text)


def test_years_are_a_header_unless_the_cells_below_are_years(desk):
    dataset = desk.read(text := "Title\n\nland,2019,2020\nA,1,30\nB,3,41\n")
    assert (dataset.features.columns, dataset.rows) == (("2019", "2020"), 2)
    assert not desk.warnings(text)
    assert desk.read("A,1990,2020\nB,1985,2001\nC,1970,2011\n").rows == 3


def test_counted_names_over_fractions_are_a_header_with_a_warning(desk):
    dataset = desk.read(text := "0,1\n0.5,1.5\n2.5,3.25\n")
    assert (dataset.features.columns, dataset.rows) == (("0", "1"), 2)
    assert "--no-header" in desk.warnings(text)


@pytest.mark.parametrize(
    "start",
    [",x,y\na,<0.5,<0.1", ",x,y\na,low,none found", "id,x,2020\na,<1,<2", "id,,y\na,ND,ND"],
)
def test_a_first_row_of_words_under_the_header_is_not_taken_for_it(desk, start):
    with pytest.raises(DataError, match="line 2, column"):
        desk.read(start + "".join(f"\nr{n},{n}.5,{n * n}" for n in range(9)), columns=("2-3",))


def test_names_under_a_row_of_group_titles_are_the_header(desk):
    assert desk.numbers(",Size,Size\n" + PLAIN) == desk.numbers(",Size,\n" + PLAIN) == NUMBERS


@pytest.mark.parametrize("names", ["who,side,3,17,4", "who,side,401.5,402,404.25"])
def test_numbers_that_are_unlike_their_columns_are_names(desk, names):
    rows = "".join(f"m{n},{'lr'[n % 2]},{n % 2},{n // 3 % 2},{n // 5 % 2}\n" for n in range(12))
    dataset = desk.read(text := f"{names}\n{rows}")
    assert (dataset.rows, dataset.features.columns) == (12, tuple(names.split(",")[2:]))
    assert "--no-header" in desk.warnings(text)
    assert desk.read(f"m,l,90,1,0\n{rows}").rows == 13


def test_a_header_can_be_forced(desk):
    dataset = desk.read(text := "Marks\n\n4,2,7\n3,4,9\n5,8,1\n", header=True)
    assert (dataset.rows, dataset.features.columns) == (2, ("4", "2", "7"))
    assert not desk.warnings(text, header=True)


@pytest.mark.parametrize("name", ["PAR1", "ARROW1", "SQLite files", "BZh91AY"])
def test_a_header_may_start_with_the_letters_of_another_format(desk, name):
    assert desk.numbers(f"{name},y\n1,5\n4,2\n") == {name: [1, 4], "y": [5, 2]}


@pytest.mark.parametrize("size", [8, 1 << 20])
@pytest.mark.parametrize("empty", [",,", " , ,", ",", ",,,,"])
def test_a_row_of_delimiters_keeps_its_place_among_bare_labels(desk, small_parts, size, empty):
    text = PLAIN.replace("bob", f"{empty}\n\nbob") + f"{empty}\n"
    small_parts(size)
    assert desk.label(text, labels_only=True).read_text() == 'cluster\n0\n""\n1\n2\n'


def test_gaps_have_no_unit(desk, small_parts):
    text = "x,rate\n" + "".join(f"{n / 2},{f'{n}%' * (n > 150)}\n" for n in range(200))
    for size in (256, 1 << 20):
        small_parts(size)
        assert desk.numbers(text, missing="skip", columns=("rate",))["rate"] == list(
            range(151, 200)
        )


@pytest.mark.parametrize(
    ("row", "usual", "value"),
    [
        ("5.100\t8", ",", 5100),
        ("5.100\t8.5", ",", 5.1),
        ("5.100;8", ".", 5.1),
        ("5,100;8", ".", 5100),
    ],
)
def test_a_number_that_fits_both_marks_is_read_with_the_usual_one(desk, row, usual, value):
    header = "x;y" if ";" in row else "x\ty"
    with desk.open(f"{header}\n{row}\n", usual_decimal=usual) as table:
        (part,) = table.parts(table.names)
        assert read_numbers(part.read(table.names, table.names), "x", ()).values == [value]


def test_a_few_values_that_add_up_are_not_a_total(desk):
    rows = "".join(f"{n}.5,{refund}\n" for n, refund in enumerate([0] * 30 + [100, 150, 250]))
    assert desk.read(f"x,refund\n{rows}").rows == 33


def test_many_columns_of_text_are_parsed_as_few_are(desk):
    rows = [[f'"{row},\n{at}"' if at % 3 else "" for at in range(300)] for row in range(4)]
    text = "\n".join(map(",".join, [[f"c{at}" for at in range(300)], *rows]))
    with desk.open(text) as table:
        (part,) = table.parts(table.names)
        few, many = (part.read(names).columns for names in (table.names[-3:], table.names))
        assert few == {name: many[name] for name in few}
        assert many["c299"].to_pylist() == [f"{row},\n299" for row in range(4)]


def test_options_overrule_detection(desk):
    assert desk.numbers("a b\nc d\nx y\n1 2\n3 5\n", delimiter=" ", skip_rows=2) == {
        "x": [1, 3],
        "y": [2, 5],
    }
    assert desk.read("2019\t2020\n1\t2\n", delimiter="tab", no_header=True).rows == 2
    for wrong in (
        {"delimiter": "::"},
        {"delimiter": '"'},
        {"encoding": "rot13"},
        {"encoding": "x"},
        {"header": True, "no_header": True},
    ):
        with pytest.raises(UsageError):
            Reading(**wrong)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_asked_for_and_honoured(desk, encoding):
    data = PLAIN.replace("bob", "bøb").encode(encoding)
    with pytest.raises(DataError, match="--encoding"):
        desk.read(data)
    assert "bøb" in desk.label(data, encoding=encoding).read_text("utf-8")


def test_late_rows_may_differ_from_early_ones(desk):
    early, late = "1;;7;a\n2;;8;b\n" * 160_000, '1,5;3;"9";"c\n;d"\n' * 330_000
    rows = desk.read(f"a;b;c;d\n{early}{late}", columns=("a", "c")).blocks.gather().rows
    assert rows.shape == (650_000, 2)
    assert rows[[0, -1]].tolist() == [[1, 7], [1.5, 9]]
    assert desk.read(f"a;b;c;d\n{early}{late}", missing="skip").features.columns == ("a", "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a,b,c\n1,2,3\n4,5,6\n7,8\n1,2,3\n1,2,3,4\n",
            r"data.csv, line 4: expected 3 cells, found 2",
        ),
        ("a,b\n1,2\n\n4,5\n7,8,9\n", "line 5: expected 2 cells, found 3"),
        ("a,b,c\n1,2\n4,5\n", "line 2: expected 3 cells, found 2"),
        ("a,b\n1.5,2,7\n4.5,5,8\n", "line 2: expected 2 cells, found 3"),
        ("x,y,x\n1,2,3\n", "2 columns named 'x': rename"),
        ('t,x\n"a\nb",1\nc,2\nd,12kg\ne,4\n', "line 5, column 'x': '12kg' is not a number"),
        ("t,x\r\na,1\r\nb,-inf\r\n", "line 3, column 'x': '-inf' is out of range"),
        ("t,x\na,1\nb,1e200\n", "line 3, column 'x': '1e200' is out of range"),
        ('t,x\na,1\n"b,2\nc,3\n', "line 3: a quote is opened and never closed"),
        ("", "is empty"),
        ("x,y\n", "has no rows"),
        (b"PK\x03\x04....", "workbook"),
        ('[{"x": 1}]', "is a JSON array"),
        ('// log\n{"x": 1, "y": 2}\n{"x": 3, "y": 4}\n', "has JSON lines below other text"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], "cannot read"),
        (b"PAR1\x15 and no more", "cannot read"),
    ],
)
@pytest.mark.parametrize("size", [8, 1 << 20])
def test_a_fault_is_named(desk, small_parts, size, text, message):
    small_parts(size)
    with pytest.raises(DataError, match=message.replace("'1e200'", r"'1e\+?200'")):
        desk.read(text)


def test_limits_are_refused(desk, small_parts, monkeypatch):
    with pytest.raises(DataError, match="100,001 columns: the limit is 100,000"):
        desk.read("a," * 100_000 + "b\n")
    monkeypatch.setattr(records, "MAX_ROW_BYTES", 1000)
    with pytest.raises(DataError, match="line 22: a row is over the limit"):
        desk.read("t,x\n" + "a,1\n" * 20 + '"' + "long\n" * 1000)


def test_a_cell_may_be_larger_than_a_part(desk):
    text = f'x,t\n1,"{"word " * 1_000_000}"\n2,b\n'
    assert desk.label(text).read_text() == text.replace("t\n", "t,cluster\n").replace(
        '"\n', '",0\n'
    ).replace("b\n", "b,1\n")


def test_parquet_types_give_the_numbers_of_the_equal_csv(desk):
    table = pa.table(
        {
            "decimal": pa.array([Decimal("0.1"), Decimal("1234.57"), Decimal("-3.3")]),
            "dictionary": pa.array(["1.5", None, "4"]).dictionary_encode(),
            "half": np.array([0.5, 1.25, -2], np.float16),
            "large": [2**62 + 1, 2**53 + 1, -5],
            "vector": pa.array([[1, 2], [3, 4], [5, 7]], pa.list_(pa.float32(), 2)),
            "flag": [True, False, True],
        }
    )
    text = (
        "decimal,dictionary,half,large,vector[0],vector[1]\n"
        f"0.1,1.5,0.5,{2**62 + 1},1,2\n1234.57,,1.25,{2**53 + 1},3,4\n-3.3,4,-2,-5,5,7\n"
    )
    assert desk.numbers(table, missing="mean") == desk.numbers(text, missing="mean")


def test_blocks_do_not_depend_on_how_the_rows_were_stored(desk, write_csv):
    rows = np.random.default_rng(0).normal(size=(40_000, 3))
    table = pa.table({f"x{at}": column for at, column in enumerate(rows.T)})
    parquet.write_table(table, desk.folder / "groups.parquet", row_group_size=7001)
    for path in (write_csv(rows), desk.folder / "groups.parquet"):
        blocks = desk.read(path).blocks
        assert list(blocks.each(lambda block: block.start)) == [0, 16384, 32768]
        assert np.array_equal(blocks.gather().rows, rows)
