"""Times as files write them are read as Python's datetime reads them, or refused."""

import datetime
import random

import numpy as np
import pyarrow as pa
import pytest

from clusterctl.errors import DataError
from clusterctl.files.read.tables import table_of
from clusterctl.files.read.times import date_order, is_time, read_times, require_times

FORMATS = [
    "%Y-%m-%d",
    "%Y-%m",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%S.%fZ",
    "%Y-%m-%dT%H:%M:%S%z",
    "%Y-%m-%d %H:%M:%S %z",
    "%Y-%m-%d %H:%M:%S.%f000 UTC",
    "%Y%m%dT%H%M%SZ",
    "%Y/%-m/%-d %-H:%M:%S",
    "%d/%m/%Y %H:%M",
    "%d-%m-%Y",
    "%-m/%-d/%Y %-I:%M:%S %p",
    "%-m/%-d/%y, %-I:%M\u202f%p",
    "%-d.%-m.%Y %H:%M:%S,%f",
    "%d.%m.%y",
    "%d-%b-%y",
    "%d%b%Y:%H:%M:%S",
    "%d/%b/%Y:%H:%M:%S %z",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%A, %B %-d, %Y at %-I%p",
    "%-d %B %Y",
    "%b %Y",
]


def cells_of(values):
    return next(table_of(pa.table({"t": values})).parts(["t"])).read(["t"])


@pytest.mark.parametrize("form", FORMATS)
def test_text_is_read_as_strptime_reads_it(form):
    draw, zone = random.Random(0), datetime.timezone(-datetime.timedelta(hours=3.5))
    moments = [datetime.datetime.fromtimestamp(draw.uniform(0, 3e9), zone) for _ in range(100)]
    texts = [moment.strftime(form) for moment in moments]
    parsed = [datetime.datetime.strptime(text, form.replace("%-", "%")) for text in texts]
    expected = [each.replace(tzinfo=each.tzinfo or datetime.UTC).timestamp() for each in parsed]
    times = require_times(cells_of([None, *texts, " NA"]), "t")
    np.testing.assert_allclose(times, [np.nan, *expected, np.nan], rtol=0, atol=1e-6)
    assert is_time(texts[0])


@pytest.mark.parametrize(
    "kind", [pa.date32(), pa.date64(), pa.timestamp("s"), pa.timestamp("ns", "Asia/Tokyo")]
)
def test_typed_times_are_seconds(kind):
    column = pa.array([-86400, None], pa.timestamp("s")).cast(kind)
    np.testing.assert_array_equal(require_times(cells_of(column), "t"), [-86400, np.nan])


@pytest.mark.parametrize(
    "cell",
    ["2023-02-29", "31/04/2024", "2024-01-01 25:00", "1.2.10", "3 Mars 2024", "May 5 10:00", "7"],
)
def test_what_is_no_time_is_a_stray(cell):
    assert read_times(cells_of(["13/01/2024", cell]), "t").strays.tolist() == [1]


def test_the_order_of_day_and_month_is_that_of_the_whole_column(desk, small_parts):
    text = "t\n01/01/1970\n" + "02/01/1970\n" * 20
    with desk.open(text + "01/13/1970\n") as table:
        assert date_order(table, "t") == "mdy"
    with desk.open(text, date_order="dmy") as table:
        assert date_order(table, "t") == "dmy"
    with desk.open(text) as table:
        assert date_order(table, "t") is None
        cells = next(table.parts(["t"])).read(["t"])
    assert require_times(cells, "t", order="mdy")[1] == 31 * 86400
    with pytest.raises(DataError, match=r"line 3, column 't': '02/01/1970' may .* --date-order"):
        read_times(cells, "t")


def test_a_cell_in_the_other_order_is_an_error():
    with pytest.raises(DataError, match=r"row 1.*'13/01/2024' is not .* with the month first"):
        require_times(cells_of(["13/01/2024"]), "t", order="mdy")
