"""`clusterctl dendrogram`."""

from functools import partial
from typing import TYPE_CHECKING

from clusterctl.cli.command import command
from clusterctl.cli.measuring import distance_unit, is_geographic, may_scale
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.settings.dendrogram import DendrogramOutputs, DendrogramSettings
from clusterctl.settings.jobs import FITTING, Options
from clusterctl.settings.options import flag
from clusterctl.settings.writing import Writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from clusterctl.cli.job import Job
    from clusterctl.cli.outputs import Picture
    from clusterctl.core.hierarchy.fit import DendrogramFit


@command(*FITTING)
def dendrogram(settings: DendrogramSettings, outputs: DendrogramOutputs, options: Options) -> None:
    """Build the tree of nested clusters, and cut it.

    With -k or --height it appends cluster. With neither it writes the merges: left, right, height
    and size, numbered as SciPy numbers them. Ward, single, genie and divisive take memory in
    proportion to the rows. The other linkages hold the distance between every two.

    $ clusterctl dendrogram penguins.csv -k 3 --plot tree.png -o labelled.csv
    $ clusterctl dendrogram moons.csv --linkage genie -k 2
    $ clusterctl dendrogram countries.csv --linkage average --leaf-names country --plot tree.pdf
    """
    from clusterctl.cli.job import open_job
    from clusterctl.core.hierarchy.fit import fit_dendrogram
    from clusterctl.features.dataset import Needs
    from clusterctl.files.write.rows import write_arrays

    _check(settings, outputs, options)
    names = () if outputs.leaf_names is None else (outputs.leaf_names,)
    with open_job(
        options,
        appends=[""] if settings.cuts else None,
        needs=Needs(
            geographic=is_geographic(settings, options), carried=names, row_bytes=120, cell_bytes=60
        ),
        auto_scale=may_scale(settings, settings.height),
        tree=outputs.tree,
    ) as job:
        if not settings.cuts and job.table.is_at(output := options.labelling.output or "-"):
            raise UsageError(f"-o {output} would overwrite the input: choose another name")
        rows, _ = job.gathered()
        whole = bool(outputs.tree or options.plotting.plot)
        fit = fit_dendrogram(
            rows, settings, memory=job.memory_limit, whole=whole, progress=job.progress
        )
        if len(job.dataset.skipped) and (outputs.tree or not settings.cuts):
            screen.warn("the tree's leaves are numbered without the skipped rows")
        if outputs.tree:
            write_arrays([vars(fit.merges)], Writing(output=outputs.tree))
        _deliver(job, settings, fit, partial(_picture, job, settings, outputs, fit))


def _check(settings: DendrogramSettings, outputs: DendrogramOutputs, options: Options) -> None:
    """Refuse, before the work, what cannot be written."""
    from clusterctl.files.write.formats import Output

    Output.of(Writing(output=outputs.tree))
    Output.of(options.labelling)
    about_labels = [flag(name) for name in ("labels_only", "keep", "name") if name in options.given]
    about_labels += ["--plot-kind clusters"] if outputs.plot_kind == "clusters" else []
    if about_labels and not settings.cuts:
        raise UsageError(f"{about_labels[0]} needs a cut: add -k or --height")


def _deliver(
    job: "Job", settings: DendrogramSettings, fit: "DendrogramFit", picture: "Picture"
) -> None:
    import numpy as np

    from clusterctl.cli.outputs import PREVIEW_HINT, previewing, write_picture
    from clusterctl.cli.summary import about_fit
    from clusterctl.files.write.rows import write_arrays

    top = float(fit.merges.height.max(initial=0))
    facts: dict[str, object] = {"linkage": settings.linkage, "top_height": top}
    if fit.labels is not None:
        clusters = np.arange(fit.labels.max() + 1)
        facts |= {"k": len(clusters), "cut_height": fit.height}
        job.write(clusters, {"": fit.labels}, facts, [], picture)
        return
    write_picture(job.options.plotting.plot, picture)
    preview = previewing(job.options.labelling.output)
    screen.clear_progress()
    write_arrays([vars(fit.merges)], job.options.labelling, preview=preview)
    scale = "" if job.scaling.method == "none" else f" with --scale {job.scaling.method}"
    notes = [about_fit(facts), f"These are the merges. For labels, add -k, or --height{scale}."]
    job.summarise(notes + [PREVIEW_HINT] * preview, facts)


def _picture(
    job: "Job", settings: DendrogramSettings, outputs: DendrogramOutputs, fit: "DendrogramFit"
) -> "Figure":
    import numpy as np

    from clusterctl.plots.dendrogram import dendrogram
    from clusterctl.plots.scatter import clusters

    title, dataset = f"{settings.linkage.capitalize()} linkage", job.dataset
    if outputs.plot_kind == "clusters" and fit.labels is not None:
        rows, geographic = dataset.blocks.gather().rows, settings.metric == "haversine"
        return clusters(rows, fit.labels, job.names, title=title, geographic=geographic)
    if outputs.leaf_names is None:
        names = np.delete(np.arange(1, dataset.rows + 1), dataset.skipped)
    else:
        column = dataset.carried[outputs.leaf_names]
        names = np.array([*column.names, ""], dtype=object)[column.codes]
    return dendrogram(fit, names, unit=distance_unit(settings, job), title=title)
