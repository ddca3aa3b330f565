"""A column of cluster labels, which are numbers or text, with -1 for noise."""

import re

import numpy as np

from clusterctl.core.arrays import NOISE, Ints
from clusterctl.features.categories import Categories

_NUMBER = re.compile(r"(-1|0|[1-9][0-9]{0,17})(?:\.0)?")  # pandas adds .0 beside gaps


def cluster_labels(column: Categories) -> tuple[Ints, tuple[str, ...]]:
    """Each row's cluster number, which is -1 for an empty cell too.

    If the labels are text, the numbers are positions in the names that are returned with them.
    """
    numbers = [int(found[1]) if (found := _NUMBER.fullmatch(n)) else None for n in column.names]
    names = column.names if None in numbers else ()
    if names:
        numbers = [NOISE if number == NOISE else at for at, number in enumerate(numbers)]
    return np.array([*numbers, NOISE])[column.codes], names
