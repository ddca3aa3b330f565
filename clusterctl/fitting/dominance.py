"""Noticing clusters that one column made alone, or that a few long tails made."""

from typing import TYPE_CHECKING

import numpy as np

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints
from clusterctl.core.preparation.sample import present, skewness
from clusterctl.features.encoders import Number
from clusterctl.text import quoted

if TYPE_CHECKING:
    from clusterctl.fitting.result import Result

ROWS, CELLS, FEWEST_ROWS = 2000, 2**17, 20
FEWEST_COLUMNS = 4  # among fewer, it is no surprise that one decides
DECIDES = 0.75  # of the variance between clusters
REPRODUCES = 0.97  # of the labels
LOPSIDED = 0.75  # of the rows, in one cluster
SKEWED = 2.0


def dominance_warnings(result: "Result") -> list[str]:
    """The warning that skew, or else a single column, decided the labels, if it is so."""
    training, features = result.training, result.training.features
    if training.needs.matrix or (labelled := _labelled_sample(result)) is None:
        return []
    rows, labels = labelled
    spans = features.one_hot.spans
    between = _between(rows / _units(result, rows), labels)
    shares = {name: between[span].sum() / (between.sum() or 1) for name, span in spans.items()}
    sizes = np.bincount(labels)
    if training.options.choosing.transform is None and sizes.max() > LOPSIDED * len(labels):
        skewed = [
            each.column
            for each in features.encoders
            if type(each) is Number
            and _has_tail(rows[:, spans[each.column].start], labels == sizes.argmax())
        ]
        if sum(map(shares.__getitem__, skewed)) >= DECIDES and not training.needs.gaps:
            return [
                f"the long tails of {quoted(skewed)} made the clusters, and one holds"
                f" {sizes.max() / len(labels):.0%} of the rows: try --transform auto"
            ]
    name = max(shares, key=shares.__getitem__)
    if len(shares) < FEWEST_COLUMNS or shares[name] < DECIDES or name in features.embeddings:
        return []
    if _reproduced(rows[:, spans[name]], labels) < REPRODUCES:
        return []
    return [f"column {name!r} alone gives these clusters: to see what the others show, add -x"]


def _labelled_sample(result: "Result") -> tuple[Floats, Ints] | None:
    """Rows of `one_hot` features and their clusters from 0, if they are in several."""
    dataset, model = result.training.dataset, result.model
    count = dataset.blocks.count
    size = min(count, ROWS, max(CELLS // dataset.blocks.width, 5 * FEWEST_ROWS))
    positions = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
    rows = dataset.blocks.take(positions).rows
    if isinstance(result.columns, dict):
        labels = result.columns[""][positions]
    elif model:
        labels = model.predict(rows)
    else:
        return None
    clusters, own = np.unique(labels[labels != NOISE], return_inverse=True)
    if len(clusters) < 2 or len(own) < FEWEST_ROWS:
        return None
    return dataset.features.indicated(rows[labels != NOISE]), own


def _units(result: "Result", rows: Floats) -> Floats:
    """Each feature's unit, as the method sees it. A mixture sees none."""
    if not result.training.needs.gaps:
        return result.training.scaling.spread
    return np.array([own.std() or 1.0 if len(own := present(c)) else 1.0 for c in rows.T])


def _between(rows: Floats, labels: Ints) -> Floats:
    """Each feature's sum of squares between the clusters."""
    members, known = labels == np.arange(labels.max() + 1)[:, None], ~np.isnan(rows)
    counts = members.astype(float) @ known
    sums = members @ np.nan_to_num(rows - np.fmin.reduce(rows))
    offsets = sums / counts.clip(1) - sums.sum(axis=0) / counts.sum(axis=0).clip(1)
    return np.asarray((counts * offsets**2).sum(axis=0))


def _has_tail(column: Floats, largest: Bools) -> bool:
    """Whether the skew goes on inside the largest cluster, as it does not beside a far group."""
    return min(abs(skewness(column)), 2 * abs(skewness(column[largest]))) >= SKEWED


def _reproduced(features: Floats, labels: Ints) -> float:
    """The share of the labels that the best cut of one column into ranges, or values, gives."""
    known = ~np.isnan(features[:, 0])
    values = features[known, 0] if features.shape[1] == 1 else features[known].argmax(axis=1)
    labels = labels[known]
    distinct, ranges = np.unique(values, return_inverse=True)
    if len(distinct) > len(values) / 10:
        clusters, sizes = np.unique(labels, return_counts=True)
        order = np.argsort([np.median(values[labels == each]) for each in clusters])
        ranges = np.sort(values)[sizes[order].cumsum() - 1].searchsorted(values)
    table = np.zeros((ranges.max() + 1, labels.max() + 1))
    np.add.at(table, (ranges, labels), 1)
    return float(table.max(axis=1).sum() / len(labels))
