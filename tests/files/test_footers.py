"""Closing totals and notes are left out, with a warning. Rows that only resemble them are not."""

import pytest

from clusterctl.errors import DataError

BODY = "name,town,x,y\n" + "".join(f"n{n},Leeds,{n}.5,{n * n % 7}\n" for n in range(12))
NUMERIC = "x,y\n" + "".join(f"{n}.5,{n * n % 7}\n" for n in range(12))


def read(desk, text, **options):
    """The count of rows, and the warnings about a footer."""
    with desk.open(text, **options) as table:
        rows = sum(part.read(table.names).count for part in table.parts(table.names))
        return rows, table.footer_warnings()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        BODY + "Total,,72,26\n",
        BODY + ",GRAND TOTAL:,72,26\n,,,\n",
        BODY + "Average,All towns,6,2.2",
        BODY + "Total,,72,26\nMean,#DIV/0!,6,2.2\nMax,,11.5,4\nProvisional,,,\n",
        BODY + "Source: the census, 2021\n* Estimated\n",
        BODY + "Note: rounded,,,\n",
        BODY + "Rows:,12,,\n",
        BODY + "(12 rows)\n",
        BODY + ",,,\nConfidential,,,\n",
        BODY + '\n"Exported by ann,\non Monday"\n',
        NUMERIC + "End of the report,\n",
        NUMERIC + "Total,26\n",
    ],
)
def test_a_footer_is_left_out_with_a_warning(desk, text, end):
    rows, (warning,) = read(desk, text.replace("\n", end))
    assert rows == 12
    assert "--no-footer" in warning


@pytest.mark.parametrize(
    "text",
    [
        BODY + "zoe,,,\n",
        BODY + "Acme Widget Company Ltd,,,\n",
        BODY + "\nzoe,York,,\n",
        BODY + "\n,,3,\n",
        BODY + "Total,Paris,3,4\n",
        BODY + "Total Wine,,3,4\n",
        BODY + "Max,,3,4\n",
        BODY + "Note: a film,York,3,4\n",
        BODY.replace("n3,Leeds", "Average,") + "Average,,3,4\n",
        BODY.replace("n11,Leeds", "Total,") + "zoe,York,3,4\n",
        BODY.replace("\n", "\n\n") + "zoe,,,\n",
        NUMERIC + "12kg,\n",
    ],
)
def test_a_last_row_that_could_be_data_is_data(desk, text):
    assert read(desk, text) == (13, [])


@pytest.mark.parametrize("last", ["zo", "New York,York,1.", "zoe,Yo"])
def test_a_row_that_was_cut_short_is_still_an_error(desk, last):
    with pytest.raises(DataError, match="line 14: expected 4 cells"):
        read(desk, BODY + last)


def test_a_footer_is_found_wherever_the_text_is_cut(desk, small_parts):
    for size in range(40, 80):
        small_parts(size)
        rows, (warning,) = read(desk, BODY + "Total,,72,26\n\nSource: us\n")
        assert rows == 12
        assert "line 14: a footer of 2 rows ('Total', 'Source: us')" in warning


def test_a_footer_can_be_called_data(desk):
    assert read(desk, BODY + "Total,,3,4\n", no_footer=True) == (13, [])


def test_the_footers_of_many_files_make_one_warning(desk):
    for day in range(3):
        desk.save(BODY + "Total,,72,26\n", f"{day}.csv")
    with desk.open(desk.folder) as table:
        (warning,) = table.footer_warnings()
    assert "2 more files" in warning
