"""Which columns become features, and what happens to their gaps."""

import numpy as np
import pyarrow as pa
import pytest

from clusterctl.errors import DataError, UsageError
from clusterctl.features.dataset import read_dataset, read_labels
from clusterctl.features.encoders import Embedding, Number
from clusterctl.features.features import Features
from clusterctl.features.needs import Needs
from clusterctl.files.read.names import Names
from clusterctl.settings.features import Choosing

ROWS = 40
X = np.random.default_rng(0).normal(size=ROWS).round(3).tolist()


def table(**columns):
    """CSV text. A short column repeats."""
    cells = [[str(values[row % len(values)]) for values in columns.values()] for row in range(ROWS)]
    return "".join(",".join(line) + "\n" for line in [list(columns), *cells])


def test_bookkeeping_is_left_out_with_its_reason(desk):
    dataset = desk.read(
        table(
            **{"": [5, 9, 2], "Unnamed: 0": [3, 1]},
            x=X,
            CustomerID=[17, 4, "C99"],
            postal=["01234", "90210"],
            n=np.random.default_rng(0).permutation(ROWS) + 1,
            same=[0.1],
            rare=["", "", 4, "", 5],
            nothing=[""],
            city=["Oslo", "Rome"],
            cluster=[0, 1],
            cluster_p0=[0.2, 0.7],
            paid=[0, 1],
        )
    )
    assert dataset.features.columns == ("x", "paid")
    assert dataset.left_out == {
        "column1": "a stored index",
        "Unnamed: 0": "a stored index",
        "CustomerID": "an id",
        "postal": "an id",
        "n": "row numbers",
        "same": "constant",
        "rare": "mostly empty",
        "nothing": "empty",
        "city": "not numbers",
        "cluster": "an earlier result",
        "cluster_p0": "an earlier result",
    }


def test_an_index_that_pandas_stored_is_left_out(desk):
    stored = pa.table({"x": X, "when": X[::-1]}, metadata={"pandas": '{"index_columns": ["when"]}'})
    assert desk.read(stored).left_out == {"when": "a stored index"}


def test_consecutive_integers_are_data_if_there_is_no_other(desk):
    assert desk.read(table(x=range(ROWS), t="ab")).features.columns == ("x",)


def test_tiny_values_are_not_constant(desk):
    dataset = desk.read(table(a=[0.1], b=[1e-12, 2e-12]))
    assert (dataset.features.columns, dataset.left_out) == (("b",), {"a": "constant"})


def test_a_column_with_numbers_in_it_is_never_dropped_in_silence(desk):
    with pytest.raises(DataError, match="line 3, column 'y': 'unknown' is not a number"):
        desk.read(table(x=X, y=[1, "unknown", 3]))
    for cells in ([1, "A1", 2, "B2", 3, "C3", 4, "D4", 5], ["1 kg", "2 kg", "3 kg", "4.5 kg"]):
        (warning,) = desk.read(table(x=X, y=cells)).warnings
        assert "'y' is left out" in warning


@pytest.mark.parametrize(
    ("lists", "chosen"),
    [
        (["b,a"], ["b", "a"]),
        ([" AGE ", "cafe\u0301"], ["Age", "café"]),
        (["x*"], ["x1", "x2"]),
        (["2-3", "1..2"], ["b", "Age", "a"]),
        (["7"], ["7"]),
        (["a,size, cm,b"], ["a", "size, cm", "b"]),
        (["x1..x2"], ["x1", "x2"]),
    ],
)
def test_columns_are_found_by_name_glob_position_and_range(lists, chosen):
    names = Names(["a", "b", "Age", "café", "x1", "x2", "size, cm", "7"], "t.csv")
    assert names.select(lists, "-c") == chosen


def test_a_wrong_or_ambiguous_name_is_explained():
    names = Names(["income", "Rate", "RATE"], "t.csv")
    with pytest.raises(DataError, match=r"no column 'incme' for -c. Did you mean 'income'\?"):
        names.select(["incme"], "-c")
    with pytest.raises(DataError, match="any of 'Rate', 'RATE'"):
        names.select(["rate"], "-c")
    with pytest.raises(DataError, match="no column '4'"):
        names.select(["4"], "-c")


