"""`clusterctl dbscan`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from clusterctl.cli.command import command
from clusterctl.cli.measuring import distance_unit, is_geographic, may_scale
from clusterctl.cli.screen import screen
from clusterctl.settings.dbscan import DbscanPictures, DbscanSettings
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.metric import as_length

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from clusterctl.cli.job import Job
    from clusterctl.core.arrays import Ints
    from clusterctl.core.dbscan import DbscanFit


@command(*FITTING, Weighting, Saving, Aligning, kind="dbscan")
def dbscan(settings: DbscanSettings, pictures: DbscanPictures, options: Options) -> None:
    """Find clusters of any shape that are denser than a threshold.

    A row with --min-samples rows within --eps is a core row, and core rows within --eps of each
    other share a cluster. Other rows join the nearest core row within --eps, or are noise, -1.
    Appends cluster and cluster_core. A saved model contains the core rows.

    $ clusterctl dbscan moons.csv --plot moons.png -o labelled.csv
    $ clusterctl dbscan moons.csv --plot curve.png --plot-kind k-distance -o labelled.csv
    $ clusterctl dbscan stops.csv --metric haversine --eps 150m --min-samples 10 -m stops.json
    """
    from clusterctl.cli.job import open_job
    from clusterctl.core.dbscan import fit_dbscan
    from clusterctl.features.dataset import Needs

    geographic, auto_scale = is_geographic(settings, options), may_scale(settings, settings.eps)
    needs = Needs(geographic=geographic, row_bytes=60, cell_bytes=80)
    with open_job(options, appends=["", "_core"], needs=needs, auto_scale=auto_scale) as job:
        rows, weights = job.gathered()
        fit = fit_dbscan(rows, settings, weights=weights, progress=job.progress)
        model, labels = job.adopt(fit.model), job.renumber(fit.labels)
        eps = as_length(model.eps) if geographic else model.eps
        if not len(model.clusters):
            screen.warn("every row is noise: raise --eps or leave it out, or lower --min-samples")
        chosen = replace(settings, eps=settings.eps or eps, min_samples=fit.min_samples)
        job.deliver(
            model,
            chosen,
            fit={
                "eps": model.eps,
                "min_samples": fit.min_samples,
                "core_rows": int(fit.core.sum()),
                "noise_rows": int((labels < 0).sum()),
            },
            columns={"": labels, "_core": fit.core},
            notes=[_choice_in_words(chosen, job)] if settings.eps is None else [],
            picture=lambda: _picture(pictures, job, fit, labels, chosen),
        )


def _choice_in_words(chosen: DbscanSettings, job: "Job") -> str:
    scale = "" if job.scaling.method == "none" else f" --scale {job.scaling.method}"
    flags = f"--min-samples {chosen.min_samples} --eps {chosen.eps}{scale}"
    return f"Chose {flags}, where clusters hold steady near the k-distance curve's knee."


def _picture(
    pictures: DbscanPictures, job: "Job", fit: "DbscanFit", labels: "Ints", settings: DbscanSettings
) -> "Figure":
    from clusterctl.plots.neighbours import k_distance_curve
    from clusterctl.plots.scatter import clusters

    geographic = settings.metric == "haversine"
    title = f"DBSCAN: eps {settings.eps}, min-samples {settings.min_samples}"
    if pictures.plot_kind == "clusters":
        rows = job.dataset.blocks.gather().rows
        return clusters(rows, labels, job.names, title=title, geographic=geographic)
    unit = distance_unit(settings, job)
    return k_distance_curve(fit.k_distances(), fit.model.eps, fit.min_samples, unit, title)
