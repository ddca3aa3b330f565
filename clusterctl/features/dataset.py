"""From a table to blocks: survey the columns, choose the features, keep the usable rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.blocks import Blocks
from clusterctl.core.progress import Progress, silent
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.categories import Categories, merged
from clusterctl.features.choice.plan import Plan
from clusterctl.features.choice.preparing import reencoded, transformed, with_donors, with_means
from clusterctl.features.encoders import Encoder
from clusterctl.features.features import Features
from clusterctl.features.needs import Needs
from clusterctl.features.survey import Piece, Request, Survey, survey_table
from clusterctl.features.usable import UsableRows
from clusterctl.features.weights import Weights
from clusterctl.files.read.numbers import cell_error, check_units, require_numbers
from clusterctl.files.read.parts import Part
from clusterctl.files.read.tables import Table
from clusterctl.files.store.budget import COLUMN
from clusterctl.files.store.shards import Shards, blocks_of
from clusterctl.settings.features import Choosing
from clusterctl.text import quoted

LABEL_BYTES = 48  # for each row of a carried column, while its parts are merged


@dataclass(frozen=True)
class Dataset:
    """A table's usable rows, and an account of the rest."""

    features: Features
    blocks: Blocks
    rows: int  # in the table, usable or not
    left_out: dict[str, str]  # the reason for each column that is not a feature
    missing_share: Floats  # of each feature, before skipping or filling
    carried: dict[str, Categories]  # of the usable rows, by the name that was asked for
    warnings: tuple[str, ...]
    shards: Shards[UsableRows]  # what `blocks` is made of

    @property
    def skipped_count(self) -> int:
        """How many rows are not in `blocks`."""
        return self.rows - self.blocks.count

    @cached_property
    def positions(self) -> Ints:
        """Where in the table each row of `blocks` is, for a method that holds every row."""
        return np.flatnonzero(np.concatenate(_masks(self.shards)))

    @property
    def skipped(self) -> Ints:
        """Where the other rows are."""
        return np.delete(np.arange(self.rows), self.positions)

    def subset(self, kept: Bools) -> "Dataset":
        """The dataset in which only these of the usable rows are usable."""
        counts = self.shards.fetch(lambda rows: rows.count)
        masks = np.split(kept, np.cumsum(counts)[:-1])
        shards = self.shards.map(UsableRows.subset, masks)
        return replace(
            self,
            blocks=blocks_of(shards, [int(mask.sum()) for mask in masks], self.features.width),
            carried={name: merged([column], kept) for name, column in self.carried.items()},
            shards=shards,
        )

    def spread(self, values: NDArray[Any], absent: Any) -> NDArray[Any]:
        """A value for each row of the table, from those of the usable rows."""
        every = np.full((self.rows, *values.shape[1:]), absent, values.dtype)
        every[self.positions] = values
        return every


