"""`clusterctl lvq`."""

from typing import TYPE_CHECKING

from clusterctl.cli.command import command
from clusterctl.cli.layout import Share, counted
from clusterctl.cli.screen import screen
from clusterctl.errors import UsageError
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.lvq import LvqSettings
from clusterctl.text import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@command(*FITTING, Weighting, Saving, Aligning, kind="lvq")
def lvq(settings: LvqSettings, options: Options) -> None:
    """Learn a few prototypes for each known class, and give each row the nearest.

    It appends the prototype's number and its class. Rows whose class is empty are not learnt from,
    but are labelled like the others.

    $ clusterctl lvq penguins.csv --class-column species -m lvq.json --plot prototypes.png
    $ clusterctl predict lvq.json new_penguins.csv
    """
    if (column := settings.class_column) is None:
        raise UsageError("lvq learns from known classes: name them with --class-column COLUMN")

    from dataclasses import replace

    from clusterctl.cli.job import open_job
    from clusterctl.core.lvq import Lvq, fit_lvq
    from clusterctl.features.dataset import Needs

    with open_job(
        options, appends=["", "_class"], needs=Needs(carried=(column,), row_bytes=10, cell_bytes=60)
    ) as job:
        known, (rows, weights), start = job.dataset.carried[column], job.gathered(), None
        if isinstance(old := job.start, Lvq):
            start = replace(old, centers=job.scaling.apply(old.centers))
        fit = fit_lvq(
            rows,
            known.codes,
            settings,
            names=known.names,
            weights=weights,
            start=start,
            progress=job.progress,
        )
        screen.warn(*fit.warnings)
        model = job.adopt(fit.model)
        recalls = [f"{name} {recall:.1%}" for name, recall in fit.recalls.items()]
        notes = [f"Training accuracy by class: {listed(recalls)}."]
        if unknown := int((known.codes < 0).sum()):
            notes.append(f"Labelled, but not learnt from: {counted(unknown, 'row')} with no class.")

        def picture() -> "Figure":
            from clusterctl.plots.prototypes import prototypes

            rows = job.dataset.blocks.gather().rows
            title = f"{settings.variant.upper()}, training accuracy {fit.accuracy:.1%}"
            return prototypes(model, rows, known.codes, known.names, job.names, title=title)

        facts = {"accuracy": Share(fit.accuracy), "epochs": fit.epochs}
        job.deliver(model, settings, fit=facts, notes=notes, picture=picture)
