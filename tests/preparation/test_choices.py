"""Scale, gaps, ids and weights: what the defaults make of tables that once misled them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score

import clusterctl
from clusterctl import KMeansSettings, SelectionSettings
from clusterctl.fitting.dominance import dominance_warnings

N = 300
TWO, THREE = np.arange(N) % 2, np.arange(N) % 3


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def kmeans(table, k, **options):
    return clusterctl.fit_kmeans(pd.DataFrame(table), KMeansSettings(k=k), **options)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_groups_are_found_beside_noise_in_any_unit(rng, unit):
    result = kmeans({"x": rng.normal(15 * THREE), "noise": rng.normal(0, unit, N)}, 3)
    assert adjusted_rand_score(THREE, result.labels) == 1


def test_coordinates_in_one_unit_are_left_alone(rng):
    result = kmeans({"x": rng.normal(30 * THREE), "y": rng.normal(0, 1.5, N)}, 3)
    assert result.model.scaling.method == "none"


def test_random_flags_and_rare_values_do_not_outweigh_groups(rng):
    columns = {
        "income": rng.normal(40_000 + 25_000 * TWO, 5000),
        "member": rng.integers(2, size=N),
        "plan": rng.choice(["basic", "plus", "rare"], N, p=[0.6, 0.38, 0.02]),
    }
    assert adjusted_rand_score(TWO, kmeans(columns, 2, categorical="auto").labels) > 0.9


def test_a_count_does_not_swamp_an_embedding(rng):
    vectors = rng.normal(0, 0.1, (3, 24))[THREE] + rng.normal(0, 0.05, (N, 24))
    table = pa.table({"tokens": rng.integers(5, 500, N), "vector": vectors.tolist()})
    assert adjusted_rand_score(THREE, clusterctl.fit_kmeans(table, KMeansSettings(k=3)).labels) == 1


def test_a_column_that_decides_alone_is_named_but_not_one_that_others_agree_with(rng):
    noise = {name: rng.normal(size=N) for name in "abc"}
    (warning,) = dominance_warnings(kmeans(noise | {"x": rng.normal(10 * TWO)}, 2))
    assert "'x' alone" in warning
    assert not dominance_warnings(kmeans({name: rng.normal(10 * TWO) for name in "abcd"}, 2))


def test_filled_cells_make_no_cluster_and_predict_fills_alike(rng):
    signal = np.where(rng.random(N) < 0.2, np.nan, rng.normal(12 * TWO))
    table = pd.DataFrame({"signal": signal, "a": rng.normal(size=N), "b": rng.normal(size=N)})
    table.loc[0, ["signal", "a"]] = np.nan
    for result in (clusterctl.fit_kmeans(table), clusterctl.fit_hdbscan(table)):
        assert len(result.clusters) == 2
        assert result.training.dataset.skipped.tolist() == [0]
        assert (result.saved.predict(table) == result.labels).all()


def test_nearest_when_asked_for_places_a_row_by_one_value(rng):
    table = pd.DataFrame({name: rng.normal(12 * THREE) for name in "abcd"})
    table.loc[:2, ["b", "c", "d"]] = np.nan
    assert (kmeans(table, 3).labels[:3] == -1).all()
    assert adjusted_rand_score(THREE, kmeans(table, 3, missing="nearest").labels) == 1


def test_a_model_of_complete_rows_places_one_with_a_gap(rng):
    table = pd.DataFrame({name: rng.normal(8 * THREE) for name in "abc"})
    result = kmeans(table, 3)
    assert (result.saved.predict(table.assign(b=np.nan)) == result.labels).all()


def test_ids_dates_and_years_are_told_from_measures(rng):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=N), "D")
    others = {
        "SK_ID_PREV": (rng.integers(50, size=N), "an id"),
        "ticketid": (rng.integers(10**5, 10**6, N), "an id"),
        "Order No": (rng.integers(1, 5000, N), "an id"),
        "home_phone": (rng.integers(10**9, 10**10, N), "an id"),
        "barcode": (rng.integers(10**12, 10**13, N), "probably an id"),
        "entry": (np.cumsum(rng.random(N) < 0.9), "probably an id"),
        "signed": (days.strftime("%Y%m%d").astype(int), "dates"),
        "season": (rng.integers(1960, 2020, N), "years"),
    }
    measures = {
        "key": rng.integers(12, size=N),
        "ring-number": rng.integers(3, size=N),
        "lines_of_code": rng.integers(10, 9000, N),
        "sensor (NO2)": np.round(np.random.default_rng(1).normal(1400, 300, N)),
        "minutes_phone": rng.integers(600, size=N),
        "amount_paid": rng.integers(10**4, 10**5, N),
        "sku_count": rng.integers(40, size=N),
        "population": rng.lognormal(15, 1.5, N).astype(int),
        "Year_Birth": rng.integers(1950, 2000, N),
        "years_employed": rng.integers(40, size=N),
    }
    result = kmeans({name: values for name, (values, _) in others.items()} | measures, 2)
    assert result.training.dataset.left_out == {name: why for name, (_, why) in others.items()}
    warned = {name for name in others if repr(name) in " ".join(result.warnings)}
    assert warned == {"barcode", "entry", "signed", "season"}
    assert (
        "season"
        in kmeans({"season": others["season"][0], **measures}, 2, columns="*").saved.columns
    )


def test_weights_with_fractions_are_relative(rng):
    table = pd.DataFrame({"x": rng.normal(7 * TWO), "y": rng.normal(size=N)})

    def facts(weights):
        own = clusterctl.select_k(table, SelectionSettings(k=range(1, 5)), weights=weights).facts
        return own["k"], own["bic"]

    unequal = rng.lognormal(0, 0.5, N)
    assert facts(np.full(N, 1 / N)) == facts(None)
    assert facts(unequal * 1e-5) == pytest.approx(facts(unequal * 1e5))
    assert facts(unequal)[0] == 2


def test_whole_weights_choose_as_repeated_rows_do(rng):
    table = pd.DataFrame({"x": rng.normal(15 * THREE), "y": rng.lognormal(5, 1, N)})
    counts = rng.integers(4, size=N)
    weighted = kmeans(table, 3, weights=counts, transform="auto")
    repeated = kmeans(
        table.loc[table.index.repeat(counts)].reset_index(drop=True), 3, transform="auto"
    )
    assert weighted.training.features == repeated.training.features
    assert weighted.model.centers == pytest.approx(repeated.model.centers)


def test_evaluate_and_inspect_name_their_space(cli, rng, write_csv):
    data = write_csv(np.c_[rng.lognormal(3 * TWO, 0.4), rng.normal(size=N)], ["spend", "x"])
    cli("kmeans", data, "-k", 2, "--log", "spend", "-m", "m.json", "-o", "out.csv")
    assert "center_log(1+spend)" in cli("inspect", "m.json").rows[0]
    assert "--features-from" in cli("evaluate", "out.csv").rows[0]["note"]
    assert cli("evaluate", "out.csv", "--features-from", "m.json", "--json").json["log"] == [
        "spend"
    ]
