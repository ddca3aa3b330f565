"""--transform: powers and bands against their definitions, and what mixtures make of skew."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import clusterctl
from clusterctl import KMeansSettings, MixtureSettings, SelectionSettings
from clusterctl.core.preparation.bands import Bands
from clusterctl.core.preparation.power import Power, straightening
from clusterctl.fitting.dominance import dominance_warnings

POWERS = [Power(0.0, 0.0, 0.5), Power(0.25, -1.0, 0.0), Power(0.5, 101.0, 100.0), Power(0, 9, 8)]
GROUPS = np.repeat([[0, 1, 2], [1, 2, 0], [2, 0, 1]], [500, 300, 200], axis=0)
SHAPE = GROUPS.shape


def frame(values):
    return pd.DataFrame(values).add_prefix("x")


def chosen(table, **options):
    return clusterctl.select_k(table, SelectionSettings(k=range(1, 6)), **options)


@pytest.mark.parametrize("power", POWERS)
def test_a_power_increases_everywhere_and_its_jacobian_is_its_slope(power):
    far = np.array([-1e150, -1e6, -3, 0.1, 0.7, 5, 99, 103, 1e6, 1e150])
    assert np.isfinite(power.apply(far)).all() and (np.diff(power.apply(far)) > 0).all()
    near = far[2:-2]
    slopes = (power.apply(near + 1e-6) - power.apply(near - 1e-6)) / 2e-6
    assert power.log_jacobian(power.apply(near)) == pytest.approx(np.log(slopes), abs=1e-5)


@pytest.mark.parametrize("power", POWERS)
def test_a_power_is_undone_and_no_sampled_value_passes_its_edge(power):
    side = np.sign(power.edge - power.origin)
    values = power.edge + side * np.array([0, 0.3, 7, 1e5])
    assert power.undo(power.apply(values)) == pytest.approx(values)
    wild = power.undo(np.array([-1e300, -50, 0, 50, 1e300]))
    assert np.isfinite(wild**2).all() and (side * (wild - power.edge) >= 0).all()


def test_the_exponent_is_near_that_of_box_and_cox():
    values = np.random.default_rng(0).gamma(1.5, 40, 3000)
    assert straightening(values).exponent == pytest.approx(stats.boxcox(values)[1], abs=0.06)
    assert straightening(np.random.default_rng(0).normal(50, 5, 3000)) is None


def test_a_heap_has_its_own_band_and_every_value_has_one():
    rng = np.random.default_rng(0)
    values = rng.lognormal(3, 1, 2000) * (rng.random(2000) < 0.6)
    bands = Bands.of(values)
    codes = bands.apply(values)
    assert ((codes == 0) == (values == 0)).all()
    assert bands.undo(codes).mean() == pytest.approx(values.mean())
    assert (bands.apply(bands.undo(codes, rng)) == codes).all()
    odd = bands.apply(np.array([-1, 1e-9, 1e9, -1e9, np.nan]))
    np.testing.assert_equal(odd, [len(bands.lows), 1, len(bands.lows), len(bands.lows), np.nan])
    assert Bands.of(rng.normal(40, 10, 2000).round()) is None


NOISE = {
    "log-normal": lambda rng: rng.lognormal(0, 1, SHAPE),
    "exponential": lambda rng: rng.exponential(5, SHAPE),
    "below a ceiling": lambda rng: 100 - rng.lognormal(2, 0.7, SHAPE),
    "counts": lambda rng: rng.poisson(3, SHAPE),
    "long counts": lambda rng: rng.geometric(1 / 15, SHAPE),
    "a heap at zero": lambda rng: rng.lognormal(3, 1, SHAPE) * (rng.random(SHAPE) < 0.6),
    "a few zeros": lambda rng: rng.lognormal(3, 1, SHAPE) * (rng.random(SHAPE) < 0.97),
}
SKEWED_GROUPS = {
    "log-normal": lambda rng: rng.lognormal(1.5 * GROUPS, 0.4),
    "gamma": lambda rng: rng.gamma(4, 6.0**GROUPS),
    "counts": lambda rng: rng.poisson(1.5 * 4.0**GROUPS),
    "a heap at zero": lambda rng: rng.lognormal(2 * GROUPS, 0.5) * (rng.random(SHAPE) < 0.7),
}


@pytest.mark.parametrize("kind", NOISE)
def test_skewed_noise_is_one_group(kind):
    assert chosen(frame(NOISE[kind](np.random.default_rng(1)))).facts["k"] == 1


@pytest.mark.parametrize("kind", SKEWED_GROUPS)
def test_skewed_groups_are_counted(kind):
    assert chosen(frame(SKEWED_GROUPS[kind](np.random.default_rng(1)))).facts["k"] == 3


def test_gaussian_groups_of_unequal_size_are_left_alone():
    sizes = np.repeat([[10, 10], [25, 30], [90, 70]], [850, 100, 50], axis=0)
    result = chosen(frame(np.random.default_rng(0).normal(sizes)))
    assert (result.facts["k"], result.training.features.transformed) == (3, ())


def test_the_likelihood_and_the_scores_are_those_of_a_log_normal():
    values = np.random.default_rng(0).lognormal(2, 1, 500)
    result = clusterctl.fit_gmm(frame(values), MixtureSettings(k=1))
    logs = np.log(values)
    expected = stats.lognorm(logs.std(), scale=np.exp(logs.mean())).logpdf(values)
    assert result.facts["log_likelihood"] == pytest.approx(expected.sum())
    assert result.saved.score(frame(values)) == pytest.approx(expected, rel=1e-5)


def test_the_density_of_a_banded_column_integrates_to_its_share():
    rng = np.random.default_rng(0)
    values = rng.gamma(2, 5, 1000) * (rng.random(1000) < 0.7)
    bands = Bands.of(values)
    shares = np.bincount(bands.apply(values).astype(int)) / 1000
    grid = np.linspace(values[values > 0].min(), values.max(), 100_000)
    codes = bands.apply(grid)
    density = shares[codes.astype(int)] * np.exp(bands.log_density(codes))
    assert integrate.trapezoid(density, grid) == pytest.approx((values > 0).mean(), rel=0.03)


@pytest.mark.parametrize(
    ("init", "options"), [(None, {"transform": "none"}), (None, {"log": "x0"}), ("kmeans", {})]
)
def test_the_textbook_model_is_kept_when_asked_for(init, options):
    table = frame(NOISE["log-normal"](np.random.default_rng(0)))
    result = clusterctl.fit_gmm(table, MixtureSettings(k=1, init=init), **options)
    assert not result.training.features.transformed


def test_kmeans_names_the_skew_that_made_its_clusters():
    table = frame(np.random.default_rng(0).lognormal(3, 1.8, SHAPE))
    plain = clusterctl.fit_kmeans(table, KMeansSettings(k=3))
    assert "--transform auto" in dominance_warnings(plain)[0]
    straight = clusterctl.fit_kmeans(table, KMeansSettings(k=3), transform="auto")
    assert np.bincount(straight.labels).min() > 200 and not dominance_warnings(straight)


def test_the_commands_speak_in_the_units_of_the_file(cli, tmp_path):
    rng = np.random.default_rng(0)
    table = frame(SKEWED_GROUPS["log-normal"](rng) * 100).round(2)
    table["x0"] *= rng.random(len(table)) < 0.7
    table.mask(rng.random(SHAPE) < 0.03).to_csv(tmp_path / "a.csv", index=False)
    (table * 1.01).to_csv(tmp_path / "b.csv", index=False)
    fit = cli("fit-gmm", "a.csv", "-k", 3, "-m", "a.json")
    assert "log(x1)" in fit.err and cli("predict", "a.json", "a.csv").raw == fit.raw
    assert cli("inspect", "a.json").column("mean_x1", float) == pytest.approx(
        100 * np.exp([1.5, 3, 0]), rel=0.1
    )

    drawn = cli("sample", "a.json", "--rows", 4000)
    for name in table:
        assert drawn.column(name, float).min() >= 0
        assert stats.ks_2samp(drawn.column(name, float), table[name]).statistic < 0.06
    filled = cli("impute", "a.json", "a.csv").column("x1", float)
    assert np.abs(np.log(filled / table["x1"])).mean() < 0.03

    cli("fit-gmm", "b.csv", "-c", "x*", "--align-to", "a.json", "-m", "b.json")
    cli("fit-gmm", "b.csv", "--init", "a.json", "-m", "c.json")
    first, *later = (clusterctl.load_model(tmp_path / f"{n}.json").features for n in "abc")
    assert len(first.transformed) == 3 and all(each.encodes_like(first) for each in later)
