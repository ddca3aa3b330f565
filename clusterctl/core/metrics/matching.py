"""The one-to-one matching with the greatest total gain.

Rows join one at a time, each along a shortest augmenting path (Jonker and Volgenant 1987). That is
O(r² c) at worst, and near O(r c) when most rows have a favourite of their own. SciPy has the same,
but takes longer to import than a small table takes to evaluate.
"""

import numpy as np

from clusterctl.core.arrays import Floats, Ints

FREE = -1


def best_matching(gains: Floats | Ints) -> tuple[Ints, Ints]:
    """Ascending rows and their columns: min(r, c) pairs of a finite r × c table."""
    if gains.shape[0] > gains.shape[1]:
        columns, rows = best_matching(gains.T)
        return np.sort(rows), columns[np.argsort(rows)]
    costs = -np.ascontiguousarray(gains, dtype=np.float64)
    prices, holders = np.zeros(costs.shape[1]), np.full(costs.shape[1], FREE)
    for row in range(len(costs)):
        _admit(row, costs, prices, holders)
    taken = np.flatnonzero(holders != FREE)
    return np.arange(len(costs)), taken[np.argsort(holders[taken])]


def _admit(row: int, costs: Floats, prices: Floats, holders: Ints) -> None:
    """Match one more row. Prices keep every matched row at its cheapest column."""
    lengths, before = costs[row] + prices, np.full(len(prices), FREE)
    reached = np.zeros(len(prices), bool)
    while True:
        open_lengths = np.where(reached, np.inf, lengths)
        nearest = np.flatnonzero(open_lengths == open_lengths.min())
        column = nearest[holders[nearest].argmin()]  # a free one, if there is any
        if holders[column] == FREE:
            break
        reached[column] = True
        onward = costs[holders[column]] + prices
        onward += lengths[column] - onward[column]
        shorter = (onward < lengths) & ~reached
        lengths[shorter], before[shorter] = onward[shorter], column
    prices[reached] += lengths[column] - lengths[reached]
    while before[column] != FREE:
        holders[column], column = holders[before[column]], before[column]
    holders[column] = row
