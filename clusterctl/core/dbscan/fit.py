"""The fit: core points, their components, the points on the border, and the clusters' numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints, as_weights
from clusterctl.core.dbscan.cores import as_flags, find_cores
from clusterctl.core.dbscan.eps import KDistances, choose_eps
from clusterctl.core.dbscan.linking import link_cores
from clusterctl.core.dbscan.model import Dbscan
from clusterctl.core.hierarchy.groups import number_groups
from clusterctl.core.preparation.discrete import close_steps, typical_weight
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.embedding import Window
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.nearest import nearest_among
from clusterctl.core.spatial.walk import reporter
from clusterctl.errors import DataError, FitError
from clusterctl.settings.methods.dbscan import DbscanSettings, as_seconds
from clusterctl.settings.metric import as_number

MIN_SAMPLES = 5


@dataclass(frozen=True)
class DbscanFit:
    """The model, and what it says of the n rows that it was fitted to."""

    model: Dbscan
    labels: Ints  # n; -1 is noise
    core: Bools  # n
    min_samples: int
    k_distances: Callable[[], KDistances] = field(repr=False)  # measured when first called


def fit_dbscan(
    data: ArrayLike,
    settings: DbscanSettings = DbscanSettings(),
    *,
    weights: ArrayLike | None = None,
    progress: Progress = silent,
) -> DbscanFit:
    """Cluster n × d rows. A row of weight 0 is labelled as a new row would be.

    With `within`, the last column is time: in days, if the duration has a unit.
    """
    rows = np.ascontiguousarray(Metric.of(settings).rows_of(data))
    counts = None if weights is None else as_weights(weights, len(rows))
    if counts is None or counts.all():
        return _fit(rows, counts, settings, progress)
    counted = counts > 0
    fit = _fit(rows[counted], counts[counted], settings, progress)
    labels, core = np.empty(len(rows), np.int64), np.zeros(len(rows), bool)
    labels[counted], core[counted] = fit.labels, fit.core
    labels[~counted] = fit.model.predict(rows[~counted])
    return replace(fit, labels=labels, core=core)


def _fit(
    rows: Floats, weights: Floats | None, settings: DbscanSettings, progress: Progress
) -> DbscanFit:
    progress("indexing", 0, None)
    index = Index.of(rows, _metric(settings, rows.shape[1]), weights)
    closing = settings.steps == "close" if settings.steps else settings.eps is None
    index, divisors, _ = close_steps(index, weights, closing)
    need = settings.min_samples or _default_min_samples(index, settings)
    curve = cache(lambda: KDistances.of(index, need, progress))
    if settings.eps is None:
        eps = choose_eps(index, curve(), need, progress)
    else:
        eps = as_number(settings.eps)
    roots, core = _components(index, eps, need, settings, progress)
    labels = number_groups(index, roots)
    model = Dbscan(
        clusters=np.arange(labels.max() + 1),
        metric=index.metric,
        eps=eps,
        assign_noise=settings.assign_noise,
        dimensions=rows.shape[1],
        core_rows=index.rows.compress(core, axis=0) * divisors,
        divisors=divisors,
        core_labels=labels[core],
    )
    return DbscanFit(model, labels.take(index.inverse), core.take(index.inverse), need, curve)


def _metric(settings: DbscanSettings, width: int) -> Metric:
    metric = Metric.of(settings)
    if settings.within is None:
        return metric
    if width < 2:
        raise DataError("--within needs a column of places besides that of time, which is the last")
    radius, power = metric.reduce(as_number(settings.eps or 0)), metric.form.power
    side = radius ** (1 / power) if power < math.inf else radius
    dated = isinstance(settings.within, str)
    return replace(metric, window=Window.of(as_seconds(settings.within), dated, side))


def _default_min_samples(index: Index, settings: DbscanSettings) -> int:
    """A chosen eps shrinks as rows are added, and chance clumps in the tails become clusters."""
    if settings.eps is not None:
        return MIN_SAMPLES
    return max(MIN_SAMPLES, math.isqrt(index.count) // 4) * typical_weight(index)


def _components(
    index: Index, eps: float, min_samples: int, settings: DbscanSettings, progress: Progress
) -> tuple[Ints, Bools]:
    """For each point, the first core point of its cluster (or -1), and whether it is core."""
    radius = index.metric.reduce(eps)
    bits = find_cores(index, radius, min_samples, reporter(progress, "finding core rows"))
    core = as_flags(bits, index.count)
    if settings.assign_noise and not core.any():
        raise FitError(
            "no row is a core row, so --assign-noise has no cluster to give:"
            " raise --eps, or lower --min-samples"
        )
    roots = link_cores(index, bits, radius, reporter(progress, "joining core rows"))
    within, others = math.inf if settings.assign_noise else eps, ~core
    nearest, _ = nearest_among(index, core, index, others, within, reporter(progress, "borders"))
    hosts = nearest[others]
    roots[others] = np.where(hosts < 0, NOISE, roots[hosts])
    return roots, core