def test_columns_exclude_and_log_combine(desk):
    text = table(id=[1, 2], a=[0, 3], b=[-5, 1], c=X)
    numbers = desk.numbers(text, columns=("id,a,b",), exclude=("b",), log=("a",))
    assert list(numbers) == ["id", "a"]
    assert numbers["a"][:2] == [0, np.log1p(3)]
    with pytest.raises(DataError, match=r"line 2, column 'b': '-5' has no log"):
        desk.read(text, log=("b",))
    with pytest.raises(DataError, match=r"--log names 'id', which is not a feature \(an id\)"):
        desk.read(text, log=("id",))


GAPPY = table(x=X, few=["", *X[1:]], many=["", 1, 2, 3, 4])


def test_gaps_cost_no_column_and_only_the_rows_that_have_too_little_left(desk):
    dataset = desk.read(GAPPY)
    assert (dataset.left_out, dataset.skipped.tolist()) == ({}, [0])
    assert dataset.missing_share.tolist() == [0, 1 / ROWS, 0.2]
    assert set(desk.numbers(GAPPY)["many"]) == {1, 2, 3, 4}
    assert desk.read(GAPPY, columns=("x,many",)).blocks.count == 32


def test_each_rule_for_gaps(desk):
    assert desk.read(GAPPY, missing="skip").blocks.count == 32
    assert desk.numbers(GAPPY, missing="mean")["many"][:2] == [2.5, 1]
    assert np.isnan(desk.numbers(GAPPY, needs=Needs(gaps=True))["many"][0])
    with pytest.raises(DataError, match="line 2, column 'few': '' is missing"):
        desk.read(GAPPY, missing="error")
    with pytest.raises(UsageError, match="for mixtures"):
        desk.read(GAPPY, missing="marginalize")


def test_a_row_with_no_value_is_skipped_under_every_rule(desk):
    text = table(t="a", x=["", 1, 2, 4], y=["NA", 5, 3, 9])
    for options in ({}, {"missing": "mean"}, {"needs": Needs(gaps=True)}):
        assert desk.read(text, **options).skipped.tolist() == list(range(0, ROWS, 4))


@pytest.mark.parametrize("code", [-200, -999, 9999, -99.9])
def test_a_code_for_missing_is_not_clustered(desk, code):
    text = table(x=X, y=[code, code, *X[2:]])
    with pytest.raises(DataError, match=f"2 times in 'y'. If so, say --na {code}"):
        desk.read(text)
    assert f"--na {code}" in desk.read(text, columns=("x,y",)).warnings[0]
    for na in (f"{code:.2f}", f"Y={code}"):
        assert desk.read(text, na=(na,)).skipped.tolist() == [0, 1]


@pytest.mark.parametrize("codes", [(998, 999), (97, 98, 99), (7777, 9999), (-999, -998, -997)])
def test_codes_that_hide_each_other_are_named_together(desk, codes):
    text = table(x=X, y=[*codes, *range(10)])
    with pytest.raises(DataError, match="say --na " + " --na ".join(map(str, codes))):
        desk.read(text)
    assert desk.read(text, na=tuple(map(str, codes)), missing="skip").blocks.count < ROWS


@pytest.mark.parametrize(
    "cells",
    [
        [0, 0, 0, 5000, 5100],
        [-1, 0, 0, 0, 0, 0, 1],
        [99, 60, 80, 20],
        [-200, -150, -40],
        [2.99, 2.99, 7.49, 12.99, 99.99],
        [9, 19, 29, 9, 999],
        [99, 98, 97, 95, 90, 88],
    ],
)
def test_ordinary_extremes_are_not_codes(desk, cells):
    assert desk.read(table(x=X, y=cells)).warnings == ()


def test_saved_features_read_another_table_by_name(desk):
    features = desk.read(table(a=[1, 3], b=[2, "gone", 8]), na=("gone",), missing="mean").features
    numbers = desk.numbers("B,extra,a\ngone,x,5\n", features=features)
    assert numbers == {"a": [5], "b": [features.fill[1]]}
    with pytest.raises(DataError, match="no column 'b'"):
        desk.read("a,c\n1,2\n", features=features)


@pytest.mark.parametrize(
    "wrong",
    [
        {"encoders": ()},
        {"encoders": (Number(column="a"), Number(column="a", log=True))},
        {"missing": "mean"},
    ],
)
def test_inconsistent_features_are_refused(wrong):
    with pytest.raises(DataError):
        Features(**{"encoders": (Number(column="a"),)} | wrong)


