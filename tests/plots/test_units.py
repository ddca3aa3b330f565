"""Axes speak in the units of the file, and tables with few or no numbers can be drawn."""

import numpy as np
import pytest

from clusterctl.features.encoders import Category, Date, Embedding, Number, Ordinal
from clusterctl.features.features import Features
from clusterctl.plots.canvas import render
from clusterctl.plots.plane import Plane
from clusterctl.plots.scatter import clusters

pytestmark = pytest.mark.filterwarnings("error")

LABELS = np.arange(300) % 3


def drawn(encoders, *columns):
    features = Features(tuple(encoders))
    figure = clusters(features.encode(columns), LABELS, features)
    render(figure, "svg")
    return figure.axes[0]


def ticks(axis):
    return {
        label.get_text(): at
        for label, at in zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)
    }


def test_a_logged_column_has_round_values_at_their_logarithms():
    spend = np.random.default_rng(0).lognormal(2 + 3 * LABELS)
    axes = drawn([Number(column="spend", log=True), Date(column="day")], spend, 1e9 + 1e8 * LABELS)
    found = {float(text.replace(",", "")): at for text, at in ticks(axes.xaxis).items()}
    assert axes.get_xlabel() == "spend" and len(found) >= 5
    assert all(
        at == pytest.approx(np.log1p(x)) and x == float(f"{x:.1g}") for x, at in found.items()
    )
    assert "2004" in ticks(axes.yaxis)


@pytest.mark.parametrize("one_hot", [True, False])
def test_words_are_named_along_their_axes_and_their_dots_stay_near(one_hot):
    size = Ordinal(column="size", levels=("S", "M", "L"))
    city = Category(column="city", levels=("Oslo", "Lima"), pooled=("Rome",), one_hot=one_hot)
    axes = drawn([size, city], LABELS * 1.0, 2.0 - LABELS)
    assert ticks(axes.xaxis) == {"S": 0, "M": 1, "L": 2}
    assert ticks(axes.yaxis) == {"Oslo": 0, "Lima": 1, "(other)": 2}
    dots = np.asarray(axes.collections[0].get_offsets())
    assert len(np.unique(dots, axis=0)) == 300 and (dots.round().sum(axis=1) == 2).all()


def test_codes_are_projected_as_their_indicators_are():
    codes = [np.where(np.random.default_rng(n).random(300) < 0.8, LABELS, 0.0) for n in range(4)]
    points = []
    for one_hot in (True, False):
        encoders = (Category(column=name, levels=tuple("xyz"), one_hot=one_hot) for name in "abcd")
        features = Features(tuple(encoders))
        rows = features.encode(codes)
        points.append(Plane.of(rows, features, LABELS).points(rows))
    np.testing.assert_allclose(*points, atol=1e-9)


def test_an_embeddings_coordinates_are_not_named():
    vectors = np.random.default_rng(0).normal(size=(300, 384)) + LABELS[:, None]
    assert "vector" not in drawn([Embedding(column="vector", length=384)], vectors).get_xlabel()


def test_outliers_are_ringed_where_their_jittered_dots_are():
    features = Features((Ordinal(column="size", levels=("S", "M", "L")), Number(column="x")))
    rows = np.c_[LABELS, np.arange(300.0)]
    axes = clusters(rows, LABELS, features, outliers=rows[:, 1] % 50 == 7).axes[0]
    dots = set(map(tuple, np.asarray(axes.collections[0].get_offsets())))
    rings = axes.lines[0].get_xydata()
    assert set(map(tuple, rings)) <= dots and rings[:, 1].tolist() == list(range(7, 300, 50))
