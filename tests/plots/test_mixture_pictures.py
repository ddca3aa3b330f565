"""The pictures of mixtures and searches show the numbers that they claim to."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from clusterctl.core.mixture.model import Mixture
from clusterctl.features.encoders import Date, Number
from clusterctl.features.features import Features
from clusterctl.plots import iterations, mixture
from clusterctl.plots.canvas import new_axes, render
from clusterctl.plots.criteria import Score, criterion_curves
from clusterctl.plots.mixture.gaussians import CONTOUR_MASSES, ELLIPSE_MASS, Gaussians
from clusterctl.plots.plane import Plane

pytestmark = pytest.mark.filterwarnings("error")


def example(width, unit=1.0):
    random = np.random.default_rng(0)
    roots = random.normal(size=(2, width, width + 2))
    model = Mixture(
        clusters=np.array([0, 3]),
        covariance="VVV",
        weights=np.array([0.7, 0.3]),
        means=4 * unit * random.normal(size=(2, width)),
        covariances=unit**2 * roots @ roots.mT,
    )
    return model, model.sample(4000)[0], "abcd"[:width]


def test_the_drawn_density_is_the_marginal_in_the_plane():
    model, rows, names = example(4)
    plane = Plane.of(rows, names)
    points = plane.points(rows[:50])
    parts = zip(model.weights, plane.points(model.means), model.covariances, strict=True)
    expected = sum(
        weight * multivariate_normal(mean, plane.basis.T @ covariance @ plane.basis).pdf(points)
        for weight, mean, covariance in parts
    )
    np.testing.assert_allclose(np.exp(Gaussians.of(model, plane).log_density(*points.T)), expected)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_contours_and_ellipses_hold_the_stated_shares(unit):
    model, rows, names = example(2, unit)
    gaussians = Gaussians.of(model, Plane.of(rows, names))
    held = (model.score(rows)[:, None] > gaussians.levels()).mean(axis=0)
    np.testing.assert_allclose(held, CONTOUR_MASSES, atol=0.025)
    offsets = gaussians.outlines() - model.means[:, None]
    squares = (offsets @ np.linalg.inv(model.covariances) * offsets).sum(axis=2)
    np.testing.assert_allclose(1 - np.exp(-squares / 2), ELLIPSE_MASS)


def test_bars_of_whole_numbers_are_even_and_have_unit_area():
    _, axes = new_axes()
    axes.set_xlim(-1.3, 61.2)
    mixture.histogram(axes, np.tile(np.arange(60.0), 7))
    heights, edges, _ = axes.patches[0].get_data()
    assert np.ptp(heights[heights > 0]) == 0
    assert heights @ np.diff(edges) == pytest.approx(1)


@pytest.mark.parametrize("width", [1, 2, 4])
def test_every_picture_is_drawn_at_any_width_with_gaps(width):
    model, rows, names = example(width)
    rows = rows[:200]
    rows[:5, 0] = np.nan
    figures = [
        mixture.contours(model, rows, names, total=1000),
        mixture.probability(model, rows, names),
        mixture.new_rows(model, rows, names, outliers=np.arange(200) > 196),
        iterations.steps([model, model], [-2.0, -1.0], rows, names),
    ]
    assert all(render(figure, "svg") for figure in figures)
    assert "200 of the 1,000 rows" in figures[0].axes[0].get_title("left")
    assert figures[2].axes[0].get_legend().get_texts()[-1].get_text() == "Outlier (3)"


@pytest.mark.parametrize("width", [1, 2, 4])
def test_an_empty_batch_shows_the_model_alone(width):
    model, rows, names = example(width)
    figure = mixture.new_rows(model, rows[:0], names, outliers=np.zeros(0, bool))
    assert figure.axes[0].get_title("left") == "0 rows"


def test_dots_are_coloured_by_the_probability_of_their_cluster():
    model, rows, names = example(2)
    dots = mixture.probability(model, rows[:90], names).axes[0].collections[-1]
    np.testing.assert_allclose(dots.get_array(), model.proba(dots.get_offsets()).max(axis=1))


@pytest.mark.parametrize("count", [1, 16, 17, 500])
def test_steps_show_the_start_the_end_and_all_of_a_short_fit(count):
    model, rows, names = example(2)
    figure = iterations.steps([model] * count, [0.0] * count, rows[:50], names)
    titles = [axes.get_title("left") for axes in figure.axes]
    assert len(set(titles)) == min(count, 16)
    assert (titles[0], titles[-1]) == ("Start", f"Iteration {count - 1}" if count > 1 else "Start")


@pytest.mark.filterwarnings("error")
def test_steps_draw_an_axis_of_dates_without_a_warning():
    model, rows, _ = example(2)
    features = Features((Date(column="day"), Number(column="x")))
    assert render(iterations.steps([model], [0.0], rows[:50], features), "svg")


@pytest.mark.parametrize("values", [[-5.0], [-5.0, -5.0], [-9.0, -5.0, -4.99, -4.99]])
def test_convergence_draws_the_values_and_plain_ticks(values):
    figure = iterations.convergence(values, accuracy=[0.5] * len(values))
    assert b"mathdefault" not in render(figure, "svg")
    assert list(figure.axes[0].lines[0].get_ydata()) == values


def test_the_winner_is_ringed_and_early_stops_are_hollow():
    scores = [Score(k, 90 / k + 9 * k + j, f"S{j}", k > 6) for k in range(1, 9) for j in range(14)]
    best = min(scores, key=lambda score: score.value)
    figure = criterion_curves([Score(9, np.nan, "S0"), *scores], best, "BIC")
    axes = figure.axes[0]
    assert render(figure, "svg")
    assert axes.lines[-1].get_xydata().tolist() == [[3, 57]]
    assert (axes.collections[0].get_facecolors() == 1).all(axis=1).tolist() == [0] * 6 + [1] * 2
    entries = [text.get_text() for text in axes.get_legend().get_texts()]
    assert entries == ["Chosen: S0, k = 3", *(f"S{j}" for j in range(14)), "Stopped early"]
