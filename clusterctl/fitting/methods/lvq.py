"""Learning vector quantization on a table."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from clusterctl.core.lvq import Lvq, fit_lvq
from clusterctl.errors import UsageError
from clusterctl.features.needs import Needs
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.lvq import LvqSettings
from clusterctl.text import Share, counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class LvqMethod(Method):
    """Prototypes for the classes in a column."""

    settings: LvqSettings

    appends = ("", "_class")

    def needs(self, options: Options) -> Needs:
        if (column := self.settings.class_column) is None:
            raise UsageError("lvq learns from known classes: name them with --class-column COLUMN")
        return Needs(carried=(column,), row_bytes=10, cell_bytes=60)

    def fit(self, training: Training) -> Result:
        (known,), (rows, weights) = training.dataset.carried.values(), training.gathered()
        start = None
        if isinstance(old := training.start, Lvq):
            start = replace(old, centers=training.scaling.apply(old.centers))
        fit = fit_lvq(
            rows,
            known.codes,
            self.settings,
            names=known.names,
            weights=weights,
            start=start,
            progress=training.progress,
        )
        aligned = training.align(fit.model)
        recalls = [f"{name} {recall:.1%}" for name, recall in fit.recalls.items()]
        notes = [f"Training accuracy by class: {listed(recalls)}."]
        if unknown := int((known.codes < 0).sum()):
            notes.append(f"Labelled, but not learnt from: {counted(unknown, 'row')} with no class.")

        def picture() -> "Figure":
            from clusterctl.plots.prototypes import prototypes

            rows, names = training.dataset.blocks.gather().rows, training.features
            title = f"{self.settings.variant.upper()}, training accuracy {fit.accuracy:.1%}"
            return prototypes(aligned.model, rows, known.codes, known.names, names, title=title)

        return Result(
            training=training,
            fit=fit,
            aligned=aligned,
            settings=self.settings,
            facts={"accuracy": Share(fit.accuracy), "epochs": fit.epochs},
            notes=notes,
            warnings=fit.warnings,
            picture=picture,
        )