def read_dataset(
    table: Table,
    choosing: Choosing,
    needs: Needs = Needs(),
    *,
    weights: str | None = None,
    features: Features | None = None,
    like: Features | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Read a table for a fit, in one pass.

    `features`, from a saved model, replace the choice. Those of `like` only lend transformations.
    """
    plan = Plan(table, choosing, needs, weights, features, needs.start or like)
    survey = plan.survey(progress)
    if not survey.rows:
        raise DataError(f"{table.label} has no rows")
    own = plan.features(survey)
    _check_cells(table, survey, own)
    if plan.weights:
        _check_weights(table, survey, plan.weights)
    warnings = () if needs.matrix else tuple(plan.warnings(survey, own))
    _check_room(table, survey.rows, own.width, needs)
    # Taken now, since making the blocks uses up the pieces.
    carried = {asked: survey.categories(name) for asked, name in plan.carried.items()}
    counted = Weights.surveyed(survey, plan.weights, likelihood=needs.gaps)
    # A worker's pieces stay whole, in case it has to do this again.
    convert = partial(UsableRows, features=own, weights=counted, consume=not table.remote)
    shards = survey.shards.map(convert)
    counts, gaps = _accounts(table, shards, own, plan.weights)

    def mapped(transform: Callable[[Floats], Floats]) -> Shards[UsableRows]:
        return shards.map(partial(UsableRows.mapped, transform=transform))

    def blocks() -> Blocks:
        return blocks_of(shards, counts, own.width)

    if plan.transforms and own != (new := transformed(own, blocks(), needs)):
        shards = mapped(partial(reencoded, own, new))
        gaps, own = np.concatenate([gaps[own.spans[name]] for name in new.columns]), new
    if features is None and choosing.missing == "mean":
        own = with_means(own, blocks())
    if gaps.any() and own.missing in ("nearest", "mean"):
        own = with_donors(own, blocks())
        shards = mapped(own.filled)
    kept = np.concatenate(_masks(shards)) if carried else np.empty(0, bool)
    return Dataset(
        replace(features, missing=own.missing, donors=own.donors) if features else own,
        blocks(),
        survey.rows,
        {name: plan.left_out[name] for name in table.names if name in plan.left_out},
        gaps / survey.rows,
        {asked: merged([column], kept) for asked, column in carried.items()},
        warnings,
        shards,
    )


def read_labels(table: Table, names: Sequence[str]) -> list[Categories]:
    """Columns as the categories of every row, for a table that need have no features."""
    survey = survey_table(table, Request({}, names))
    _check_room(table, survey.rows, 0, Needs(carried=tuple(names)))
    return list(map(survey.categories, names))


def _check_room(table: Table, rows: int, width: int, needs: Needs) -> None:
    each = needs.row_bytes + width * needs.cell_bytes + len(needs.carried) * LABEL_BYTES
    remedy = "use fewer rows. fit-gmm (without --truth), kmeans and select-k take any number"
    table.budget.require(rows * each, f"holding all {rows:,} rows of {table.label}", remedy)
    samples = min(width * COLUMN, 3 * 8 * width * rows)
    table.budget.require(samples, f"a fit to {width:,} features", "use fewer columns")


def _check_cells(table: Table, survey: Survey, features: Features) -> None:
    for encoder in features.encoders:
        tally = survey.tallies[encoder.column]
        gappy = features.missing == "error" and survey.total(partial(_has_gaps, encoder))
        if gappy or not encoder.accepts(tally):
            _locate(table, features.columns, features.read)
        if encoder.numeric:
            check_units(encoder.column, tally.units)


def _has_gaps(encoder: Encoder, piece: Piece) -> bool:
    return bool(np.isnan(encoder.surveyed(piece)).any())


def _check_weights(table: Table, survey: Survey, name: str) -> None:
    na = table.na(name)

    def check(part: Part) -> None:
        cells = part.read([name])
        values = require_numbers(cells, name, na)
        if len(wrong := np.nonzero(~(values >= 0) | (values.ndim > 1))[0]):
            raise cell_error(cells, name, int(wrong[0]), "is not a weight: a number, 0 or more")

    tally = survey.tallies[name]
    if tally.numbers < survey.rows or tally.low < 0 or tally.widths:
        _locate(table, [name], check)


def _locate(table: Table, names: Sequence[str], check: Callable[[Part], object]) -> None:
    """Read again, strictly, to name the cell behind a fault that the survey only counted."""
    table.shards.fetch(lambda shard: sum(1 for _ in in_parallel(check, shard.parts(names))))
    raise DataError(f"{table.label} changed while it was being read")


def _accounts(
    table: Table, shards: Shards[UsableRows], features: Features, weights: str | None
) -> tuple[list[int], Floats]:
    """Each shard's usable rows, and each feature's gaps. There must be something to fit."""
    accounts = shards.fetch(UsableRows.account)
    if not any(account.count for account in accounts):
        raise DataError(f"no row of {table.label} has values in {quoted(features.columns)}")
    if not any(account.weighty for account in accounts):
        raise DataError(f"every weight in column {weights!r} is zero")
    return [each.count for each in accounts], np.sum([each.gaps for each in accounts], axis=0)


def _masks(shards: Shards[UsableRows]) -> list[Bools]:
    return [mask for own in shards.fetch(lambda rows: list(rows.masks())) for mask in own]
