"""A Gaussian mixture on a table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.mixture.fit import fit_gmm
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.result import MixtureFit, Scores, Step
from clusterctl.errors import DataError
from clusterctl.features.needs import Needs
from clusterctl.fitting.continuing import CLEARLY_BETTER, STARTED_AFRESH
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.starts import (
    continued_model,
    is_model,
    starting_centres,
    starting_features,
    starting_model,
)
from clusterctl.fitting.training import Aligned, Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.mixture import STARTS, MixtureOutputs, MixtureSettings
from clusterctl.text import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWN_ROWS = 40_000


@dataclass(frozen=True)
class MixtureMethod(Method):
    """A mixture, from a search, a given start or the model that it continues."""

    settings: MixtureSettings
    outputs: MixtureOutputs = MixtureOutputs()

    @property
    def appends(self) -> Sequence[str]:
        return ("", "_p0") if self.outputs.proba else ("",)

    def needs(self, options: Options) -> Needs:
        truth, start = self.outputs.truth, self.settings.init
        centres = start not in (None, *STARTS) and not is_model(str(start))  # which are numbers
        latent = not centres or bool(options.choosing.categorical)
        k = self.settings.k
        return Needs(
            gaps=True,
            latent=latent,
            carried=(truth,) if truth else (),
            auto_scale=False,
            auto_transform=start is None,
            k=k if isinstance(k, int) and not self.settings.bayesian else None,
            start=starting_features(start),
        )

    def fit(self, training: Training) -> Result:
        settings, outputs = self.settings, self.outputs
        plain = settings.covariance is None and settings.init is None and not settings.chooses
        if plain and training.options.choosing.categorical and training.features.levels:
            settings = replace(settings, covariance="diag")  # as latent classes assume of the rest
        traced = outputs.trace is not None or outputs.plot_kind in ("steps", "convergence")
        run = partial(
            fit_gmm,
            training.blocks,
            settings,
            levels=training.features.levels,
            trace=traced,
            memory=training.memory,
            progress=training.progress,
        )
        start, warnings = self._start(training), []
        fit = run(start=start)
        old = None if settings.chooses else continued_model(training, settings.k)
        if isinstance(old, Mixture):
            continued = run(start=old.unscaled(training.scaling.inverse()))
            if _is_clearly_better(fit, continued):
                warnings = [STARTED_AFRESH]
            else:
                fit = continued
        aligned = training.align(fit.model)
        history = _History(training, fit, aligned, outputs)
        k, shape = fit.scores.k, fit.scores.covariance
        chosen = replace(settings, covariance=shape, init=None, n_init=None)
        also = f" and {shape}" if fit.model.means.size else ""
        choice = f"Chose k = {k}{also} by BIC, as select-k would."
        accuracy = {"accuracy": history.accuracy(aligned.model)} if outputs.truth else {}
        return Result(
            training=training,
            fit=fit,
            aligned=aligned,
            settings=chosen if settings.bayesian else replace(chosen, k=k),
            columns=aligned.model.label_with_proba if outputs.proba else None,
            facts=facts_of(training, fit) | accuracy,
            notes=[choice] if start is None and settings.chooses else [],
            warnings=[*warnings_of(training, fit, aligned, settings.max_iter, "BIC"), *warnings],
            picture=history.picture,
            trace=history.records,
        )

    def _start(self, training: Training) -> Mixture | Floats | None:
        """The scaled start of --init FILE."""
        if (path := self.settings.init) is None or path in STARTS:
            return None
        if is_model(path) and isinstance(old := starting_model(path, training.features), Mixture):
            return old.unscaled(training.scaling.inverse())
        return training.scaling.apply(starting_centres(path, training.features))


def _is_clearly_better(fit: MixtureFit, other: MixtureFit) -> bool:
    """Whether it gains as much likelihood as clearly narrower clusters would, in every column."""
    gain = fit.scores.log_likelihood - other.scores.log_likelihood
    clear = -math.log1p(-CLEARLY_BETTER) / 2 * float(fit.present.sum())
    return gain > clear and len(fit.collapsed) <= len(other.collapsed)


def scores_record(scores: Scores) -> dict[str, Any]:
    """Scores by their names in reports and model files."""
    names = "k", "covariance", "log_likelihood", "parameters", "bic", "aic", "icl"
    return {name: getattr(scores, name) for name in (*names, "iterations", "converged")}


def in_file_units(scores: Scores, training: Training, present: Floats) -> Scores:
    """The scores of the file's own values, with the Jacobians of scaling and transformations."""
    scores = scores.unscaled(training.scaling, present)
    return replace(scores, log_likelihood=scores.log_likelihood + training.log_jacobian)


