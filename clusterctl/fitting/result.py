"""A method, and the result of fitting it: all that can be written, saved, drawn or said."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike, fspath
from typing import Any, Self

import numpy as np

from clusterctl.core.alignment import Alignment
from clusterctl.core.arrays import NOISE, Columns, Floats, Ints
from clusterctl.core.model import Model
from clusterctl.errors import UsageError
from clusterctl.features.needs import Needs
from clusterctl.files.models import SavedModel, named, save_model
from clusterctl.fitting.dominance import dominance_warnings
from clusterctl.fitting.report import Picture, Report
from clusterctl.fitting.scoring import training_digest
from clusterctl.fitting.training import Aligned, Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.options import Settings
from clusterctl.text import Part


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A fit to a table. The attributes of the method's own `fit`, such as `inertia`, pass on."""

    training: Training
    fit: Any  # what the method gives for an array
    aligned: Aligned[Model] | None = None  # unless the method has no model
    # For --align-to to inherit, so they hold what was chosen automatically, if it should stay.
    settings: Settings = field(default_factory=Settings)
    # The usable rows' new columns, or a function that gives them. By default, the model's labels.
    columns: Columns | Callable[[Floats], Columns] | None = None
    names: Mapping[int, str] = field(default_factory=dict)  # proposed for the clusters
    times: Floats | None = None  # of the usable rows, in seconds since 1970, for --clusters
    facts: Mapping[str, Any] = field(default_factory=dict)
    summary: Mapping[str, Any] = field(default_factory=dict)  # further keys of --summary
    notes: Sequence[Part] = ()
    overview: Sequence[Part] | None = None  # said in place of the model, its facts and its sizes
    warnings: Sequence[str] = ()
    picture: Picture | None = None
    trace: Callable[[], Iterable[Mapping[str, Any]]] | None = None
    tree: Callable[[], Columns] | None = None
    # What is written in place of labelled rows: a report, a table of its own, or one number.
    output: Report | Columns | int | None = None

    def __getattr__(self, name: str) -> Any:
        if name == "fit" or name.startswith("_"):  # as when it is copied
            raise AttributeError(name)
        return getattr(self.fit, name)

    @property
    def model(self) -> Model | None:
        """The model, for rows of features in the units of the file."""
        return self.aligned.model if self.aligned else None

    @property
    def alignment(self) -> Alignment | None:
        """How its clusters continue those of an earlier model."""
        return self.aligned.alignment if self.aligned else None

    @property
    def clusters(self) -> Ints:
        """The clusters' numbers, ascending."""
        return self.model.clusters if self.model else np.arange(self.usable_labels.max() + 1)

    @property
    def labeller(self) -> Columns | Callable[[Floats], Columns]:
        """The usable rows' new columns, or the function that gives them."""
        new = self.columns or (self.model.label if self.model else {"": self.usable_labels})
        names = self.cluster_names
        return (lambda rows: named(new(rows), names)) if callable(new) else named(new, names)

    @cached_property
    def cluster_names(self) -> dict[int, str]:
        """The name of each cluster that has one. Those of a continued model come first."""
        earlier = self.training.previous.names if self.training.previous else {}
        names = {**self.names, **earlier}
        return {n: names[n] for n in self.clusters.tolist() if n in names} if names else {}

    @cached_property
    def usable_columns(self) -> Columns:
        """The usable rows' new columns."""
        new = self.labeller
        return new(self.training.dataset.blocks.gather().rows) if callable(new) else new

    @property
    def record(self) -> dict[str, Any]:
        """The facts, as the summary and the model file hold them."""
        return {"rows": self.training.dataset.blocks.count, **self.facts}

    @cached_property
    def usable_labels(self) -> Ints:
        """The cluster of each usable row."""
        if isinstance(self.columns, dict):
            return self.columns[""]
        if (model := self.model) is None:
            raise UsageError("the tree was not cut: give k or height")
        blocks = self.training.dataset.blocks
        return np.concatenate(list(blocks.each(lambda block: model.predict(block.rows))))

    @cached_property
    def labels(self) -> Ints:
        """The cluster of each row of the table: -1 for noise, and for a row that was skipped."""
        return self.training.dataset.spread(self.usable_labels, NOISE)

    @cached_property
    def saved(self) -> SavedModel[Model]:
        """The model with its features, settings and training digest."""
        if (model := self.model) is None:
            raise UsageError("this method has no model to save")
        options, dataset = self.training.options, self.training.dataset
        shared = {
            "categorical": options.choosing.categorical,
            "ordinal": options.choosing.ordinal,
            "transform": options.choosing.transform,
            "log": options.choosing.log,
            "missing": options.choosing.missing,
            "na": options.reading.na,
            "scale": self.training.scaling.method,
            "weights": options.weighting.weights,
        }
        unused = self.alignment.next_cluster if self.alignment else 0
        known = self.columns[""] if isinstance(self.columns, dict) else None
        return SavedModel(
            kind=model.kind,
            columns=dataset.features.columns,
            parameters=model,
            fit=self.record,
            features=self.training.saved_features,
            settings=self.settings.record() | shared,
            next_cluster=max(int(model.clusters.max(initial=NOISE)) + 1, unused),
            names=self.cluster_names,
            digest=training_digest(model, dataset, known),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file."""
        save_model(fspath(path), self.saved)


class Method(ABC):
    """A way to cluster a table. Each is a frozen dataclass, with its `settings` first."""

    settings: Any

    def under(self, settings: Settings) -> Self:
        """The same method under other settings."""
        return replace(self, settings=settings)  # type: ignore[type-var]

    @property
    def appends(self) -> Sequence[str]:
        """What follows `cluster` in its new columns' names. Nothing, if it writes no rows."""
        return ("",)

    @abstractmethod
    def needs(self, options: Options) -> Needs:
        """What it asks of the table. Options that do not go together are refused here."""

    @abstractmethod
    def fit(self, training: Training) -> Result:
        """The fit. It writes and prints nothing."""

    def checked_fit(self, training: Training) -> Result:
        """The fit, with a warning if its labels are the work of one column or of long tails."""
        result = self.fit(training)
        if not self.appends or result.overview:
            return result
        return replace(result, warnings=[*result.warnings, *dominance_warnings(result)])
