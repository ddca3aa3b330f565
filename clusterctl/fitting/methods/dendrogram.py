"""Hierarchical clustering of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from clusterctl import machine
from clusterctl.core.hierarchy.fit import DendrogramFit, fit_dendrogram
from clusterctl.errors import UsageError
from clusterctl.features.needs import Needs
from clusterctl.fitting.metric import (
    distance_unit,
    labelled_picture,
    metric_needs,
    rows_to_measure,
    scale_flag,
)
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.dendrogram import DendrogramOutputs, DendrogramSettings
from clusterctl.settings.options import flag

if TYPE_CHECKING:
    from matplotlib.figure import Figure


SHIFTED = "the tree's leaves are numbered without the skipped rows"


@dataclass(frozen=True)
class DendrogramMethod(Method):
    """The tree of merges, and its cut if one is asked for."""

    settings: DendrogramSettings
    outputs: DendrogramOutputs = DendrogramOutputs()
    whole: bool = True  # whether the merges below a cut are wanted

    @property
    def appends(self) -> Sequence[str]:
        return ("",) if self.settings.cuts else ()

    def needs(self, options: Options) -> Needs:
        settings, leaf_names = self.settings, self.outputs.leaf_names
        of_labels = [
            flag(name) for name in ("labels_only", "keep", "name") if name in options.given
        ]
        of_labels += ["--plot-kind clusters"] if self.outputs.plot_kind == "clusters" else []
        if of_labels and not settings.cuts:
            raise UsageError(f"{of_labels[0]} needs a cut: add -k or --height")
        carried = () if leaf_names is None else (leaf_names,)
        return metric_needs(
            settings, options, settings.height, row_bytes=120, cell_bytes=60, carried=carried
        )

    def fit(self, training: Training) -> Result:
        settings, (rows, _) = self.settings, rows_to_measure(training, self.settings)
        memory = int(min(training.memory, machine.memory()))
        fit = fit_dendrogram(
            rows, settings, memory=memory, whole=self.whole, progress=training.progress
        )
        shifted = training.dataset.skipped_count and (self.outputs.tree or not settings.cuts)
        facts = {"linkage": settings.linkage, "top_height": float(fit.merges.height.max(initial=0))}
        result = Result(
            training=training,
            fit=fit,
            settings=settings,
            facts=facts,
            warnings=[*fit.warnings, *[SHIFTED] * bool(shifted)],
            picture=partial(self._picture, training, fit),
            tree=lambda: vars(fit.merges),
        )
        if fit.labels is None:
            scale = scale_flag(training.scaling)
            height = f"--height with{scale}" if scale else "--height"
            hint = f"These are the merges. For labels, add -k, or {height}."
            return replace(result, output=vars(fit.merges), notes=[hint])
        cut = {"k": int(fit.labels.max()) + 1, "cut_height": fit.height}
        return replace(result, columns={"": fit.labels}, facts=facts | cut)

    def _picture(self, training: Training, fit: DendrogramFit) -> "Figure":
        from clusterctl.plots.dendrogram import dendrogram

        title, dataset = f"{self.settings.linkage.capitalize()} linkage", training.dataset
        if self.outputs.plot_kind == "clusters" and fit.labels is not None:
            return labelled_picture(training, fit.labels, title)
        leaves = dataset.positions + 1
        if self.outputs.leaf_names is not None:
            column = dataset.carried[self.outputs.leaf_names]
            leaves = np.array([*column.names, ""], dtype=object)[column.codes]
        unit = distance_unit(self.settings, training.scaling)
        return dendrogram(fit, leaves, unit=unit, title=title)
