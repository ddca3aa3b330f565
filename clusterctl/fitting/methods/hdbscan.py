"""HDBSCAN on a table."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from clusterctl.core.arrays import Columns
from clusterctl.core.hdbscan.export import tree_table
from clusterctl.core.hdbscan.fit import MIN_SAMPLES, HdbscanFit, fit_hdbscan
from clusterctl.core.hdbscan.model import Hdbscan
from clusterctl.errors import UsageError
from clusterctl.features.needs import Needs
from clusterctl.fitting.metric import (
    distance_unit,
    labelled_picture,
    metric_needs,
    rows_to_measure,
    steps_note,
)
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Aligned, Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.hdbscan import HdbscanOutputs, HdbscanSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class HdbscanMethod(Method):
    """HDBSCAN, with a given minimum cluster size or a chosen one."""

    settings: HdbscanSettings
    outputs: HdbscanOutputs = HdbscanOutputs()

    appends = ("", "_strength", "_outlier_score")

    def needs(self, options: Options) -> Needs:
        distance = self.settings.merge_distance
        if self.settings.metric == "precomputed" and self.outputs.plot_kind == "spanning":
            raise UsageError("--plot-kind spanning needs the rows behind the distances")
        return metric_needs(self.settings, options, distance, row_bytes=160, cell_bytes=60)

    def fit(self, training: Training) -> Result:
        rows, weights = rows_to_measure(training, self.settings)
        fit = fit_hdbscan(rows, self.settings, weights=weights, progress=training.progress)
        aligned = training.align(fit.model)
        cells = aligned.renumber(fit.labels), fit.strengths, fit.outlier_scores

        def tree() -> Columns:
            edges = tree_table(fit.model, fit.places, weights)
            return edges | {"cluster": aligned.renumber(edges["cluster"])}

        return Result(
            training=training,
            fit=fit,
            aligned=aligned,
            settings=fit.settings,
            columns=dict(zip(self.appends, cells, strict=True)),
            facts={
                "min_cluster_size": fit.settings.min_cluster_size,
                "min_samples": fit.settings.min_samples,
                "fringe": fit.settings.fringe,
                "tree_length": float(fit.edges.height.sum()),
                "noise_rows": int((fit.labels < 0).sum()),
            },
            notes=[*steps_note(training, fit.model.divisors), *_choices(fit, self.settings)],
            warnings=_warnings(fit, self.settings),
            picture=partial(self._picture, training, fit, aligned),
            tree=tree,
        )

    def _picture(self, training: Training, fit: HdbscanFit, aligned: Aligned[Hdbscan]) -> "Figure":
        from clusterctl.plots.density.condensed import condensed_tree
        from clusterctl.plots.density.spanning import spanning_tree

        settings, names = fit.settings, training.features
        size = f"min-cluster-size {settings.min_cluster_size}, " * bool(settings.min_cluster_size)
        title = f"HDBSCAN: {size}min-samples {settings.min_samples}"
        if self.outputs.plot_kind == "condensed":
            unit = distance_unit(settings, training.scaling)
            return condensed_tree(aligned.model, unit=unit, title=title)
        if self.outputs.plot_kind == "spanning":
            return spanning_tree(aligned.model, fit.edges, names, title=title)
        return labelled_picture(training, aligned.renumber(fit.labels), title)


def _warnings(fit: HdbscanFit, settings: HdbscanSettings) -> list[str]:
    if not len(fit.model.clusters):
        return [
            "every row is noise, since the rows are one group at this size: "
            "add --allow-single-cluster, or lower --min-cluster-size"
        ]
    if fit.one_group and not (settings.k or settings.allow_single_cluster):
        return ["the rows are one group, with no split beyond chance: -k splits them anyway"]
    return []


def _choices(fit: HdbscanFit, settings: HdbscanSettings) -> list[str]:
    size, fringe = fit.settings.min_cluster_size, fit.settings.fringe
    if settings.min_cluster_size or size is None or settings.k == 1:
        return []
    reason = "the best-founded clusters" if settings.k else "the most clusters beyond chance"
    flags = f"--min-cluster-size {size} --fringe {fringe:g}"
    if fit.settings.min_samples != min(size, MIN_SAMPLES):
        flags += f" --min-samples {fit.settings.min_samples}"
    if fit.settings.steps == "close":
        flags += " --steps close"
    return [f"Chose {flags}, which gives {reason}."]
