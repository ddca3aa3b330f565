"""What holds for every picture: stable bytes, small files, safe text and distinct colours."""

import os
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from clusterctl.plots import canvas, scatter
from clusterctl.plots.legend import MOST_IN_LEGEND
from clusterctl.plots.plane import Plane
from clusterctl.plots.plane.axis import limits

pytestmark = pytest.mark.filterwarnings("error")

# Viénot, Brettel and Mollon (1999), on linear RGB.
DICHROMATS = {
    "protanope": [[0.1124, 0.8876, 0], [0.1124, 0.8876, 0], [0.004, -0.004, 1]],
    "deuteranope": [[0.2928, 0.7072, 0], [0.2928, 0.7072, 0], [-0.0223, 0.0223, 1]],
}


def blobs(count, width, clusters=3):
    random = np.random.default_rng(0)
    labels = random.integers(clusters, size=count)
    return random.normal(size=(count, width)) + 6 * labels[:, None], labels


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_same_picture_is_the_same_small_undated_file(format, start):
    rows, labels = blobs(20_000, 2)
    first, second = (canvas.render(scatter.clusters(rows, labels, "xy"), format) for _ in range(2))
    assert first == second
    assert first.startswith(start)
    assert len(first) < 600_000
    assert b"CreationDate" not in first and b"dc:date" not in first


def test_a_notebooks_backend_is_ignored(cli, samples, tmp_path):
    env = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    cli("profile", samples / "moons.csv", "--cluster-column", "truth", "--plot", "p.svg", env=env)
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")


def test_names_are_drawn_as_text():
    names = ["$\\frac{ spent$ <b>&--\x1b[31m\0", "年收入 \U00013000" + "長" * 500]
    figure = scatter.clusters(*blobs(50, 2), names, title="$\\oops$")
    ElementTree.fromstring(canvas.render(figure, "svg", warn=print))
    assert figure.axes[0].get_xlabel() == "$\\frac{ spent$ <b>&--\\x1b[31m\\x00"
    assert len(figure.axes[0].get_ylabel()) < 30


def test_long_names_keep_both_ends():
    assert canvas.plain("purchases_in_the_year_2024", 16) == "purchases_…_2024"


@pytest.mark.parametrize("eye", DICHROMATS)
def test_the_first_colours_and_noise_differ_for_dichromats(eye):
    linear = canvas.colors(np.arange(-1, 7)) ** 2.2
    seen = (linear @ np.transpose(DICHROMATS[eye])).clip(0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 0.13


def test_a_colour_depends_on_the_cluster_number_alone():
    assert canvas.color(-1) == canvas.GREY
    assert (canvas.colors([7, 500]) == canvas.colors(np.arange(501))[[7, 500]]).all()


def test_a_large_table_is_sampled_without_losing_a_tiny_cluster():
    rows, labels = blobs(300_000, 2)
    labels[:3] = 3
    dots = scatter.Dots.of(Plane.of(rows, "xy"), rows, labels)
    assert len(dots.chosen) < 1.1 * scatter.MOST_DOTS
    assert {0, 1, 2} <= set(dots.chosen)


def test_hundreds_of_clusters_get_a_short_legend_with_the_noise():
    rows, labels = blobs(3000, 2, clusters=301)
    entries = legend(scatter.clusters(rows, labels - 1, "xy"))
    assert entries[-2] == f"and {300 - MOST_IN_LEGEND} more"
    assert entries[-1].startswith("noise")


def test_outliers_are_ringed_and_counted():
    rows, labels = blobs(100, 2)
    figure = scatter.clusters(rows, labels, "xy", outliers=np.arange(100) < 2)
    assert figure.axes[0].lines[0].get_xydata().tolist() == rows[:2].tolist()
    assert legend(figure)[-1] == "Outlier (2)"


def test_a_far_row_is_drawn_on_the_edge_and_counted():
    rows, labels = blobs(300, 2)
    rows[0], rows[1, 0] = 1e9, np.nan
    axes = scatter.clusters(rows, labels, "xy").axes[0]
    assert axes.get_xlim()[1] < 20
    assert len(axes.collections[0].get_offsets()) == 299
    assert "gaps are not drawn; 1 far out" in axes.get_title("left")


@pytest.mark.parametrize("values", [[], [np.nan], [0, 0], [5, 5], [1e-12, 2e-12], [-1e150, 1e150]])
def test_limits_are_never_empty(values):
    low, high = limits(np.array(values, dtype=float))
    assert low < high
    assert not any(value < low or value > high for value in values)


def test_a_projection_ignores_units_and_maps_covariances_like_rows():
    rows, _ = blobs(500, 5)
    rows[:, 4] = 7.0
    plane, stretched = Plane.of(rows, "abcde"), rows * [1e9, 1, 1e-9, 1, 1] + [0, 1e6, 0, 0, 0]
    points = plane.points(rows)
    np.testing.assert_allclose(Plane.of(stretched, "abcde").points(stretched), points, atol=1e-6)
    np.testing.assert_allclose(
        plane.covariances(np.cov(rows.T)[None])[0], np.cov(points.T), atol=1e-9
    )


@pytest.mark.parametrize("width", [5, 20_000])
def test_without_clusters_a_projection_is_the_principal_components(width):
    rows, _ = blobs(30, width)
    left, lengths, _ = np.linalg.svd((rows - rows.mean(0)) / rows.std(0), full_matrices=False)
    points = Plane.of(rows, [f"x{at}" for at in range(width)]).points(rows)
    np.testing.assert_allclose(np.abs(points), np.abs(left * lengths)[:, :2], atol=1e-6)


def test_diagonals_are_projected_as_their_matrices_are():
    plane, variances = Plane.of(blobs(50, 4)[0], "abcd"), np.arange(1.0, 9).reshape(2, 4)
    matrices = variances[:, None] * np.eye(4)
    np.testing.assert_allclose(plane.covariances(variances), plane.covariances(matrices))


def test_a_projection_shows_the_clusters_however_loud_the_other_columns():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=600)
    rows = random.normal(size=(600, 2)).repeat(4, axis=1)
    rows = np.column_stack([rows, labels + 0.05 * random.normal(size=600)])
    across = Plane.of(rows, "abcdefghi", labels).points(rows)[:, 0]
    assert ((across > 0) == labels).mean() > 0.99


def test_a_map_has_longitude_across_and_is_whole_at_the_date_line():
    fiji = np.array([[-17.0, 179.0], [-16.0, -179.0]])
    plane = Plane.of(fiji, ["latitude", "longitude"], geographic=True)
    assert plane.titles[0] == "longitude"
    assert np.diff(plane.points(fiji), axis=0).tolist() == [[2, 1]]


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_single_row_of_noise_is_drawn(width):
    figure = scatter.clusters(np.ones((1, width)), np.array([-1]), "abc"[:width])
    assert canvas.render(figure, "svg")
    assert legend(figure) == ["noise  (100.0%)"]
