"""The segments' names and profile. A large table is named from a sample of its features."""

from dataclasses import asdict

import numpy as np

from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.segments import Profile, profile_groups
from clusterctl.core.profile.variables import TextColumn, Variables
from clusterctl.fitting.profile import Study, profile_table
from clusterctl.fitting.result import Result
from clusterctl.settings.features import Choosing
from clusterctl.settings.methods.segment import SegmentSettings
from clusterctl.settings.profile import ProfileSettings

PROFILED_ROWS = 50_000


def described(result: Result, settings: SegmentSettings) -> tuple[Profile, Study | None]:
    """The named segments, and a study of the whole table if it is small or one is asked for."""
    training = result.training
    dataset, reported = training.dataset, "--report" in training.options.outputs
    profiling = ProfileSettings(**{name: v for name, v in asdict(settings).items() if name != "k"})
    kept = dict(training.previous.names) if training.previous else {}
    asked = reported or settings.outcome or settings.value
    is_large = dataset.rows > PROFILED_ROWS or training.table.remote
    if is_large and not (asked or dataset.features.embeddings):
        return _from_sample(result, profiling, kept), None
    # An embedding's own numbers mean nothing to a reader, so the other columns describe it.
    columns = () if dataset.features.embeddings else dataset.features.columns
    study = profile_table(
        training.table,
        result.labels,
        profiling,
        Choosing(columns=columns, exclude=() if columns else training.options.choosing.exclude),
        labelled=result.labels >= 0,
        names=kept,
        rules=reported,
        progress=training.progress,
    )
    return study.profile, study


def _from_sample(result: Result, settings: ProfileSettings, kept: dict[int, str]) -> Profile:
    assert result.model is not None
    dataset = result.training.dataset
    rows = dataset.blocks.sample(PROFILED_ROWS, settings.seed).rows
    numbers, categories = {}, {}
    for name, cells in dataset.features.decode(rows).items():
        if cells.dtype.kind == "f":
            numbers[name] = cells
        else:
            values, codes = np.unique_inverse(cells.astype(str))
            categories[name] = TextColumn(name, codes, values.tolist())
    groups = Groups.of(result.model.predict(rows), np.ones(len(rows), bool))
    return profile_groups(Variables(numbers, categories, {}), groups, settings, (), kept)
