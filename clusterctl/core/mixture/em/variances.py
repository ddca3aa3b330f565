"""Volume and shape: the most likely variances along given axes (Celeux and Govaert 1995).

Every function takes k sizes, and the k × d spreads of the rows along the axes, which it replaces
by variances that obey the constraint and are at or above the k × d floors.
"""

import math

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.jit import kernel

IDENTITY, EQUAL, VARYING = 0, 1, 2
SETTLED = 1e-8
ROUNDS = 100


@kernel(inner=True)
def constrain(volume: int, form: int, sizes: Floats, spreads: Floats, floors: Floats) -> None:
    """Apply the first two letters of a shape's name."""
    k, d = spreads.shape
    for j in range(k if form == IDENTITY else 0):
        mean = highest = 0.0
        for i in range(d):
            mean, highest = mean + spreads[j, i] / d, max(highest, floors[j, i])
        for i in range(d):
            spreads[j, i], floors[j, i] = mean, highest
    if volume == VARYING and form != EQUAL:
        for j in range(k):
            for i in range(d):
                spreads[j, i] = max(spreads[j, i], floors[j, i])
    elif form == VARYING:
        _share_volume(sizes, spreads, floors)
    else:
        _share_shape(sizes, spreads, floors, ROUNDS if volume == VARYING else 0)


@kernel(inner=True)
def _share_shape(sizes: Floats, spreads: Floats, floors: Floats, rounds: int) -> None:
    """Variances are volume[j] · profile[i], found in turns. With no rounds, volumes are equal."""
    k, d = spreads.shape
    volumes, profile = np.zeros(k), np.zeros(d)
    for j in range(k):
        volumes[j] = 1.0
    change = 1.0
    for done in range(rounds + 1):
        for i in range(d):
            pooled = total = least = 0.0
            for j in range(k):
                pooled += sizes[j] * spreads[j, i] / volumes[j]
                total += sizes[j]
                least = max(least, floors[j, i] / volumes[j])
            profile[i] = max(pooled / total, least)
        if done == rounds or change < SETTLED:
            break
        change, lowest, highest = 0.0, math.inf, 0.0
        for j in range(k):
            volume = least = 0.0
            for i in range(d):
                volume += spreads[j, i] / profile[i]
                least += floors[j, i] / profile[i]
            volume = max(volume, least) / d
            lowest, highest = min(lowest, volume / volumes[j]), max(highest, volume / volumes[j])
            volumes[j] = volume
        change = (highest / lowest - 1) ** 2  # only their ratios matter, and to second order
    for j in range(k):
        for i in range(d):
            spreads[j, i] = volumes[j] * profile[i]


@kernel(inner=True)
def _share_volume(sizes: Floats, spreads: Floats, floors: Floats) -> None:
    """Each component's spreads are divided by its excess volume, until the floors agree."""
    k, d = spreads.shape
    excess, volumes = np.zeros(k), np.zeros(k)
    for j in range(k):
        excess[j] = 1.0
    for done in range(ROUNDS + 1):
        pooled = total = change = 0.0
        for j in range(k):
            logs = 0.0
            for i in range(d):
                logs += math.log(max(spreads[j, i], floors[j, i] * excess[j]))
            volume = math.exp(logs / d)
            change = max(change, abs(volume - volumes[j]) / max(volume, volumes[j]))
            volumes[j], pooled, total = volume, pooled + sizes[j] * volume, total + sizes[j]
        if done == ROUNDS or change**2 < SETTLED:
            break
        for j in range(k):
            excess[j] = max(volumes[j] * total / pooled, 1e-30)
    lift = 1.0
    for j in range(k):
        stretch = pooled / total / volumes[j]
        for i in range(d):
            spreads[j, i] = max(spreads[j, i], floors[j, i] * excess[j]) * stretch
            lift = max(lift, floors[j, i] / spreads[j, i])
    for j in range(k):
        for i in range(d):
            spreads[j, i] *= lift