def facts_of(training: Training, fit: MixtureFit) -> dict[str, Any]:
    """The `fit` of the model file and the summary, in the units of the file."""
    scores = in_file_units(fit.scores, training, fit.present)
    record = scores_record(scores)
    if training.options.weighting.weights:
        record["weight"] = scores.weight
    if fit.bound is not None:
        record["evidence_bound"] = fit.bound + scores.log_likelihood - fit.scores.log_likelihood
    return record


def warnings_of(
    training: Training, fit: MixtureFit, aligned: Aligned[Mixture], max_iter: int, criterion: str
) -> Iterator[str]:
    """What makes the fit less trustworthy than it looks."""
    if not fit.scores.converged and fit.scores.iterations >= max_iter:
        yield f"the fit had not converged after {counted(max_iter, 'iteration')}: raise --max-iter"
    if len(fit.redundant):
        names = listed([training.features.captions[i] for i in fit.redundant])
        yield (
            f"redundant, being a linear function of other columns: {names}."
            " That inflates the likelihood: leave it out with -x"
        )
    if len(fit.collapsed):
        numbers = listed(sorted(aligned.renumber(fit.collapsed)))
        yield (
            f"cluster {numbers} collapsed onto a few rows or a repeated value, which inflates the"
            " likelihood: try a smaller -k, a simpler --covariance, or a floor such as --reg 0.001"
        )
    if fit.flattens_at is not None:
        yield (
            f"there is no clear k: {criterion} was still improving at the end of the range."
            f" The curve flattens at about k = {fit.flattens_at}"
        )


@dataclass(frozen=True)
class _History:
    """A fit's iterations, in the units and cluster numbers of the saved model."""

    training: Training
    fit: MixtureFit
    aligned: Aligned[Mixture]
    outputs: MixtureOutputs

    @cached_property
    def steps(self) -> list[Step]:
        """The start and every iteration."""
        scaling, fit = self.training.scaling, self.fit
        scores = in_file_units(fit.scores, self.training, fit.present)
        shift = scores.log_likelihood - fit.scores.log_likelihood
        numbers = self.aligned.renumber(fit.model.clusters)
        return [
            Step(
                model=step.model.unscaled(scaling).renumbered(numbers),
                log_likelihood=step.log_likelihood + shift,
            )
            for step in fit.steps
        ]

    @cached_property
    def accuracies(self) -> list[float] | None:
        """The accuracy of every step, if there is a --truth."""
        return [self.accuracy(step.model) for step in self.steps] if self.outputs.truth else None

    def accuracy(self, model: Mixture) -> float:
        """The share of the rows with a --truth that the best matching of clusters gets right."""
        from clusterctl.core.metrics.external import compare

        dataset = self.training.dataset
        truth = dataset.carried[str(self.outputs.truth)].codes
        if not (known := truth >= 0).any():
            raise DataError(f"--truth {self.outputs.truth}: the column is empty")
        labels = np.concatenate(list(dataset.blocks.each(lambda block: model.predict(block.rows))))
        return compare(truth[known], labels[known]).accuracy

    def records(self) -> Iterator[dict[str, Any]]:
        """A line of --trace for each step."""
        for iteration, step in enumerate(self.steps):
            record = {"iteration": iteration, "log_likelihood": step.log_likelihood}
            record |= {"accuracy": self.accuracies[iteration]} if self.accuracies else {}
            names = (
                "clusters",
                "weights",
                "means",
                "covariances",
                *["level_shares"] * bool(step.model.levels),
            )
            record |= {"noise_weight": noise} if (noise := step.model.noise_weight) else {}
            yield record | {name: getattr(step.model, name) for name in names}

    def picture(self) -> "Figure":
        """The picture that --plot-kind names."""
        from clusterctl.plots import iterations, mixture

        kind, model = self.outputs.plot_kind, self.aligned.model
        names, total = self.training.features, self.training.blocks.count
        likelihoods = [step.log_likelihood for step in self.steps]
        if kind == "convergence":
            return iterations.convergence(likelihoods, accuracy=self.accuracies)
        sample = self.training.drawn(DRAWN_ROWS)
        if kind == "steps":
            models = [step.model for step in self.steps]
            return iterations.steps(models, likelihoods, sample.rows, names)
        if kind == "probability":
            return mixture.probability(model, sample.rows, names, total=total)
        return mixture.contours(model, sample.rows, names, weights=sample.weights, total=total)
