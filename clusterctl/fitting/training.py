"""A table made ready for a method: its features read and scaled, and any model to continue."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from clusterctl.core.alignment import Alignment
from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.model import Model, renumber
from clusterctl.core.progress import Progress, silent
from clusterctl.core.scaling import Scaling, choose_scaling
from clusterctl.features.choice.preparing import layout_of, with_donors
from clusterctl.features.dataset import Dataset, read_dataset
from clusterctl.features.features import Features
from clusterctl.features.needs import Needs
from clusterctl.files.models import SavedModel
from clusterctl.files.read.tables import Table
from clusterctl.fitting.continuing import alignment_to
from clusterctl.settings.features import Choosing
from clusterctl.settings.jobs import Options
from clusterctl.text import counted

M = TypeVar("M", bound=Model, covariant=True)
F = TypeVar("F", bound=Model)

ALIGNING_BYTES = 80  # for each row, where the two models skip different ones
FEATURE_OPTIONS = {"na", *(each.name for each in fields(Choosing))} - {"scale"}


@dataclass(frozen=True)
class Aligned(Generic[M]):
    """A fitted model as it is saved: in the file's units, and with its final cluster numbers."""

    model: M
    alignment: Alignment | None  # to the model that it continues

    def renumber(self, labels: Ints) -> Ints:
        """The fit's own labels, as this model numbers them."""
        if self.alignment is None:
            return labels
        return renumber(labels, np.arange(len(self.alignment.numbers)), self.alignment.numbers)


class Training:
    """The rows that a method is fitted to."""

    def __init__(
        self, table: Table, options: Options, needs: Needs, progress: Progress = silent
    ) -> None:
        self.table, self.options, self.needs, self.progress = table, options, needs, progress
        self.previous: SavedModel[Model] | None = options.previous
        inherits = not options.given & FEATURE_OPTIONS
        self.dataset = self._read(self.previous.features if self.previous and inherits else None)
        self.features = self.dataset.features
        self.scaling = self._scaling()

    @property
    def warnings(self) -> list[str]:
        """What the user should know about the columns and the rows."""
        dataset = self.dataset
        return [*dataset.warnings, *skipped_warning(dataset.skipped_count, dataset.rows)]

    @cached_property
    def blocks(self) -> Blocks:
        """The usable rows, scaled. `dataset.blocks` has them in the units of the file."""
        unscaled = self.dataset.blocks
        return unscaled if self.scaling.method == "none" else unscaled.mapped(self.scaling.apply)

    @cached_property
    def log_jacobian(self) -> float:
        """What to add to a log-likelihood of the features, for that of the file's own values."""
        if not (features := self.features).transformed:
            return 0.0
        blocks = self.dataset.blocks
        return float(blocks.total(lambda block: block.weights @ features.log_jacobian(block.rows)))

    @property
    def saved_features(self) -> Features:
        """The features for a model, which can fill gaps even if these rows had none."""
        return with_donors(self.features, self.dataset.blocks)

    def gathered(self) -> tuple[Floats, Floats | None]:
        """The same as n × d contiguous rows, and their n weights if they have any."""
        whole = self.blocks.gather(order="C")
        return whole.rows, whole.weights if self.options.weighting.weights else None

    def drawn(self, most: int = 200_000) -> Block:
        """A sample in the file's units, within the memory that is set aside for a picture."""
        from clusterctl.plots.plane import sample_size

        blocks = self.dataset.blocks
        return blocks.sample(min(most, sample_size(blocks.width)), seed=0)

    @property
    def start(self) -> Model | None:
        """The model being continued, if it has these features. It is in the units of the file."""
        if self.previous and self.previous.features.encodes_like(self.features):
            return self.previous.parameters
        return None

    @property
    def memory(self) -> float:
        """The bytes of --memory-limit that the program itself leaves to a method."""
        return self.table.budget.limit - self.table.budget.fixed

    def align(self, fitted: F) -> Aligned[F]:
        """A model of the scaled rows in the file's units, numbered as the one that it continues."""
        model = fitted.unscaled(self.scaling)
        if self.previous is None:
            return Aligned(model, None)
        as_before = self.dataset
        if not self.previous.features.reads_like(self.features):
            need, what = self.dataset.rows * ALIGNING_BYTES, "--align-to with other features"
            self.table.budget.require(need, what, "keep the model's own")
            as_before = self._read(self.previous.features)
        alignment = alignment_to(self.previous, as_before, model, self.dataset)
        return Aligned(model.renumbered(alignment.numbers), alignment)

    def _read(self, features: Features | None) -> Dataset:
        return read_dataset(
            self.table,
            self.options.choosing,
            self.needs,
            weights=self.options.weighting.weights,
            features=features,
            like=self.previous.features if self.previous else None,
            progress=self.progress,
        )

    def _scaling(self) -> Scaling:
        if self.start is not None and "scale" not in self.options.given:
            return self.start.scaling
        rule = self.options.choosing.scale
        if self.needs.matrix or (rule == "auto" and not self.needs.auto_scale):
            return Scaling()
        layout = layout_of(self.features, time=bool(self.needs.time))
        return choose_scaling(self.dataset.blocks, rule, layout)


def skipped_warning(skipped: int, rows: int) -> list[str]:
    """The warning that some rows have empty new cells, if any do."""
    if not skipped:
        return []
    return [f"{skipped:,} of {counted(rows, 'row')} were skipped, for missing values"]
