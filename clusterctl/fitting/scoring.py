"""New rows under a saved model: each one's score, whether it is an outlier, and why."""

from functools import partial

import numpy as np

from clusterctl.core import anomalies
from clusterctl.core.arrays import Columns, Floats, Ints
from clusterctl.core.digest import Digest, digest_of
from clusterctl.core.model import Model
from clusterctl.features.dataset import Dataset
from clusterctl.features.encoders import Category, Embedding, Encoder, Number, Words
from clusterctl.files.models.saved import SavedModel, score_correction, score_rows

LOWEST_LOGGED = -1 + 1e-9
MOST_LEVELS_TRIED = 10  # the commonest of a category


def training_digest(model: Model, dataset: Dataset, labels: Ints | None) -> Digest:
    """What the model is to remember of its training rows."""
    features = dataset.features
    numbers = {
        features.spans[e.column].start: e
        for e in features.encoders
        if isinstance(e, Number) and not e.shape
    }

    def fenced(at: int, values: Floats) -> Floats:
        """Found in the file's units, since a logarithm or a power draws a wrong value inwards."""
        if (number := numbers.get(at)) is None:
            return np.array(anomalies.fences(values))
        ends = np.array(anomalies.fences(number.decode(values[:, None])[:, 0]))
        return number.encode(ends.clip(LOWEST_LOGGED) if number.log else ends)[:, 0]

    gaps = dataset.missing_share
    score = partial(score_rows, model, features)
    return digest_of(model, dataset.blocks, gaps, labels, features.indicated, fenced, score)


def assessed(saved: SavedModel[Model], rows: Floats, rate: float) -> Columns:
    """Each row's cluster and score, and whether it scores badly or has an impossible value."""
    model = saved.parameters
    labels, values = model.assess(rows)
    values = values + score_correction(model, saved.features, rows)
    low, high = _fences(saved, rate)
    impossible = ((rows < low) | (rows > high)).any(axis=1)
    outliers = saved.digest.outliers(model, values, rate) | impossible
    return {"": labels, str(model.score_name): values, "_outlier": outliers}


def scores(saved: SavedModel[Model], rows: Floats, rate: float, explain: bool = False) -> Columns:
    """The columns of `score`. Only outliers have a reason."""
    columns = {suffix: cells for suffix, cells in assessed(saved, rows, rate).items() if suffix}
    if explain:
        columns["_reason"] = np.full(len(rows), None, object)
        if len(odd := rows[columns["_outlier"]]):
            excesses = anomalies.excess(odd, *_fences(saved, rate))
            suspects = [_suspect(saved, encoder) for encoder in saved.features.encoders]
            model = saved.parameters
            sign = 1 if model.low_scores_are_outliers else -1
            found = anomalies.reasons(
                lambda each: sign * score_rows(model, saved.features, each), odd, excesses, suspects
            )
            columns["_reason"][columns["_outlier"]] = found
    return columns


def _fences(saved: SavedModel[Model], rate: float) -> tuple[Floats, Floats]:
    """Each feature's lowest and highest possible value. Only numbers and dates have any."""
    features, known = saved.features, saved.digest.fences
    low, high = np.full(features.width, -np.inf), np.full(features.width, np.inf)
    for each in features.encoders if rate and len(known) else ():
        at = features.spans[each.column].start
        if not isinstance(each, Words | Embedding) and known[at, 0] < known[at, 1]:
            low[at], high[at] = known[at]
    return low, high


def _suspect(saved: SavedModel[Model], encoder: Encoder) -> anomalies.Suspect:
    span, digest = saved.features.spans[encoder.column], saved.digest
    if isinstance(encoder, Category):
        ordinary = encoder.encode(
            np.arange(min(encoder.count, MOST_LEVELS_TRIED), dtype=np.float64)
        )
    else:
        ordinary = digest.mean[span] + anomalies.TRIED[:, None] * digest.spread[span]
    return anomalies.Suspect(encoder.column, span, ordinary)
