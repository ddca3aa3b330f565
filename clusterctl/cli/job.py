"""What every command that reads features does before and after its own work.

with open_job(options, appends=[""]) as job:
    fit = fit_something(job.blocks, settings, progress=job.progress)
    model = job.adopt(fit.model)
    job.deliver(model, settings, fit={...}, picture=lambda: ...)
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from clusterctl.cli.continuing import alignment_in_words, alignment_to
from clusterctl.cli.layout import Part, counted
from clusterctl.cli.outputs import (
    PREVIEW_HINT,
    Picture,
    Report,
    open_checked,
    previewing,
    report_format,
    write_picture,
    write_report,
)
from clusterctl.cli.saving import saved_form
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import (
    about_clusters,
    about_features,
    about_fit,
    features_record,
    sizes_record,
    skipped_warning,
)
from clusterctl.core.alignment import Alignment
from clusterctl.core.arrays import Columns, Floats, Ints
from clusterctl.core.blocks import Blocks
from clusterctl.core.digest import cluster_sizes
from clusterctl.core.model import Model, renumber
from clusterctl.core.scaling import Scaling, choose_scaling
from clusterctl.features.dataset import Dataset, Needs, read_dataset
from clusterctl.features.features import Features
from clusterctl.files.models import SavedModel, save_model
from clusterctl.files.read.tables import Table
from clusterctl.files.uris import plain
from clusterctl.files.write.reports import write_json
from clusterctl.files.write.rows import check_labelling, write_labelled
from clusterctl.settings.jobs import Options
from clusterctl.settings.options import Settings

M = TypeVar("M", bound=Model)

ALIGNING_BYTES = 80  # for each row, where the two models skip different ones
FEATURE_OPTIONS = {"columns", "exclude", "log", "missing", "na"}


@contextmanager
def open_job(
    options: Options,
    *,
    appends: Sequence[str] | None = None,
    needs: Needs = Needs(),
    auto_scale: bool = True,
    **other_outputs: str | None,
) -> Iterator["Job"]:
    """Check the outputs, then read the table's features.

    `appends` are the suffixes of a row command's new columns. Without `auto_scale`, `--scale auto`
    means none. `other_outputs` are paths by flag (`tree=...`).
    """
    report_format(options.reporting)
    if (continued := options.aligning.align_to) and options.previous is None:
        screen.warn(f"{plain(continued)} does not exist yet: clusters are numbered anew")
    with open_checked(options, once=False, **other_outputs) as table:
        if appends is not None:
            check_labelling(table, options.labelling, appends)
        yield Job(options, table, needs, auto_scale)


class Job:
    """A table's features, read and scaled, and the ways to deliver what is made of them."""

    progress = staticmethod(screen.progress)

    def __init__(self, options: Options, table: Table, needs: Needs, auto_scale: bool) -> None:
        self.options, self.table, self.needs = options, table, needs
        self.previous: SavedModel[Model] | None = options.previous
        self.alignment: Alignment | None = None
        inherits = not options.given & FEATURE_OPTIONS
        self.dataset = self._read(self.previous.features if self.previous and inherits else None)
        self.names = self.dataset.features.captions
        self.scaling = self._scaling(auto_scale and not self.dataset.has_embedding)
        screen.warn(*(each for each in self.dataset.warnings if each not in table.warnings))
        screen.warn(*skipped_warning(self.dataset.skipped_count, self.dataset.rows))

    @cached_property
    def blocks(self) -> Blocks:
        """The usable rows, scaled. `dataset.blocks` has them in the units of the file."""
        unscaled = self.dataset.blocks
        return unscaled if self.scaling.method == "none" else unscaled.mapped(self.scaling.apply)

    def gathered(self) -> tuple[Floats, Floats | None]:
        """The same as n × d contiguous rows, and their n weights if they have any."""
        whole = self.blocks.gather(order="C")
        return whole.rows, whole.weights if self.options.weighting.weights else None

    @property
    def start(self) -> Model | None:
        """The model being continued, if it has these features. It is in the units of the file."""
        if self.previous is None:
            return None
        old, new = self.previous.features, self.dataset.features
        return self.previous.parameters if (old.names, old.log) == (new.names, new.log) else None

    @property
    def memory_limit(self) -> int:
        """The bytes of --memory-limit that the program itself leaves to a method."""
        return int(self.table.budget.limit - self.table.budget.fixed)

    def adopt(self, fitted: M) -> M:
        """A model of the scaled rows as it will be saved: in the file's units, and aligned."""
        model = fitted.unscaled(self.scaling)
        if self.previous is None:
            return model
        as_before = self.dataset
        if self.previous.features != self.dataset.features:
            need, what = self.dataset.rows * ALIGNING_BYTES, "--align-to with other features"
            self.table.budget.require(need, what, "keep the model's own")
            as_before = self._read(self.previous.features)
        self.alignment = alignment_to(self.previous, as_before, model, self.dataset)
        return model.renumbered(self.alignment.numbers)

    def renumber(self, labels: Ints) -> Ints:
        """The fit's own labels, as the adopted model numbers them."""
        if self.alignment is None:
            return labels
        return renumber(labels, np.arange(len(self.alignment.numbers)), self.alignment.numbers)

    def save(
        self, model: Model, settings: Settings, fit: Mapping[str, Any], labels: Ints | None = None
    ) -> None:
        """Write the model file, if one was asked for. Known `labels` save a pass."""
        if (path := self.options.saving.save_model) is not None:
            self.progress("saving the model", 0, None)
            save_model(path, saved_form(self, model, settings, self._facts(fit), labels))

    def deliver(
        self,
        model: Model,
        settings: Settings,
        *,
        fit: Mapping[str, Any],
        columns: Columns | None = None,
        label: Callable[[Floats], Columns] | None = None,
        notes: Sequence[Part] = (),
        picture: Picture | None = None,
    ) -> None:
        """Finish a row command: the model, the picture, the rows and the summary, in that order.

        The new cells are `columns`, for all usable rows, or else come from `label(rows)`, which is
        the model's unless given. `settings` are recorded for --align-to to inherit, so put into
        them what was chosen automatically, if it should stay.
        """
        self.save(model, settings, fit, columns[""] if columns else None)
        new, heading = columns or label or model.label, [model.in_words(), *notes]
        self.write(model.clusters, new, fit, heading, picture, model)

    def write(
        self,
        clusters: Ints,
        new: Columns | Callable[[Floats], Columns],
        fit: Mapping[str, Any],
        notes: Sequence[Part],
        picture: Picture | None,
        model: Model | None = None,
    ) -> None:
        """All of `deliver` but the model file, for a method that has none."""
        write_picture(self.options.plotting.plot, picture)
        labelling = self.options.labelling
        preview = previewing(labelling.output)
        sizes = write_labelled(
            self.table,
            self.dataset,
            new,
            labelling,
            lambda columns: cluster_sizes(clusters, columns[""]),
            preview=preview,
            progress=screen.progress_beside_rows(labelling.output),
        )
        parts = [*notes, about_fit(self._facts(fit))]
        if self.alignment:
            parts += [alignment_in_words(self.alignment, str(self.options.aligning.align_to))]
        if not screen.quiet:  # describing a density model's clusters reads all its rows
            parts += about_clusters(clusters, sizes, model, self.names) + [PREVIEW_HINT] * preview
        self.summarise(parts, fit, alignment=self.alignment, **sizes_record(clusters, sizes))

    def report(
        self, report: Report, *, notes: Sequence[Part] = (), picture: Picture | None = None
    ) -> None:
        """Finish a report command: the picture, the summary and the report."""
        write_picture(self.options.plotting.plot, picture)
        self.summarise(notes, {})
        write_report(self.options.reporting, report)

    def summarise(self, parts: Sequence[Part], fit: Mapping[str, Any], **more: Any) -> None:
        """Say what was read and then `parts`, and write --summary."""
        dataset = self.dataset
        if path := self.options.summarising.summary:
            record = features_record(dataset, self.scaling) | {"fit": self._facts(fit)}
            write_json(path, record | more)
        read = f"Read {counted(dataset.rows, 'row')} from {self.table.label}."
        features = about_features(dataset.features, self.scaling, dataset.left_out)
        screen.show([read, *features, *parts])

    def _read(self, features: Features | None) -> Dataset:
        options = self.options
        return read_dataset(
            self.table,
            options.choosing,
            self.needs,
            weights=options.weighting.weights,
            features=features,
            progress=self.progress,
        )

    def _scaling(self, auto: bool) -> Scaling:
        if self.start is not None and "scale" not in self.options.given:
            return self.start.scaling
        rule = self.options.choosing.scale
        return choose_scaling(self.dataset.blocks, "none" if rule == "auto" and not auto else rule)

    def _facts(self, fit: Mapping[str, Any]) -> dict[str, Any]:
        return {"rows": self.dataset.blocks.count, **fit}
