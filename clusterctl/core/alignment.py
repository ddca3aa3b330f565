"""Giving tonight's clusters the numbers of last night's.

Two clusters match as far as they share rows, and the matching that shares most is found by optimal
assignment. A row unlike any that the old model saw counts for nothing, so a newcomer cannot take
the number of a vanished cluster merely by being nearest to it.
"""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.digest import Digest
from clusterctl.core.metrics.matching import best_matching
from clusterctl.core.model import Model, label_positions

LEAST_OVERLAP = 0.1  # of a new cluster's rows, for it to inherit a number
OUTLIER_RATE = 0.001  # of the old rows: a row that scores worse is unlike them


@dataclass(frozen=True)
class Alignment:
    """How the clusters of a new model continue those of an old one."""

    numbers: Ints  # k: the number for each of the new model's clusters
    appeared: Ints
    vanished: Ints
    moved_share: float  # of the rows, which the old model would label differently
    next_cluster: int


def new_places(model: Model, block: Block) -> Ints:
    """Each row's place among the model's k + 1 labels: noise, then each cluster."""
    return label_positions(model.clusters, model.predict(block.rows))


def old_places(model: Model, digest: Digest, block: Block) -> Ints:
    """Like `new_places`, but an outlier is k + 1 places further on."""
    if not model.score_name:
        return new_places(model, block)
    labels, scores = model.assess(block.rows)
    further = np.where(digest.outliers(model, scores, OUTLIER_RATE), len(model.clusters) + 1, 0)
    return label_positions(model.clusters, labels) + further


def overlaps(new: Model, old: Model, news: Ints, olds: Ints, weights: Floats) -> Floats:
    """The weight of the rows at each pair of places: (new k + 1) × 2 × (old k + 1)."""
    shape = (len(new.clusters) + 1, 2, len(old.clusters) + 1)
    cells = news * 2 * shape[2] + olds
    return np.bincount(cells, weights, minlength=np.prod(shape)).astype(float).reshape(shape)


def block_overlaps(new: Model, old: Model, digest: Digest, block: Block) -> Floats:
    """The `overlaps` of one block whose rows suit both models."""
    return overlaps(new, old, new_places(new, block), old_places(old, digest, block), block.weights)


def align(table: Floats, old_clusters: Ints, next_cluster: int) -> Alignment:
    """Number the new clusters from their `overlaps`. Fresh numbers start at `next_cluster`."""
    shared, sizes = table[1:, 0, 1:], table[1:].sum(axis=(1, 2))
    gains = np.where(shared >= LEAST_OVERLAP * sizes[:, None], shared, 0.0)
    new, old = best_matching(gains)
    new, old = new[gains[new, old] > 0], old[gains[new, old] > 0]

    numbers = np.full(len(sizes), -1)
    numbers[new] = old_clusters[old]
    appeared = next_cluster + np.arange(len(sizes) - len(new))
    numbers[numbers < 0] = appeared
    agreed = table[0, :, 0].sum() + table[new + 1, :, old + 1].sum()
    moved = max(1 - agreed / (table.sum() or 1.0), 0.0)
    return Alignment(
        numbers, appeared, np.delete(old_clusters, old), moved, next_cluster + len(appeared)
    )
