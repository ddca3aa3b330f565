"""fit-gmm's start, trace and pictures."""

from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from clusterctl.cli.job import Job
from clusterctl.cli.outputs import drawn_rows
from clusterctl.cli.starting import is_model, starting_centres, starting_model
from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.result import MixtureFit, Step
from clusterctl.errors import DataError
from clusterctl.files.write.atomic import atomic_file
from clusterctl.files.write.reports import json_line
from clusterctl.settings.mixture import STARTS, MixtureOutputs, MixtureSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWN_ROWS = 40_000


def start(job: Job, settings: MixtureSettings) -> Mixture | Floats | None:
    """The scaled start of --init FILE, or that of --align-to unless a new fit was asked for."""
    if settings.init not in (None, *STARTS):
        path = str(settings.init)
        old = starting_model(path, job) if is_model(path) else None
        if not isinstance(old, Mixture):
            return job.scaling.apply(starting_centres(path, job))
    else:
        old = None if job.options.given & {"init", "n_init"} else job.start
        if not isinstance(old, Mixture) or settings.k != len(old.clusters) or settings.chooses:
            return None
    return old.unscaled(job.scaling.inverse())


class Outcome:
    """A fit in the units and cluster numbers of the saved model."""

    def __init__(self, job: Job, fit: MixtureFit, outputs: MixtureOutputs) -> None:
        self.job, self.fit, self.outputs = job, fit, outputs
        self.model = job.adopt(fit.model)

    @cached_property
    def steps(self) -> list[Step]:
        """The start and every iteration."""
        job, fit = self.job, self.fit
        shift = fit.scores.unscaled(job.scaling, fit.present).log_likelihood
        shift -= fit.scores.log_likelihood
        numbers = job.renumber(fit.model.clusters)
        return [
            replace(
                step,
                model=step.model.unscaled(job.scaling).renumbered(numbers),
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

        dataset = self.job.dataset
        truth = dataset.carried[str(self.outputs.truth)].codes
        if not (known := truth >= 0).any():
            raise DataError(f"--truth {self.outputs.truth}: the column is empty")
        labels = np.concatenate(list(dataset.blocks.each(partial(_labels, model))))
        return compare(truth[known], labels[known]).accuracy

    def write_trace(self) -> None:
        """Write a line for each step, if --trace asks for it."""
        if self.outputs.trace is None:
            return
        with atomic_file(self.outputs.trace) as stream:
            for iteration, step in enumerate(self.steps):
                record = {"iteration": iteration, "log_likelihood": step.log_likelihood}
                record |= {"accuracy": self.accuracies[iteration]} if self.accuracies else {}
                names = "clusters", "weights", "means", "covariances"
                stream.write(json_line(record | {n: getattr(step.model, n) for n in names}))

    def picture(self) -> "Figure":
        """The picture that --plot-kind names."""
        from clusterctl.plots import iterations, mixture

        kind, names, blocks = self.outputs.plot_kind, self.job.names, self.job.dataset.blocks
        likelihoods = [step.log_likelihood for step in self.steps]
        if kind == "convergence":
            return iterations.convergence(likelihoods, accuracy=self.accuracies)
        sample = drawn_rows(blocks, DRAWN_ROWS)
        if kind == "steps":
            models = [step.model for step in self.steps]
            return iterations.steps(models, likelihoods, sample.rows, names)
        if kind == "probability":
            return mixture.probability(self.model, sample.rows, names, total=blocks.count)
        return mixture.contours(
            self.model, sample.rows, names, weights=sample.weights, total=blocks.count
        )


def _labels(model: Mixture, block: Block) -> Ints:
    return model.predict(block.rows)
