"""k-means on a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.core.kmeans.fit import KMeansFit, fit_kmeans
from clusterctl.core.kmeans.model import KMeans
from clusterctl.core.selection.kmeans import Ranking
from clusterctl.errors import UsageError
from clusterctl.features.needs import Needs
from clusterctl.fitting.continuing import CLEARLY_BETTER, STARTED_AFRESH
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.starts import continued_model, is_model, starting_centres, starting_features
from clusterctl.fitting.training import Aligned, Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.kmeans import STARTS, KMeansOutputs, KMeansSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SEARCHED = "The iterations shown are those after the search. To see a whole run: --init kmeans++."


@dataclass(frozen=True)
class KMeansMethod(Method):
    """k-means, from a search, a given start or the model that it continues."""

    settings: KMeansSettings
    outputs: KMeansOutputs = KMeansOutputs()

    def needs(self, options: Options) -> Needs:
        init, chooses = self.settings.init, not isinstance(self.settings.k, int)
        if self.outputs.plot_kind == "criterion" and not (chooses and init in STARTS):
            raise UsageError(
                "--plot-kind criterion needs a choice of k: give a range, as in -k 2..10"
            )
        return Needs(auto_scale=init in STARTS or is_model(init), start=starting_features(init))

    def fit(self, training: Training) -> Result:
        settings, scaling = self.settings, training.scaling
        traced = self.outputs.trace is not None or self.outputs.plot_kind == "convergence"
        run = partial(
            fit_kmeans, training.blocks, settings, trace=traced, progress=training.progress
        )
        searched, warnings = settings.init == "kmeans", []
        if settings.init in STARTS:
            fit = run()
        else:
            fit = run(start=scaling.apply(starting_centres(settings.init, training.features)))
        if isinstance(old := continued_model(training, settings.k), KMeans):
            continued = run(start=scaling.apply(old.centers))
            if fit.inertia < (1 - CLEARLY_BETTER) * continued.inertia:
                warnings = [STARTED_AFRESH]
            else:
                fit, searched = continued, False
        if fit.ranking:
            from clusterctl.fitting.verdict import continuum_warning

            warnings += continuum_warning(training, len(fit.model.clusters))
        aligned = training.align(fit.model)
        return Result(
            training=training,
            fit=fit,
            aligned=aligned,
            settings=replace(settings, k=len(fit.model.clusters), init="kmeans", n_init=None),
            facts={name: getattr(fit, name) for name in ("inertia", "iterations", "converged")},
            notes=[*_choice_of_k(training, fit.ranking), *[SEARCHED] * (traced and searched)],
            warnings=[*fit.warnings, *warnings],
            picture=partial(self._picture, training, fit, aligned.model),
            trace=partial(_trace, fit, aligned),
        )

    def _picture(self, training: Training, fit: KMeansFit, model: KMeans) -> "Figure":
        from clusterctl.plots.iterations import convergence
        from clusterctl.plots.scatter import clusters

        title = f"k-means, k = {len(model.clusters)}"
        if self.outputs.plot_kind == "convergence":
            return convergence([step.inertia for step in fit.steps], label="Inertia", title=title)
        if self.outputs.plot_kind == "criterion" and fit.ranking:
            return ranking_picture(fit.ranking)
        rows, names, total = training.drawn().rows, training.features, training.blocks.count
        labels = model.predict(rows)
        return clusters(rows, labels, names, centers=model.centers, title=title, total=total)


def _trace(fit: KMeansFit, aligned: Aligned[KMeans]) -> Iterator[dict[str, Any]]:
    """The start and each move, in the units and numbers of the model."""
    numbers = aligned.renumber(fit.model.clusters)
    order = np.argsort(numbers)
    for iteration, step in enumerate(fit.steps):
        yield {
            "iteration": iteration,
            "inertia": step.inertia,
            "clusters": numbers[order],
            "sizes": step.sizes[order],
            "centers": aligned.model.scaling.undo(step.centers[order]),
        }


def _choice_of_k(training: Training, ranking: Ranking | None) -> list[str]:
    if ranking is None:
        return []
    ks = [each.k for each in ranking.candidates]
    scores = [
        f"{each.silhouette:.3f} for k = {each.k}"
        for each in ranking.candidates[:3]
        if each.silhouette is not None and not each.lopsided
    ]
    sample = f" on a sample of {ranking.rows:,} rows" * (ranking.rows < training.blocks.count)
    chose = f"Chose k = {ranking.best.k} from {min(ks)}..{max(ks)} by silhouette{sample}"
    return [f"{chose}: {', '.join(scores)}." if scores else f"{chose}."]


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
