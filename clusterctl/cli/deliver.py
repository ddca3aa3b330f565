"""Writing a result: its model, side files, picture, rows or report, and summary, in that order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterctl.cli.destinations import preview_hint, previewing, showing
from clusterctl.cli.reports import write_picture, write_report
from clusterctl.cli.screen import screen
from clusterctl.cli.summary import (
    about_alignment,
    about_clusters,
    about_features,
    about_fit,
    features_record,
    sizes_record,
)
from clusterctl.core.arrays import Columns, Floats, Ints
from clusterctl.core.digest import cluster_sizes
from clusterctl.files.write.atomic import atomic_file
from clusterctl.files.write.output import write_arrays
from clusterctl.files.write.reports import json_line, write_json
from clusterctl.files.write.rows import write_labelled
from clusterctl.files.write.streaming import apply_model
from clusterctl.fitting.result import Result
from clusterctl.settings.writing import Writing
from clusterctl.text import Part, counted


def deliver(result: Result) -> None:
    """Write everything that the options ask for."""
    options, output = result.training.options, result.output
    screen.warn(*result.warnings)
    if (path := options.outputs.get("--trace")) and result.trace:
        with atomic_file(path) as stream:
            stream.writelines(map(json_line, result.trace()))
    if (path := options.outputs.get("--tree")) and result.tree:
        write_arrays([result.tree()], Writing(output=path))
    if path := options.saving.save_model:
        screen.progress("saving the model", 0, None)
        result.save(path)
    write_picture(options.plotting.plot, result.picture)
    if path := options.outputs.get("--clusters"):
        from clusterctl.cli.clusters import write_clusters  # which loads Numba

        write_clusters(path, [({}, result)])
    if output is None:
        _write_rows(result)
    elif isinstance(output, dict):
        screen.clear_progress()
        write_arrays([output], options.labelling, preview=previewing(options.labelling.output))
        hint = preview_hint(options.labelling.output)
        _summarise(result, [about_fit(result.facts), *result.notes, *hint])
    else:
        _summarise(result, result.notes)
        write_report(options.reporting, output)


def _write_rows(result: Result) -> None:
    training, model, clusters = result.training, result.model, result.clusters
    sizes = _written_sizes(result)
    parts = [*([model.in_words()] if model else []), *result.notes, about_fit(result.record)]
    parts = parts if result.overview is None else [*result.overview]
    if result.alignment:
        parts.append(about_alignment(result.alignment, str(training.options.aligning.align_to)))
    if result.overview is None and not screen.quiet:  # for a density model, it reads all the rows
        parts += about_clusters(clusters, sizes, model, training.features)
    more = {"alignment": result.alignment, **sizes_record(clusters, sizes)}
    if names := result.cluster_names:
        more["names"] = [names.get(number) for number in clusters.tolist()]
    _summarise(result, [*parts, *preview_hint(training.options.labelling.output)], **more)


def _written_sizes(result: Result) -> Ints:
    """Write the labelled rows, and count those of noise and of each cluster."""
    training, clusters, new = result.training, result.clusters, result.labeller
    table, labelling = training.table, training.options.labelling
    shown = showing(labelling.output)

    def sizes(columns: Columns) -> Ints:
        return cluster_sizes(clusters, columns[""])

    if callable(result.columns) and callable(new):  # a cell for each cluster, so a few rows at once

        def label(rows: Floats) -> tuple[Columns, Ints]:
            return (columns := new(rows)), sizes(columns)

        features, width = training.features, len(clusters)
        return np.asarray(
            apply_model(table, features, label, labelling, width=width, **shown).summary
        )
    return np.asarray(write_labelled(table, training.dataset, new, labelling, sizes, **shown))


def _summarise(result: Result, parts: Sequence[Part], **more: Any) -> None:
    """Say what was read and then `parts`, and write --summary."""
    training, dataset = result.training, result.training.dataset
    if path := training.options.summarising.summary:
        record = features_record(dataset, training.scaling) | {"fit": result.record}
        write_json(path, record | more | dict(result.summary))
    read = f"Read {counted(dataset.rows, 'row')} from {training.table.label}."
    screen.show(
        [read, *about_features(dataset.features, training.scaling, dataset.left_out), *parts]
    )
