"""A group's most typical rows: central in the embedding if there is one, else in the columns."""

from collections.abc import Sequence

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.findings import LEAST_SEPARATION
from clusterctl.core.profile.numeric import Contrasts


def from_mean_direction(vectors: Floats) -> Floats:
    """Each of m × w vectors' mean cosine distance from all of them."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = np.nan_to_num(vectors / np.where(lengths > 0, lengths, np.nan))
    return np.asarray(1 - (directions * directions.mean(axis=0)).sum(axis=1))


def from_medians(columns: Floats, contrasts: Contrasts, group: int) -> Floats:
    """The squared distances of d × m columns from a group's medians, weighted by separation."""
    medians, sd = contrasts.within[:, group, 4], contrasts.overall[:, 2]
    offsets = (columns.T - medians) / np.where(sd > 0, sd, np.inf)
    squares = np.nan_to_num(offsets**2, nan=1.0)  # a gap counts as one deviation
    return np.asarray((squares * _weight(contrasts.separation[:, group])).sum(axis=1))


def from_lacking(has: Floats | Sequence[bool], separation: float) -> Floats:
    """The same for a category or word of the group's: a row without it is two deviations away."""
    return np.where(has, 0, 4 * _weight(np.array(separation)))


def _weight(separation: Floats) -> Floats:
    return (separation + LEAST_SEPARATION) ** 2
