"""The fit: prototypes start as each class's k-means centres, then learn from one row at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import Floats, as_rows, as_weights
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.kmeans.lloyd import TooFewRowsError
from clusterctl.core.lvq.model import Lvq
from clusterctl.core.lvq.training import Examples, train
from clusterctl.core.model import numbers_by_size
from clusterctl.core.progress import Progress, silent
from clusterctl.errors import DataError, FitError
from clusterctl.settings.methods.kmeans import KMeansSettings
from clusterctl.settings.methods.lvq import LvqSettings
from clusterctl.settings.options import MAX_CLUSTERS
from clusterctl.text import quoted

MOST_EPOCHS = 100
ENOUGH_STEPS = 1_000_000


@dataclass(frozen=True)
class LvqFit:
    """A trained model, and how it does on its training rows."""

    model: Lvq
    accuracy: float
    recalls: dict[str, float]  # the accuracy within each class
    epochs: int
    warnings: list[str]


def fit_lvq(
    data: ArrayLike,
    classes: ArrayLike,
    settings: LvqSettings = LvqSettings(),
    *,
    names: Sequence[str] | None = None,
    weights: ArrayLike | None = None,
    start: Lvq | None = None,
    progress: Progress = silent,
) -> LvqFit:
    """Train on n × d rows and n classes: any values, or positions in `names` with -1 for unknown.

    A class starts from its prototypes in `start`, if that has as many as the settings ask for.
    """
    examples, names = _examples(data, classes, names, weights)
    rows, codes, counts = examples
    if len(names) * settings.prototypes > MAX_CLUSTERS:
        raise FitError(
            f"{len(names):,} classes × {settings.prototypes:,} prototypes is over the limit of "
            f"{MAX_CLUSTERS:,}: check --class-column, or lower --prototypes"
        )
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    initial: list[Floats] = []
    for name, group in zip(names, groups, strict=True):
        progress("placing prototypes", len(initial), len(names))
        initial.append(_initial_prototypes(rows[group], counts[group], name, settings, start))
    points = np.ascontiguousarray(np.concatenate(initial))
    owners = np.repeat(range(len(names)), list(map(len, initial)))
    default_epochs = min(-(-ENOUGH_STEPS // len(rows)), MOST_EPOCHS)
    epochs = default_epochs if settings.epochs is None else settings.epochs
    train(examples, points, owners, settings, epochs, progress)

    model = Lvq(
        clusters=np.arange(len(points)), centers=points, classes=tuple(names[i] for i in owners)
    )
    winners = model.predict(rows)
    right = np.bincount(codes, counts * (owners[winners] == codes))
    totals = np.bincount(codes, counts)
    recalls = dict(zip(names, (right / totals).tolist(), strict=True))
    short = [names[at] for at in np.flatnonzero(np.bincount(owners) < settings.prototypes)]
    numbers = numbers_by_size(np.bincount(winners, counts, len(points)), points)
    accuracy = float(right.sum() / totals.sum())
    return LvqFit(model.renumbered(numbers), accuracy, recalls, epochs, _warnings(short, recalls))


def _examples(
    data: ArrayLike, classes: ArrayLike, names: Sequence[str] | None, weights: ArrayLike | None
) -> tuple[Examples, list[str]]:
    """The rows that have a class and a weight, and the names of their classes."""
    rows, given = as_rows(data), np.asarray(classes)
    if given.shape != (len(rows),):
        raise DataError(f"expected one class for each of {len(rows):,} rows")
    counts = as_weights(weights, len(rows))
    known = (counts > 0) & (names is None or given >= 0)
    present, codes = np.unique(given[known], return_inverse=True)
    if len(present) < 2:
        raise FitError(f"LVQ needs 2 or more classes, not {len(present)}: check --class-column")
    called = [str(each) if names is None else names[each] for each in present]
    return Examples(np.ascontiguousarray(rows[known]), codes, counts[known]), called


def _initial_prototypes(
    rows: Floats, weights: Floats, name: str, settings: LvqSettings, start: Lvq | None
) -> Floats:
    """One class's k-means centres: fewer than asked, if it has fewer distinct rows."""
    if start is not None and start.classes.count(name) == settings.prototypes:
        return start.centers[[each == name for each in start.classes]]
    plan = KMeansSettings(k=min(settings.prototypes, len(rows)), n_init=1, seed=settings.seed)
    try:
        return fit_kmeans(rows, plan, weights=weights).model.centers
    except TooFewRowsError:
        return np.unique(rows, axis=0)


def _warnings(short: list[str], recalls: dict[str, float]) -> list[str]:
    lost = [name for name, recall in recalls.items() if not recall]
    problems = {
        "too few distinct rows for --prototypes, so one prototype for each": short,
        "no training row is classified correctly": lost,
    }
    return [
        f"class{'es' * (len(names) > 1)} {quoted(names, 10)}: {problem}"
        for problem, names in problems.items()
        if names
    ]
