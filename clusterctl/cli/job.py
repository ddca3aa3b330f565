"""What every command that reads features does before and after its own work.

with open_job(options, appends=[""]) as job:
    fit = fit_something(job.blocks, settings, progress=job.progress)
    model = job.adopt(fit.model)
    job.deliver(model, settings, fit={...}, picture=lambda: ...)
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from clusterctl.cli.continuing import alignment_in_words, alignment_to, previous_model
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
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import (
    about_clusters,
    about_features,
    about_fit,
    sizes_record,
    skipped_warning,
)
from clusterctl.core.alignment import Alignment
from clusterctl.core.arrays import NOISE, Columns, Ints
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.digest import cluster_sizes, digest_of
from clusterctl.core.model import Model, renumber
from clusterctl.core.scaling import Scaling, choose_scaling
from clusterctl.files.dataset import Dataset, Needs, read_dataset
from clusterctl.files.features import Features
from clusterctl.files.models import SavedModel, save_model
from clusterctl.files.reports import write_json
from clusterctl.files.rows import check_labelling, write_labelled
from clusterctl.files.tables import Table
from clusterctl.files.uris import plain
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
    needs: Needs = Needs(),  # noqa: B008
    auto_scale: bool = True,
    **other_outputs: str | None,
) -> Iterator["Job"]:
    """Check the outputs, then read the table's features.

    `appends` are the suffixes of a row command's new columns. Without `auto_scale`, `--scale auto`
    means none. `other_outputs` are paths by flag (`tree=...`).
    """
    report_format(options.reporting)
    previous = previous_model(options.aligning.align_to, options.saving.save_model)
    if (continued := options.aligning.align_to) and previous is None:
        screen.warn(f"{plain(continued)} does not exist yet: clusters are numbered anew")
    with open_checked(options, once=False, **other_outputs) as table:
        if appends is not None:
            check_labelling(table, options.labelling, appends)
        yield Job(options, table, needs, auto_scale, previous)


class Job:
    """A table's features, read and scaled, and the ways to deliver what is made of them."""

    progress = staticmethod(screen.progress)

    def __init__(
        self,
        options: Options,
        table: Table,
        needs: Needs,
        auto_scale: bool,
        previous: SavedModel[Model] | None,
    ) -> None:
        self.options, self.table, self.needs, self.previous = options, table, needs, previous
        self.alignment: Alignment | None = None
        inherits = previous is not None and not options.given & FEATURE_OPTIONS
        self.dataset = self._read(previous.features if previous and inherits else None)
        self.names = self.dataset.features.captions
        self.scaling = self._scaling(auto_scale and not self.dataset.has_embedding)
        screen.warn(*(each for each in self.dataset.warnings if each not in table.warnings))
        screen.warn(*skipped_warning(self.dataset.skipped_count, self.dataset.rows))

    @cached_property
    def blocks(self) -> Blocks:
        """The usable rows, scaled. `dataset.blocks` has them in the units of the file."""
        unscaled = self.dataset.blocks
        return unscaled if self.scaling.method == "none" else unscaled.mapped(self.scaling.apply)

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
        same = self.previous.features == self.dataset.features
        if not same:
            need, what = self.dataset.rows * ALIGNING_BYTES, "--align-to with other features"
            self.table.budget.require(need, what, "keep the model's own")
        as_before = self.dataset if same else self._read(self.previous.features)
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
        if (path := self.options.saving.save_model) is None:
            return
        self.progress("saving the model", 0, None)
        blocks, choosing = self.dataset.blocks, self.options.choosing
        if labels is None:
            sizes = blocks.total(partial(_sizes, model))
        else:
            sizes = cluster_sizes(model.clusters, labels)
        shared = {"log": choosing.log, "missing": choosing.missing, "na": self.options.reading.na}
        shared |= {"scale": self.scaling.method, "weights": self.options.weighting.weights}  # type: ignore[dict-item]
        unused = self.alignment.next_cluster if self.alignment else 0
        saved = SavedModel(
            kind=model.kind,
            columns=self.dataset.features.columns,
            parameters=model,
            fit=self._facts(fit),
            features=self.dataset.features,
            settings=settings.record() | shared,
            next_cluster=max(int(model.clusters.max(initial=NOISE)) + 1, unused),
            digest=digest_of(model, blocks, sizes, self.dataset.missing_share),
        )
        save_model(path, saved)

    def deliver(
        self,
        model: Model | None,
        settings: Settings,
        *,
        fit: Mapping[str, Any],
        columns: Columns | None = None,
        label: Any = None,
        notes: Sequence[Part] = (),
        picture: Picture | None = None,
    ) -> None:
        """Finish a row command: the model, the picture, the rows and the summary, in that order.

        The new cells are `columns`, for all usable rows, or else come from `label(rows)`, which is
        the model's unless given. `settings` are recorded for --align-to to inherit, so put into
        them what was chosen automatically, if it should stay.
        """
        if model is not None:
            self.save(model, settings, fit, columns[""] if columns else None)
            clusters, label = model.clusters, label or model.label
        elif columns is not None:
            clusters = np.arange(columns[""].max() + 1)
        write_picture(self.options.plotting.plot, picture)
        output = self.options.labelling.output
        sizes = write_labelled(
            self.table,
            self.dataset,
            columns or label,
            self.options.labelling,
            lambda new: cluster_sizes(clusters, new[""]),
            preview=previewing(output),
            progress=screen.progress_beside_rows(output),
        )
        heading = [model.in_words()] if model else []
        parts = [*heading, *notes, about_fit(self._facts(fit))]
        if self.alignment:
            parts.append(
                alignment_in_words(self.alignment, plain(str(self.options.aligning.align_to)))
            )
        parts += about_clusters(clusters, sizes, model, self.names)
        parts += [PREVIEW_HINT] if previewing(self.options.labelling.output) else []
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
            record = {
                "columns": dataset.features.columns,
                "left_out": dataset.left_out,
                "scale": self.scaling.method,
                "missing": dataset.features.missing,
                "rows": dataset.rows,
                "skipped": dataset.skipped_count,
                "fit": self._facts(fit),
            }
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


def _sizes(model: Model, block: Block) -> Ints:
    return cluster_sizes(model.clusters, model.predict(block.rows))
