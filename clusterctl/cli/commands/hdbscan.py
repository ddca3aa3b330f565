"""`clusterctl hdbscan`."""

from typing import TYPE_CHECKING

from clusterctl.cli.command import command
from clusterctl.cli.measuring import distance_unit, is_geographic, may_scale
from clusterctl.cli.screen import screen
from clusterctl.settings.features import Weighting
from clusterctl.settings.hdbscan import HdbscanOutputs, HdbscanSettings
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.writing import Writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from clusterctl.cli.job import Job
    from clusterctl.core.hdbscan.fit import HdbscanFit
    from clusterctl.core.hdbscan.model import Hdbscan

APPENDS = ("", "_strength", "_outlier_score")


@command(*FITTING, Weighting, Saving, Aligning, kind="hdbscan")
def hdbscan(settings: HdbscanSettings, outputs: HdbscanOutputs, options: Options) -> None:
    """Find clusters of any shape and density, and call the rest noise.

    It builds the tree of dense regions at every distance, and selects those that last longest.
    With no options it also chooses the minimum cluster size. Appends cluster (-1 for noise),
    cluster_strength and cluster_outlier_score. A saved model contains the training rows.

    $ clusterctl hdbscan cross.csv --plot tree.png -o labelled.csv
    $ clusterctl hdbscan moons.csv -k 2 --assign-noise -m moons.json -o labelled.csv
    $ clusterctl hdbscan quakes.csv --metric haversine --min-cluster-size 30 --merge-distance 50km
    """
    from clusterctl.cli.job import open_job
    from clusterctl.core.hdbscan.export import tree_table
    from clusterctl.core.hdbscan.fit import fit_hdbscan
    from clusterctl.features.dataset import Needs
    from clusterctl.files.write.formats import Output
    from clusterctl.files.write.rows import write_arrays

    Output.of(Writing(output=outputs.tree))  # refuses an unknown format before the work
    with open_job(
        options,
        appends=APPENDS,
        needs=Needs(geographic=is_geographic(settings, options), row_bytes=160, cell_bytes=60),
        auto_scale=may_scale(settings, settings.merge_distance),
        tree=outputs.tree,
    ) as job:
        rows, weights = job.gathered()
        fit = fit_hdbscan(rows, settings, weights=weights, progress=job.progress)
        model, labels = job.adopt(fit.model), job.renumber(fit.labels)
        screen.warn(*_warnings(fit, settings))
        if outputs.tree:
            edges = tree_table(fit.model, fit.places, weights)
            edges["cluster"] = job.renumber(edges["cluster"])
            write_arrays([edges], Writing(output=outputs.tree))
        job.deliver(
            model,
            fit.settings,
            fit={
                "min_cluster_size": fit.settings.min_cluster_size,
                "min_samples": fit.settings.min_samples,
                "fringe": fit.settings.fringe,
                "tree_length": float(fit.edges.height.sum()),
                "noise_rows": int((labels < 0).sum()),
            },
            columns=dict(zip(APPENDS, (labels, fit.strengths, fit.outlier_scores), strict=True)),
            notes=_choices(fit, settings),
            picture=lambda: _picture(outputs, job, fit, model),
        )


def _warnings(fit: "HdbscanFit", settings: HdbscanSettings) -> list[str]:
    if not len(fit.model.clusters):
        return [
            "every row is noise, since the rows are one group at this size: "
            "add --allow-single-cluster, or lower --min-cluster-size"
        ]
    if fit.one_group and not (settings.k or settings.allow_single_cluster):
        return ["the rows are one group, with no split beyond chance: -k splits them anyway"]
    return []


def _choices(fit: "HdbscanFit", settings: HdbscanSettings) -> list[str]:
    size, fringe = fit.settings.min_cluster_size, fit.settings.fringe
    if settings.min_cluster_size or size is None or settings.k == 1:
        return []
    reason = "the best-founded clusters" if settings.k else "the most clusters beyond chance"
    return [f"Chose --min-cluster-size {size} --fringe {fringe:g}, which gives {reason}."]


def _picture(outputs: HdbscanOutputs, job: "Job", fit: "HdbscanFit", model: "Hdbscan") -> "Figure":
    from clusterctl.plots.condensed import condensed_tree
    from clusterctl.plots.scatter import clusters
    from clusterctl.plots.spanning import spanning_tree

    settings, geographic = fit.settings, fit.settings.metric == "haversine"
    size = f"min-cluster-size {settings.min_cluster_size}, " if settings.min_cluster_size else ""
    title = f"HDBSCAN: {size}min-samples {settings.min_samples}"
    if outputs.plot_kind == "condensed":
        return condensed_tree(model, unit=distance_unit(settings, job), title=title)
    if outputs.plot_kind == "spanning":
        return spanning_tree(model, fit.edges, job.names, title=title)
    rows, labels = job.dataset.blocks.gather().rows, job.renumber(fit.labels)
    return clusters(rows, labels, job.names, title=title, geographic=geographic)
