import numpy as np
import pytest

from clusterctl.core.lvq import Lvq
from clusterctl.core.scaling import Scaling
from clusterctl.features.encoders import Category, Number
from clusterctl.features.features import Features
from clusterctl.plots.canvas import colors
from clusterctl.plots.prototypes import PIXELS, TINT, nearest_on_grid, prototypes


@pytest.mark.parametrize("offset", [0, 1e9])
def test_regions_are_what_the_model_predicts(offset):
    random = np.random.default_rng(0)
    center, spread = np.full(4, float(offset)), np.array([1.0, 10, 100, 1000])
    model = Lvq(
        clusters=np.arange(9),
        centers=center + spread * random.normal(size=(9, 4)),
        classes=tuple("abcabcabc"),
        scaling=Scaling("standard", center, spread),
    )
    steps = 4 * spread * random.normal(size=(2, 4)) / PIXELS
    corner = center - steps.sum(axis=0) * PIXELS / 2
    across, up = random.integers(PIXELS, size=(2, 2000))
    expected = model.predict(corner + np.column_stack([across, up]) @ steps)
    assert len(set(expected)) > 3
    offsets = np.arange(PIXELS)[:, None] * steps[:, None]
    assert (nearest_on_grid(model, corner, *offsets)[up, across] == expected).all()


def test_each_level_of_a_category_lies_in_the_region_of_its_class():
    features = Features((Number(column="x"), Category(column="c", levels=("a", "b", "c"))))
    rows = np.column_stack([[0.0, 0.1, 0.2], np.eye(3)])
    model = Lvq(clusters=np.arange(3), centers=rows, classes=tuple("pqr"))
    (image,) = prototypes(model, rows, np.arange(3), "pqr", features).axes[0].images
    middles = image.get_array()[PIXELS // 6 :: PIXELS // 3, PIXELS // 2]
    np.testing.assert_allclose(middles, 255 * (1 - TINT * (1 - colors([0, 1, 2]))), atol=1)