def test_lists_must_have_one_length(desk):
    vectors = [[x, -x] for x in X]
    assert desk.read(pa.table({"v": [None, *vectors[1:]]})).skipped.tolist() == [0]
    with pytest.raises(DataError, match=r"row 2, column 'v': '\[1\]' is not a list"):
        desk.read(pa.table({"v": [vectors[0], [1.0], *vectors[2:]]}))
    with pytest.raises(DataError, match="is not a list of 3 numbers"):
        desk.read(pa.table({"v": vectors}), features=Features((Embedding(column="v", length=3),)))


def test_weights_follow_their_rows(desk):
    dataset = desk.read(table(x=["", *X[1:]], y=X, w=[1, 0, 25]), weights="w")
    assert dataset.blocks.gather().weights[:3].tolist() == [0, 25, 1]
    assert dataset.left_out == {"w": "weights"}
    for cell in (-1, ""):
        with pytest.raises(DataError, match=f"line 3, column 'w': '{cell}' is not a weight"):
            desk.read(table(x=X, w=[1, cell]), weights="w")


def test_coordinates_are_found_by_name_and_put_in_order(desk):
    text, needs = table(Long=X, depth=X, pickup_lat=X), Needs(geographic=True)
    assert desk.read(text, needs).features.columns == ("pickup_lat", "Long")
    assert desk.read(text, needs, columns=("1,3",)).features.columns == ("pickup_lat", "Long")
    with pytest.raises(DataError, match="-c latitude,longitude"):
        desk.read(table(a=X, b=X), needs)


def test_carried_columns_are_categories_of_the_usable_rows(desk, small_parts):
    text = table(x=["", *X[1:]], y=X, group=["gone", *[10, 9, "", "NA"] * 10], city="ab")
    with desk.open(text) as opened:
        dataset = read_dataset(opened, Choosing(), Needs(carried=("GROUP",)))
        groups = dataset.carried["GROUP"]
        assert (groups.names, groups.codes[:4].tolist()) == (("9", "10", "NA"), [1, 0, -1, 2])
        assert len(read_labels(opened, ["group"])[0].codes) == ROWS


def long_table(**columns):
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *lines])


def test_a_long_table_gives_the_reasons_that_a_short_one_does(desk):
    count = range(3000)
    table = long_table(
        x=[at % 97 / 4 for at in count],
        word=[f"w{at}" for at in count],
        day=[f"2024-01-{at % 28 + 1:02}" for at in count],
        sparse=["late" * (at % 3 == 0) for at in count],
        mass=[f"{at} kg" for at in count],
        alternating=[at if at % 2 else f"w{at}" for at in count],
        price=[f"US${at % 50}" for at in count],
    )
    short = desk.read("\n".join(table.splitlines()[:100]))
    assert desk.read(table).left_out == short.left_out
    assert (short.left_out["word"], short.left_out["sparse"]) == ("varied text", "not numbers")
    assert desk.read(table).features.columns == short.features.columns == ("x", "price")


def test_a_code_for_missing_is_not_text_however_long_the_table(desk):
    table = long_table(x=range(3000), y=["unknown"] * 2999 + [2.5])
    dataset = desk.read(table, na=("y=unknown",), columns=("y",), missing="skip")
    assert dataset.blocks.gather().rows.tolist() == [[2.5]]


@pytest.mark.parametrize("place", [0, 30])
def test_a_row_of_totals_is_never_clustered_silently(desk, place):
    rows = np.random.default_rng(0).uniform(1, 50, (30, 3)).round(2) * [1, -1, 1]
    total = [*rows.sum(axis=0).round(2)[:2], rows[:, 2].mean()]
    table = long_table(**dict(zip("abc", np.insert(rows, place, total, axis=0).T, strict=True)))
    with pytest.raises(DataError, match="the total of the others in 'a', 'b'"):
        desk.read(table)
    assert "total of the others" in desk.read(table, columns=("a,b",)).warnings[0]


def test_rare_counts_and_one_large_value_are_not_totals(desk):
    table = long_table(flag=[1, 1, *[0] * 18], count=[3, 0, 2, 1, *[0] * 16], x=[*range(19), 1e4])
    assert not desk.read(table).warnings


def test_a_subset_keeps_its_rows_and_their_places(desk, small_parts):
    dataset = desk.read(table(x=["", *X[1:]], y=X), missing="skip")
    subset = dataset.subset(np.arange(ROWS - 1) % 3 == 1)
    assert subset.positions.tolist() == list(range(2, ROWS, 3))
    assert subset.blocks.gather().rows[:, 0].tolist() == list(X[2::3])
