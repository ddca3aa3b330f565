"""What `kmeans` reads and writes besides rows: its start, trace, notes and pictures."""

from typing import TYPE_CHECKING

import numpy as np

from clusterctl.cli.job import Job
from clusterctl.cli.outputs import drawn_rows
from clusterctl.cli.starting import starting_centres
from clusterctl.core.arrays import Floats
from clusterctl.core.kmeans.fit import KMeansFit
from clusterctl.core.kmeans.model import KMeans
from clusterctl.core.selection.kmeans import Ranking
from clusterctl.errors import UsageError
from clusterctl.files.write.atomic import atomic_file
from clusterctl.files.write.reports import json_line
from clusterctl.settings.kmeans import STARTS, KMeansOutputs, KMeansSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SEARCHED = "The iterations shown are those after the search. To see a whole run: --init kmeans++."


def start(job: Job, settings: KMeansSettings) -> Floats | None:
    """The scaled centres of --init FILE, or those of --align-to unless a new fit was asked for."""
    if settings.init not in STARTS:
        return job.scaling.apply(starting_centres(settings.init, job))
    old = None if job.options.given & {"init", "n_init"} else job.start
    if isinstance(old, KMeans) and settings.k == len(old.clusters):
        return job.scaling.apply(old.centers)
    return None


def write_trace(path: str | None, job: Job, fit: KMeansFit) -> None:
    """Write a line for the start and for each move, in the units and numbers of the model."""
    if path is None:
        return
    numbers = job.renumber(fit.model.clusters)
    order = np.argsort(numbers)
    with atomic_file(path) as stream:
        for iteration, step in enumerate(fit.steps):
            record = {"iteration": iteration, "inertia": step.inertia, "clusters": numbers[order]}
            centers = job.scaling.undo(step.centers[order])
            stream.write(json_line(record | {"sizes": step.sizes[order], "centers": centers}))


def notes(job: Job, fit: KMeansFit) -> list[str]:
    """How k was chosen, if it was."""
    if (ranking := fit.ranking) is None:
        return []
    ks = [each.k for each in ranking.candidates]
    scores = [
        f"{each.silhouette:.3f} for k = {each.k}"
        for each in ranking.candidates[:3]
        if each.silhouette is not None and not each.lopsided
    ]
    sampled = f" on a sample of {ranking.rows:,} rows" if ranking.rows < job.blocks.count else ""
    chose = f"Chose k = {ranking.best.k} from {min(ks)}..{max(ks)} by silhouette{sampled}"
    return [f"{chose}: {', '.join(scores)}." if scores else f"{chose}."]


def check_picture(outputs: KMeansOutputs, settings: KMeansSettings) -> None:
    """Refuse to draw a choice of k where there is none."""
    if outputs.plot_kind == "criterion" and (
        isinstance(settings.k, int) or settings.init not in STARTS
    ):
        raise UsageError("--plot-kind criterion needs a choice of k: give a range, as in -k 2..10")


def picture(outputs: KMeansOutputs, job: Job, fit: KMeansFit, model: KMeans) -> "Figure":
    """The picture that --plot-kind names."""
    from clusterctl.plots.iterations import convergence
    from clusterctl.plots.scatter import clusters

    title = f"k-means, k = {len(model.clusters)}"
    if outputs.plot_kind == "convergence":
        return convergence([step.inertia for step in fit.steps], label="Inertia", title=title)
    if outputs.plot_kind == "criterion" and fit.ranking:
        return ranking_picture(fit.ranking)
    blocks = job.dataset.blocks
    rows = drawn_rows(blocks).rows
    labels = model.predict(rows)
    return clusters(rows, labels, job.names, centers=model.centers, title=title, total=blocks.count)


def ranking_picture(ranking: Ranking) -> "Figure":
    """The criterion against k. For the elbow, that is the inertia, on which the bend shows."""
    from clusterctl.plots.criteria import Score, criterion_curves

    criterion = ranking.criterion
    values = {
        each.k: each.inertia if criterion == "elbow" else each.score(criterion)
        for each in ranking.candidates
        if criterion == "elbow" or each is ranking.best or not each.lopsided
    }
    scores = [Score(k, np.nan if value is None else value) for k, value in values.items()]
    return criterion_curves(
        scores,
        scores[0],
        "Inertia" if criterion == "elbow" else criterion.title(),
        higher_is_better=criterion in ("silhouette", "calinski-harabasz"),
        title=f"Choosing k for k-means by {criterion}",
    )
