"""The two rules by which a row moves LVQ's prototypes. An epoch costs O(n d k).

LVQ1 (Kohonen 1990) pulls the nearest prototype towards a row of its class, and pushes it from any
other. GLVQ (Sato and Yamada 1996) pulls the nearest right one and pushes the nearest wrong one,
most for rows near the border. Its gradient is multiplied by the sum of the two squared distances,
so that the learning rate has no units.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.progress import Progress
from clusterctl.settings.methods.lvq import LvqSettings

CELLS_PER_CALL = 2**25
SHARPNESS = 4.0  # of GLVQ's sigmoid


class Examples(NamedTuple):
    """Rows of known classes."""

    rows: Floats  # n × d
    classes: Ints  # n, from 0
    weights: Floats  # n, all positive


def train(
    examples: Examples,
    points: Floats,
    owners: Ints,
    settings: LvqSettings,
    epochs: int,
    progress: Progress,
) -> None:
    """Move k × d prototypes, of k classes, in place."""
    rng, count = np.random.default_rng(settings.seed), len(examples.rows)
    batch, glvq = max(CELLS_PER_CALL // points.size, 1), settings.variant == "glvq"
    cumulative = examples.weights.cumsum() * (count / examples.weights.sum())
    for epoch in range(epochs):
        # Evenly spaced draws: each row once if weights are equal, and otherwise in proportion.
        order = rng.permutation(cumulative[:-1].searchsorted(np.arange(count) + rng.random()))
        rates = settings.learning_rate * (1 - (epoch + np.arange(count) / count) / epochs)
        for start in range(0, count, batch):
            progress("training", epoch * count + start, epochs * count)
            chosen, steps = order[start : start + batch], rates[start : start + batch]
            _learn(examples.rows[chosen], examples.classes[chosen], steps, points, owners, glvq)


@kernel(fast=True)
def _learn(
    rows: Floats, classes: Ints, rates: Floats, points: Floats, owners: Ints, glvq: bool
) -> None:
    for i in range(len(rows)):
        right, wrong, to_right, to_wrong = 0, 0, np.inf, np.inf
        for j in range(len(points)):
            square = 0.0
            for f in range(rows.shape[1]):
                square += (rows[i, f] - points[j, f]) * (rows[i, f] - points[j, f])
            if owners[j] == classes[i] and square < to_right:
                right, to_right = j, square
            elif owners[j] != classes[i] and square < to_wrong:
                wrong, to_wrong = j, square
        pull, push = (1.0, 0.0) if to_right <= to_wrong else (0.0, 1.0)
        if glvq and to_right + to_wrong > 0:
            share = to_right / (to_right + to_wrong)
            error = 1 / (1 + np.exp(SHARPNESS * (1 - 2 * share)))
            slope = 4 * error * (1 - error)
            pull, push = slope * (1 - share), slope * share
        for f in range(rows.shape[1]):
            points[right, f] += rates[i] * pull * (rows[i, f] - points[right, f])
            points[wrong, f] -= rates[i] * push * (rows[i, f] - points[wrong, f])
