import numpy as np
import pytest

from clusterctl.core.blocks import Block
from clusterctl.core.kmeans.nearest import Centres


def brute_force(rows, centres):
    """The definition: squares added in column order, and ties to the smallest coordinates."""
    order = np.lexsort(centres.T[::-1])
    squares = sum((rows[:, [f]] - centres[order, f]) ** 2 for f in range(rows.shape[1]))
    return order[squares.argmin(axis=1)], np.sort(squares, axis=1)


TABLES = {
    "plain": lambda rng, shape: rng.normal(size=shape),
    "offset": lambda rng, shape: rng.normal(size=shape) + 1e9,
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-120,
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e140,
    "tied": lambda rng, shape: rng.integers(4, size=shape) * 1.0,
    "heavy tails": lambda rng, shape: rng.standard_cauchy(size=shape) ** 9,
    "far groups": lambda rng, shape: rng.normal(
        1e7 * rng.integers(2, size=(shape[0], 1)), 1, shape
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("width", "k"), [(1, 300), (3, 2), (7, 64), (150, 1), (150, 9)])
def test_the_nearest_centre_is_exact_on_every_pass(kind, width, k):
    rng = np.random.default_rng(width)
    rows = TABLES[kind](rng, (1300, width))
    block, centres = Block(np.asfortranarray(rows), np.ones(len(rows))), rows[:k]
    for share in (0, 0.01, 0.5, 0, 1e-9, 0.1):
        moving = rng.random((k, 1)) < 0.3
        centres = centres + share * moving * (rng.permutation(rows)[:k] - centres)
        labels, squares = brute_force(rows, centres)
        found = Centres(centres).assign(block)
        assert (found.labels == labels).all()
        assert (found.squares == squares[:, 0]).all()
        assert (found.others[:, None] <= np.sqrt(squares[:, 1:2])).all()
