"""From a labelled table to its indices: which rows, columns and metric each of them uses."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

import numpy as np

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.metrics.evaluation import INTERNAL, Indices, external_indices, internal_indices
from clusterctl.core.metrics.external import Agreement
from clusterctl.core.metrics.silhouette import Silhouette
from clusterctl.core.model import Model
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import DataError
from clusterctl.features.choice.plan import NoFeaturesError
from clusterctl.features.dataset import read_labels
from clusterctl.features.labels import cluster_labels
from clusterctl.files.models import SavedModel
from clusterctl.files.read.tables import Table
from clusterctl.fitting.metric import metric_needs
from clusterctl.fitting.training import Training
from clusterctl.settings.evaluation import EvaluationSettings
from clusterctl.settings.jobs import Options


@dataclass(frozen=True)
class Evaluation:
    """The indices, and what they were measured on. Clusters and classes are positions in names."""

    training: Training | None  # unless the table has no features
    metric: Metric
    counts: dict[str, int]  # all rows, and those set aside for each reason
    indices: Indices
    cluster_names: tuple[str, ...]
    class_names: tuple[str, ...]
    silhouette: Silhouette | None
    agreement: Agreement | None


def evaluate_table(
    table: Table,
    settings: EvaluationSettings,
    options: Options,
    saved: SavedModel[Model] | None,
    progress: Progress,
) -> Evaluation:
    """Internal indices of the complete rows; external ones of all that have a cluster and class."""
    settings = _with_metric(settings, options, saved)
    metric = Metric.of(settings)
    columns = [table.find.one(settings.cluster_column, "for --cluster-column")]
    columns += [table.find.one(settings.truth, "for --truth")] if settings.truth else []
    clusters, *truths = read_labels(table, columns)
    noise = (cluster_labels(clusters)[0] == NOISE) & (clusters.codes >= 0)
    labels = np.where(noise, NOISE, clusters.codes)
    counts = {"rows": len(labels), "noise": noise.sum(), "unlabelled": (clusters.codes < 0).sum()}
    if counts["unlabelled"] == len(labels):
        raise DataError(f"column {columns[0]!r} of {table.label} has no clusters in it")

    training, found, indices = None, None, Indices.lacking(INTERNAL, "no column is a feature")
    needs = metric_needs(settings, options, None, row_bytes=80, cell_bytes=32, carried=(*columns,))
    with suppress(NoFeaturesError) if truths else nullcontext():
        training = Training(table, replace(options, previous=saved), needs, progress)
    if training is not None:
        rows, usable = _complete_rows(training, labels)
        counts["incomplete"] = (labels != NOISE).sum() - (usable != NOISE).sum()
        indices, found = internal_indices(rows, usable, metric, settings.seed, progress)
    indices |= Indices({"noise_share": counts["noise"] / (len(labels) - counts["unlabelled"])})

    agreement, class_names = None, truths[0].names if truths else ()
    for truth in truths:
        counts["without_truth"] = ((truth.codes < 0) & (labels != NOISE)).sum()
        external, agreement = external_indices(truth.codes, labels)
        indices |= external
    return Evaluation(
        training, metric, counts, indices, clusters.names, class_names, found, agreement
    )


def _complete_rows(training: Training, labels: Ints) -> tuple[Floats, Ints]:
    """The rows without gaps, which a mixture's features would keep, and their labels."""
    (rows, _), labels = training.gathered(), labels[training.dataset.positions]
    complete = ~np.isnan(rows).any(axis=1)
    return (rows, labels) if complete.all() else (rows[complete], labels[complete])


def _with_metric(
    settings: EvaluationSettings, options: Options, saved: SavedModel[Model] | None
) -> EvaluationSettings:
    """The settings, with the model's metric if it has one and none was typed."""
    own: Metric | None = getattr(saved.parameters, "metric", None) if saved else None
    if own is None or "metric" in options.given:
        return settings
    return replace(settings, metric=own.name, p=own.p)
