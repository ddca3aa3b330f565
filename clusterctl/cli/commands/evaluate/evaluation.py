"""From a labelled table to its indices: which rows, columns and metric each of them uses."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

import numpy as np

from clusterctl.cli.job import Job
from clusterctl.cli.measuring import is_geographic, may_scale
from clusterctl.cli.screen import screen
from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.metrics.evaluation import INTERNAL, Indices, external_indices, internal_indices
from clusterctl.core.metrics.external import Agreement
from clusterctl.core.metrics.silhouette import Silhouette
from clusterctl.core.model import Model
from clusterctl.core.spatial.distances import Metric
from clusterctl.errors import DataError
from clusterctl.features.dataset import Needs, NoFeaturesError, read_labels
from clusterctl.files.models import SavedModel
from clusterctl.files.read.tables import Table
from clusterctl.settings.evaluation import EvaluationSettings
from clusterctl.settings.jobs import Options

NOISE_NAMES = ("-1", "-1.0")


@dataclass(frozen=True)
class Evaluation:
    """The indices, and what they were measured on. Clusters and classes are positions in names."""

    job: Job | None  # unless the table has no features
    metric: Metric
    counts: dict[str, int]  # all rows, and those set aside for each reason
    indices: Indices
    cluster_names: tuple[str, ...]
    class_names: tuple[str, ...]
    silhouette: Silhouette | None
    agreement: Agreement | None


def evaluate_table(
    table: Table, settings: EvaluationSettings, options: Options, saved: SavedModel[Model] | None
) -> Evaluation:
    """Internal indices of the complete rows; external ones of all that have a cluster and class."""
    settings = _with_metric(settings, options, saved)
    metric, geographic = Metric.of(settings), is_geographic(settings, options)
    columns = [table.find.one(settings.cluster_column, "for --cluster-column")]
    columns += [table.find.one(settings.truth, "for --truth")] if settings.truth else []
    clusters, *truths = read_labels(table, columns)
    noise = np.isin(clusters.codes, [i for i, n in enumerate(clusters.names) if n in NOISE_NAMES])
    labels = np.where(noise, NOISE, clusters.codes)
    counts = {"rows": len(labels), "noise": noise.sum(), "unlabelled": (clusters.codes < 0).sum()}
    if counts["unlabelled"] == len(labels):
        raise DataError(f"column {columns[0]!r} of {table.label} has no clusters in it")

    job, found, indices = None, None, Indices.lacking(INTERNAL, "no column is a feature")
    needs = Needs(geographic=geographic, carried=tuple(columns), row_bytes=80, cell_bytes=32)
    with suppress(NoFeaturesError) if truths else nullcontext():
        job = Job(replace(options, previous=saved), table, needs, may_scale(settings, None))
    if job is not None:
        rows, usable = _complete_rows(job, labels)
        counts["incomplete"] = (labels != NOISE).sum() - (usable != NOISE).sum()
        indices, found = internal_indices(rows, usable, metric, settings.seed, screen.progress)
    indices |= Indices({"noise_share": counts["noise"] / (len(labels) - counts["unlabelled"])})

    agreement, class_names = None, truths[0].names if truths else ()
    for truth in truths:
        counts["without_truth"] = ((truth.codes < 0) & (labels != NOISE)).sum()
        external, agreement = external_indices(truth.codes, labels)
        indices |= external
    return Evaluation(job, metric, counts, indices, clusters.names, class_names, found, agreement)


def _complete_rows(job: Job, labels: Ints) -> tuple[Floats, Ints]:
    """The rows without gaps, which a mixture's features would keep, and their labels."""
    (rows, _), labels = job.gathered(), np.delete(labels, job.dataset.skipped)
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
