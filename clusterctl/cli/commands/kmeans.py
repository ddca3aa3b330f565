"""`clusterctl kmeans`."""

from dataclasses import replace
from functools import partial

from clusterctl.cli.command import command
from clusterctl.cli.screen import screen
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Distributing, Options, Saving
from clusterctl.settings.kmeans import STARTS, KMeansOutputs, KMeansSettings


@command(*FITTING, Weighting, Saving, Aligning, Distributing, kind="kmeans")
def kmeans(settings: KMeansSettings, outputs: KMeansOutputs, options: Options) -> None:
    """Split the rows into k compact clusters, each around its mean.

    By default it searches for the best optimum, so restarts are not needed. Without -k, or with a
    range, it takes the k with the best silhouette.

    $ clusterctl kmeans customers.csv -k 5 -o segments.csv -m model.json --plot segments.png
    $ clusterctl kmeans customers.csv --log spend --labels-only
    $ clusterctl kmeans customers.csv --init centres.csv --trace steps.jsonl
    """
    from clusterctl.cli import kmeans_parts as parts
    from clusterctl.cli.job import open_job
    from clusterctl.cli.starting import is_model
    from clusterctl.core.kmeans.fit import fit_kmeans

    parts.check_picture(outputs, settings)
    from_table = settings.init not in STARTS and not is_model(settings.init)
    with open_job(options, appends=[""], auto_scale=not from_table, trace=outputs.trace) as job:
        trace = outputs.trace is not None or outputs.plot_kind == "convergence"
        start = parts.start(job, settings)
        fit = fit_kmeans(job.blocks, settings, start=start, trace=trace, progress=job.progress)
        searched = start is None and settings.init == "kmeans"
        screen.warn(*fit.warnings)
        model = job.adopt(fit.model)
        parts.write_trace(outputs.trace, job, fit)
        job.deliver(
            model,
            replace(settings, k=len(model.clusters), init="kmeans", n_init=None),
            fit={"inertia": fit.inertia, "iterations": fit.iterations, "converged": fit.converged},
            notes=[*parts.notes(job, fit), *([parts.SEARCHED] if trace and searched else [])],
            picture=partial(parts.picture, outputs, job, fit, model),
        )
