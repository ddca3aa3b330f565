"""DBSCAN on a table."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from clusterctl.core.arrays import Ints
from clusterctl.core.dbscan import DbscanFit, fit_dbscan
from clusterctl.core.spatial.embedding import DAY
from clusterctl.errors import DataError, UsageError
from clusterctl.features.encoders import Date
from clusterctl.features.needs import Needs
from clusterctl.fitting.metric import (
    distance_unit,
    labelled_picture,
    metric_needs,
    rows_to_measure,
    scale_flag,
    steps_note,
)
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.dbscan import DbscanPictures, DbscanSettings, as_seconds
from clusterctl.settings.metric import as_length

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_NOISE = "every row is noise: raise --eps or leave it out, or lower --min-samples"


@dataclass(frozen=True)
class DbscanMethod(Method):
    """DBSCAN, with a given eps or a chosen one."""

    settings: DbscanSettings
    pictures: DbscanPictures = DbscanPictures()

    appends = ("", "_core")

    def needs(self, options: Options) -> Needs:
        settings = self.settings
        if settings.within is not None and settings.time is None:
            raise UsageError("--within needs --time, to name the column of times")
        if settings.time and self.pictures.plot_kind == "k-distance":
            raise UsageError("--plot-kind k-distance is of places alone: drop --time and --within")
        return metric_needs(
            settings, options, settings.eps, row_bytes=60, cell_bytes=80, time=settings.time
        )

    def fit(self, training: Training) -> Result:
        settings, (rows, weights) = self.settings, rows_to_measure(training, self.settings)
        dated = settings.time is not None and _is_dated(training, settings)
        fit = fit_dbscan(rows, settings, weights=weights, progress=training.progress)
        aligned = training.align(fit.model)
        model, labels = aligned.model, aligned.renumber(fit.labels)
        eps = as_length(model.eps) if training.needs.geographic else model.eps
        chosen = replace(settings, eps=settings.eps or eps, min_samples=fit.min_samples)
        flags = f"--min-samples {fit.min_samples} --eps {eps}{scale_flag(training.scaling)}"
        if closed := steps_note(training, model.divisors):
            chosen, flags = replace(chosen, steps="close"), f"{flags} --steps close"
        choice = f"Chose {flags}, where clusters hold steady near the k-distance curve's knee."
        return Result(
            training=training,
            fit=fit,
            aligned=aligned,
            settings=chosen,
            columns={"": labels, "_core": fit.core},
            times=rows[:, -1] * DAY if dated else None,
            facts={
                "eps": model.eps,
                "min_samples": fit.min_samples,
                "core_rows": int(fit.core.sum()),
                "noise_rows": int((labels < 0).sum()),
            },
            notes=[*closed, choice] if settings.eps is None else closed,
            warnings=[] if len(model.clusters) else [ALL_NOISE],
            picture=partial(self._picture, training, fit, labels, chosen),
        )

    def _picture(
        self, training: Training, fit: DbscanFit, labels: Ints, chosen: DbscanSettings
    ) -> "Figure":
        from clusterctl.plots.density.k_distance import k_distance_curve

        title = f"DBSCAN: eps {chosen.eps}, min-samples {chosen.min_samples}"
        title += f", within {chosen.within}" if chosen.time else ""
        if self.pictures.plot_kind == "clusters":
            return labelled_picture(training, labels, title)
        unit = distance_unit(chosen, training.scaling)
        return k_distance_curve(fit.k_distances(), fit.model.eps, fit.min_samples, unit, title)


def _is_dated(training: Training, settings: DbscanSettings) -> bool:
    """Whether the time column holds dates. Bare numbers could be seconds, days or years."""
    dated = isinstance(training.features.encoders[-1], Date)
    if dated and not isinstance(settings.within, str) and settings.within:
        raise DataError(f"column {settings.time!r} holds times, so --within needs a unit, as in 2h")
    if not dated and isinstance(settings.within, str):
        raise DataError(
            f"column {settings.time!r} holds plain numbers: give --within as a number in their"
            f" units, such as {as_seconds(settings.within):g} if they are seconds"
        )
    return dated
