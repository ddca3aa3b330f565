import json

import numpy as np
import pytest

from clusterctl.core.blocks import add, as_blocks
from clusterctl.core.digest import digest_of
from clusterctl.core.drift import compare, tally
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.settings.methods.kmeans import KMeansSettings

ADVISED = 0.2


def customers(count, seed):
    """Two groups, beside a heavy-tailed amount that is often zero, and a rare flag."""
    random = np.random.default_rng(seed)
    place = random.normal(size=(count, 2)) + 8 * (random.random((count, 1)) < 0.3)
    amount = random.lognormal(-4, 1.6, count) * (random.random(count) < 0.5)
    return np.column_stack([place, amount, random.random(count) < 0.01])


@pytest.fixture(scope="module")
def trained():
    rows = customers(8000, seed=0)
    model = fit_kmeans(rows, KMeansSettings(k=2)).model
    return model, digest_of(model, as_blocks(rows), np.zeros(4))


def tallied(trained, rows):
    model, digest = trained
    outliers = digest.outliers(model, model.score(rows), 0.01).sum()
    return tally(model, digest, rows, model.predict(rows), outliers)


def changes(trained, rows, missing=(0, 0, 0, 0)):
    return compare(*trained, tallied(trained, rows), len(rows), np.array(missing), 0.01)


def test_the_training_rows_have_not_drifted(trained):
    assert changes(trained, customers(8000, seed=0))[0].distance == 0


@pytest.mark.parametrize("count", [1, 2, 10, 100, 1000, 30_000])
def test_fresh_rows_from_the_same_source_stay_under_the_advised_limit(trained, count):
    drifts = [changes(trained, customers(count, seed))[0].distance for seed in range(1, 41)]
    assert max(drifts) < ADVISED


def test_a_shift_is_measured_in_training_spreads(trained):
    rows = customers(30_000, seed=1)
    rows[:, 1] += 0.4 * trained[1].spread[1]
    worst = changes(trained, rows)[0]
    assert (worst.measure, worst.subject) == ("mean", 1)
    assert worst.now == pytest.approx(rows[:, 1].mean())
    assert worst.distance == pytest.approx(0.4, abs=0.06)


@pytest.mark.parametrize("column", [0, 2, 3])
def test_a_column_gone_to_zero_is_a_complete_change(trained, column):
    rows = customers(2000, seed=2)
    rows[:, column] = 0
    found = {(each.measure, each.subject): each.distance for each in changes(trained, rows)}
    assert found["spread", column] == 1


def test_new_gaps_are_drift(trained):
    worst = changes(trained, customers(2000, seed=3), missing=(0, 0.5, 0, 0))[0]
    assert (worst.measure, worst.subject) == ("missing share", 1)
    assert worst.distance > ADVISED


def test_tallies_add(trained):
    rows = customers(500, seed=4)
    summed = add(tallied(trained, rows[:123]), tallied(trained, rows[123:]))
    for part, whole in zip(summed, tallied(trained, rows), strict=True):
        np.testing.assert_allclose(part, whole)


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.2])
def test_the_outlier_rate_is_the_share_of_training_rows_flagged(trained, rate):
    model, digest = trained
    flagged = digest.outliers(model, model.score(customers(8000, seed=0)), rate)
    assert flagged.mean() == pytest.approx(rate, abs=2 / 8000)


@pytest.mark.parametrize("applying", ["predict", "score"])
def test_max_drift_ends_with_status_3_after_writing(cli, write_csv, tmp_path, applying):
    names = ["x", "y", "amount", "flag"]
    cli("kmeans", "-k", 2, write_csv(customers(3000, 0), names), "-m", "m.json")
    limit = ["--max-drift", ADVISED, "-q"]
    assert cli(applying, "m.json", write_csv(customers(500, 1), names), *limit).err == ""

    shifted = write_csv(customers(500, 1) + np.array([0, 0, 3, 0]), names)
    run = cli(applying, "m.json", shifted, *limit, "--summary", "s.json", status=3)
    assert len(run.rows) == 500
    assert "mean of amount" in run.err
    drift = json.loads((tmp_path / "s.json").read_text())["drift"]
    assert drift["distance"] > ADVISED
    assert drift["changes"][0]["subject"] == "amount"


@pytest.mark.parametrize(("kept", "status"), [(300, 0), (200, 3)])
def test_a_small_cluster_that_loses_a_third_of_its_rows_is_noticed(cli, write_csv, kept, status):
    def table(sizes):
        centres = np.repeat([[0, 0], [9, 0], [3, 8]], sizes, axis=0)
        return write_csv(centres + np.random.default_rng(sum(sizes)).normal(size=centres.shape))

    cli("kmeans", "-k", 3, table([1500, 1200, 301]), "-m", "m.json")
    cli("predict", "m.json", table([1500, 1200, kept]), "--max-drift", 0.2, status=status)
