"""The pictures of a profile show its figures, for tables of any shape."""

import numpy as np
import pytest

from clusterctl.core.profile.segments import profile_clusters
from clusterctl.plots.canvas import render
from clusterctl.plots.map import cluster_map
from clusterctl.plots.profile.columns import MOST_CLUSTERS, MOST_LINES, heat_map, ranges
from clusterctl.settings.methods.leiden import LeidenSettings

pytestmark = pytest.mark.filterwarnings("error")


def test_the_heat_map_writes_means_and_colours_shifts():
    axes = heat_map(profile_clusters([9, 11, 29, 31], [0, 0, 1, 1])).axes[0]
    assert [text.get_text() for text in axes.texts] == ["20", "10", "30"]
    shifts = axes.collections[0].get_array().compressed()
    np.testing.assert_allclose(shifts, np.array([-10, 10]) / np.std([9, 11, 29, 31]))


def test_a_large_profile_is_cut_to_what_tells_most():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(3000, 50)), random.integers(-1, 29, size=3000)
    rows[:, 49] += labels
    axes = heat_map(profile_clusters(rows, labels)).axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert len(names) == MOST_LINES and "x50" in names
    assert f"{MOST_CLUSTERS} largest of 30" in axes.get_title("left")
    assert axes.get_xticklabels()[-1].get_text().startswith("noise")


@pytest.mark.parametrize("picture", [heat_map, ranges])
@pytest.mark.parametrize("values", [[1, 1, 1, 1], [1, 2, np.nan, np.nan]])
def test_constant_and_absent_values_are_drawn(picture, values):
    assert render(picture(profile_clusters(values, [0, 0, 1, 1])), "svg")


def test_a_map_does_not_number_the_noise():
    rows, labels = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3 - 1
    (axes,) = cluster_map(rows, labels, LeidenSettings(metric="cosine")).axes
    assert sorted(text.get_text() for text in axes.texts) == ["0", "1"]
