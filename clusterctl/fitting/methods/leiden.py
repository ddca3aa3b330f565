"""Leiden clustering of a table."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.graph.approximate.search import RECALL
from clusterctl.core.graph.communities import LARGE
from clusterctl.core.graph.fit import Choice, LeidenFit, fit_leiden
from clusterctl.core.graph.rows import Table, as_singles
from clusterctl.core.threads import in_parallel
from clusterctl.features.needs import Needs
from clusterctl.fitting.metric import labelled_picture, metric_needs
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.leiden import LeidenSettings
from clusterctl.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class LeidenMethod(Method):
    """Communities in the neighbour graph, at a given resolution or a chosen one."""

    settings: LeidenSettings

    appends = ("", "_strength")

    def needs(self, options: Options) -> Needs:
        settings = self.settings.settled(options.given)
        row_bytes = 400 + 70 * settings.neighbors
        # Other metrics need a kd-tree at any width.
        cell_bytes = 20 if settings.metric in (None, "cosine", "euclidean") else 48
        return metric_needs(settings, options, None, row_bytes=row_bytes, cell_bytes=cell_bytes)

    def fit(self, training: Training) -> Result:
        settings = self.settings.settled(training.options.given)
        if settings.metric is None and training.features.embeddings:
            settings = replace(settings, metric="cosine")
        cosine = settings.metric == "cosine"
        rows, weights = _directions(training) if cosine else training.gathered()
        fit = fit_leiden(rows, settings, weights=weights, progress=training.progress)
        aligned = training.align(fit.model)
        labels = aligned.renumber(fit.labels)
        return Result(
            training=training,
            fit=fit,
            aligned=aligned,
            settings=fit.settings,
            columns=dict(zip(self.appends, (labels, fit.strengths), strict=True)),
            facts=_facts(fit),
            summary={"alternatives": _alternatives(fit.choice)},
            notes=_notes(fit),
            warnings=_warnings(fit),
            picture=partial(_picture, training, rows, labels, fit.settings),
        )


def _directions(training: Training) -> tuple[Table, Floats]:
    """The rows and their weights, with no copy of the whole in double precision."""
    blocks = training.blocks
    rows, weights = np.empty((blocks.count, blocks.width), np.float32), np.empty(blocks.count)

    def fill(block: Block) -> None:
        span = slice(block.start, block.start + len(block.rows))
        rows[span], weights[span] = as_singles(block.rows), block.weights

    list(in_parallel(fill, blocks.each(lambda block: block)))
    return rows, weights


def _facts(fit: LeidenFit) -> dict[str, Any]:
    return {
        "metric": fit.settings.metric,
        "neighbors": fit.settings.neighbors,
        "recall": fit.recall,
        "resolution": fit.settings.resolution,
        "stability": fit.choice.stability if fit.choice else None,
        "modularity": fit.modularity,
    }


def _alternatives(choice: Choice | None) -> dict[str, dict[str, Any]]:
    sides = {"coarser": choice.coarser, "finer": choice.finer} if choice else {}
    return {side: other._asdict() for side, other in sides.items() if other}


def _notes(fit: LeidenFit) -> list[str]:
    if fit.choice is None:
        return []
    found = counted(len(fit.model.clusters), "cluster")
    about = "about " * (fit.graph.size > LARGE)
    return [
        f"Chose --resolution {fit.settings.resolution:g}, which gives {found}.",
        *(
            f"Next best {side}: --resolution {other['resolution']:g} gives {about}{other['k']:,},"
            f" with stability {other['stability']:.2f}."
            for side, other in _alternatives(fit.choice).items()
        ),
    ]


def _warnings(fit: LeidenFit) -> list[str]:
    warnings = []
    if fit.choice and fit.choice.like_noise and len(fit.model.clusters) > 1:
        warnings.append(
            f"the clusters are not stable ({fit.choice.stability:.2f}), so the rows may have no "
            "real groups: treat them as one way to divide the table"
        )
    if fit.recall < RECALL:
        warnings.append(
            f"the search found {fit.recall:.0%} of the nearest neighbours, since many rows are "
            "almost equally near: fewer, more telling columns would help"
        )
    return warnings


def _picture(training: Training, rows: Table, labels: Ints, settings: LeidenSettings) -> "Figure":
    from clusterctl.plots.map import cluster_map

    chosen = f"k {settings.k}" if settings.k else f"resolution {settings.resolution:g}"
    title = f"Leiden: {settings.neighbors} neighbours, {chosen}"
    if rows.shape[1] > 2:
        return cluster_map(rows, labels, settings, title=title)
    return labelled_picture(training, labels, title)
