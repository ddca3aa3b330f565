"""Every rule, run by pandas on the file, has the precision and coverage that it states."""

import csv
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from clusterctl.files.read.tables import open_table
from clusterctl.fitting.profile import profile_table
from clusterctl.settings.reading import Reading

ROWS = 240
NAMES = [
    "x", "my age", "class", "a`b", "it's #1", 'say "x"', "年收入", "आय (₹)", " padded", "a.b",
    "1st", "a@b", "index", "True", "a\\b", "µg", "inf", "two\nlines", "store_id", "zip code",
]  # fmt: skip
# Three cells of each kind of column, one for each cluster, and whether pandas can test it.
CSV_CELLS = {
    "truth": (["True", "False", "False"], True),
    "shouted": (["FALSE", "TRUE", "true"], True),
    "padded digits": (["007", "012", "0310"], True),
    "digits": (["11", "12", "13"], True),
    "negative": (["-3.5", "-1.25", "0.3"], True),
    "words and digits": (["7", "seven", "x7"], True),
    "quotes": (["it's", 'a "b", `c`', "a\\b #@&|"], True),
    "spaces": ([" a", "b ", "c d"], True),
    "gap words": (["NA", "None", "Oslo"], True),
    "backslash": (["C:\\", "line\nbreak", "東京"], True),
    "percent": (["1.5%", "20.5%", "70%"], False),
    "thousands": (["12.5", "1,200.5", "34,000.5"], False),
    "question mark": (["1.5", "?", "7.5"], False),
    "blank": (["1.5", " ", "7.5"], False),
}
PARQUET_CELLS = {
    "bool": (pa.array([True, False, False]), True),
    "int": (pa.array([3, 40, 500], pa.int16()), True),
    "whole float": (pa.array([3.0, 40.0, 500.0]), True),
    "single": (pa.array([0.1, 0.2, 0.3], pa.float32()), True),
    "decimal": (pa.array([Decimal("0.3"), Decimal("0.6"), Decimal("0.7")]), True),
    "padded digits": (pa.array(["007", "012", "0310"]), True),
    "truth as text": (pa.array(["True", "False", "False"]), True),
    "dictionary": (pa.array(["a", " b", "NA"]).dictionary_encode(), True),
    "numbers as text": (pa.array(["1.5", "2.5", "3.5"]), False),
    "date": (pa.array([date(2020, 1, day) for day in (1, 2, 3)]), False),
}


def checked_rules(path, frame):
    with open_table(Reading(data=str(path))) as table:
        profile = profile_table(table, "cluster").profile
    rules = {each.cluster: each.rule for each in profile.segments if each.rule}
    for cluster, rule in rules.items():
        matches = frame.query(str(rule))
        hits = (matches["cluster"] == cluster).sum()
        assert hits / len(matches) == pytest.approx(rule.precision), str(rule)
        assert hits / (frame["cluster"] == cluster).sum() == pytest.approx(rule.coverage), str(rule)
        assert str(rule)[0] not in "=+-@"
    return rules


def rules_of(folder, form, columns, random):
    """Columns that follow the labels in most rows, with gaps in them and in the labels."""
    labels = random.integers(3, size=ROWS)

    def cells(three):
        picks = np.where(random.random(ROWS) < 0.8, labels, random.integers(3, size=ROWS))
        gaps = random.random(ROWS) < random.choice([0, 0.1])
        return pa.array(three).take(pa.array(picks, mask=gaps))

    table = {name: cells(three) for name, three in columns.items()}
    table["noise"] = pa.array(random.normal(size=ROWS), mask=random.random(ROWS) < 0.1)
    table["cluster"] = pa.array(labels, mask=random.random(ROWS) < 0.05)
    path = folder / f"table.{form}"
    if form == "parquet":
        pyarrow.parquet.write_table(pa.table(table), path)
        return checked_rules(path, pd.read_parquet(path))
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*(column.to_pylist() for column in table.values()), strict=True)
        csv.writer(file).writerows([table, *rows])
    return checked_rules(path, pd.read_csv(path))


KINDS = {"csv": CSV_CELLS, "parquet": PARQUET_CELLS}


@pytest.mark.parametrize(("form", "kind"), [(form, k) for form in KINDS for k in KINDS[form]])
@pytest.mark.parametrize("name", ["x", "store_id"])
def test_each_kind_of_column_gives_true_rules_or_none(tmp_path, form, kind, name):
    three, testable = KINDS[form][kind]
    rules = rules_of(tmp_path, form, {name: three}, np.random.default_rng(0))
    assert not testable or any(name in str(rule) for rule in rules.values())


@pytest.mark.parametrize("form", KINDS)
@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_names_and_columns_gives_true_rules(tmp_path, form, seed):
    random, kinds = np.random.default_rng(seed), list(KINDS[form].values())
    names = random.choice(NAMES, 4, replace=False).tolist()
    columns = {name: kinds[random.integers(len(kinds))][0] for name in names}
    assert rules_of(tmp_path, form, columns | {"plain": [1.5, 2.5, 3.5]}, random)
