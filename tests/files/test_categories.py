"""Categories, ordered words and dates as features."""

import json

import numpy as np
import pandas as pd
import pytest

import clusterctl
from clusterctl.errors import DataError, UsageError
from clusterctl.features.needs import Needs

PLANS = ["basic", "gold", "basic", "None", "basic", "gold"] * 50


def csv_of(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def encoded(dataset):
    return pd.DataFrame(dataset.blocks.gather().rows, columns=dataset.features.names)


def test_one_hot_features_are_pandas_dummies_across_parts_and_spellings(desk, small_parts):
    typed = [plan.upper() if row % 7 == 6 else plan for row, plan in enumerate(PLANS)]
    text = csv_of(x=np.arange(300) / 7, plan=typed, name=[f"n{row}" for row in range(300)])
    assert desk.read(text).features.columns == ("x",)
    dataset = desk.read(text, categorical="auto")
    expected = pd.get_dummies(PLANS, prefix="plan", prefix_sep="=", dtype=float)
    pd.testing.assert_frame_equal(encoded(dataset).drop(columns="x"), expected, check_like=True)
    assert list(dataset.left_out) == ["name"]


def test_a_category_is_asked_for_by_option_by_name_or_by_having_no_numbers(desk):
    text = csv_of(x=np.arange(300) / 7, plan=PLANS, store_id=[7, 8, 9] * 100)
    assert list(desk.read(text, categorical="store_id").features.categories) == ["store_id"]
    assert list(desk.read(text, columns="x,plan").features.categories) == ["plan"]
    assert list(desk.read(text, exclude="x").features.categories) == ["plan"]


def test_mixtures_get_codes_last_and_two_valued_numbers_among_them(desk):
    text = csv_of(plan=PLANS, flag=[0.5, 2] * 150, steps=[0, 1, 2] * 100)
    needs = Needs(gaps=True, latent=True)
    dataset = desk.read(text, needs, categorical="auto")
    assert (dataset.features.columns, dataset.features.levels) == (
        ("steps", "plan", "flag"),
        (3, 2),
    )
    decoded = dataset.features.decode(dataset.blocks.gather().rows)
    assert (decoded["plan"].tolist(), decoded["flag"][:2].tolist()) == (PLANS, [0.5, 2])
    assert desk.read(text, needs, categorical="none").features.levels == ()


def test_rare_values_share_a_level(desk):
    values = ["a"] * 600 + ["b"] * 397 + ["x", "y", "z"]
    rows = encoded(desk.read(csv_of(kind=values)))
    assert rows.sum().to_dict() == {"kind=a": 600, "kind=b": 397, "kind=(other)": 3}


@pytest.mark.parametrize("count", [500, 100_000])
def test_too_many_values_are_refused(desk, count):
    with pytest.raises(DataError, match="too many for a category"):
        desk.read(csv_of(key=[f"k{row}" for row in range(count)]), categorical="key")


def test_ordered_words_are_ranks(desk):
    text = csv_of(a=["low", "HIGH", "mid"], b=["mid", "mid", "low"])
    assert desk.numbers(text, ordinal="a,b=low,mid,high") == {"a": [0, 2, 1], "b": [1, 1, 0]}
    with pytest.raises(DataError, match="also has 'HIGH'"):
        desk.read(text, ordinal="a=low,mid")
    with pytest.raises(UsageError, match="size=low,mid,high"):
        desk.read(text, ordinal="a")


def test_named_dates_are_days_in_the_order_that_the_column_shows(desk):
    text = csv_of(x=[1.5, 2, 4], when=["02/01/1970", "13/01/1970", "01/02/1970"])
    dataset = desk.read(text, columns="x,when")
    assert encoded(dataset)["when"].tolist() == [1, 12, 31]
    later = desk.read(csv_of(x=[1], when=["03/02/1970"]), features=dataset.features)
    assert encoded(later)["when"].tolist() == [33]


def test_centres_are_shares_and_a_new_value_is_a_gap_that_drift_counts(cli, tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=300), "plan": PLANS})
    frame.loc[frame.plan == "gold", "x"] += 30
    fit = ["kmeans", "-k", 2, "--categorical", "auto", "--scale", "none", "-m", "m.json"]
    run = cli(*fit, stdin=frame.to_csv(index=False))
    assert ["plan=basic", "75.0%", "0.0%"] in [line.split() for line in run.err.splitlines()]
    saved = clusterctl.load_model(tmp_path / "m.json")
    assert saved.predict(frame).tolist() == run.column("cluster").tolist()

    later = frame.replace({"None": "trial"}).to_csv(index=False)
    cli("predict", "m.json", "--summary", "s.json", stdin=later)
    changes = json.loads((tmp_path / "s.json").read_text())["drift"]["changes"]
    (gaps,) = [c for c in changes if (c["measure"], c["subject"]) == ("missing share", "plan")]
    assert (gaps["before"], gaps["now"]) == (0, pytest.approx(1 / 6))
    assert gaps["distance"] > 0
