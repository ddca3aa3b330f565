"""What the methods that take --metric share: how it bears on the features and their units."""

from typing import TYPE_CHECKING

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.scaling import Scaling
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.embedding import matrix_problem
from clusterctl.errors import DataError, UsageError
from clusterctl.features.features import Features
from clusterctl.features.needs import Needs
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options, Saving
from clusterctl.settings.metric import Distance, Measured
from clusterctl.text import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def metric_needs(
    settings: Measured,
    options: Options,
    distance: Distance | None,
    *,
    row_bytes: int,
    cell_bytes: int,
    carried: tuple[str, ...] = (),
    time: str | None = None,
) -> Needs:
    """The needs of a method that holds every row. A given `distance` is in the file's units."""
    geographic, matrix = settings.metric == "haversine", settings.metric == "precomputed"
    choosing = options.choosing
    if (geographic or matrix) and (choosing.log or choosing.scale not in ("auto", "none")):
        taken = "distances" if matrix else "degrees"
        raise UsageError(
            f"--metric {settings.metric} takes {taken} as they are: drop --scale and --log"
        )
    if matrix and (options.saving != Saving() or options.previous):
        raise UsageError(
            "a matrix of distances gives no model for new rows: drop -m and --align-to"
        )
    return Needs(
        geographic=geographic,
        matrix=matrix,
        time=time,
        carried=carried,
        row_bytes=row_bytes,
        cell_bytes=cell_bytes,
        auto_scale=distance is None and Metric.of(settings).by_column,
    )


def rows_to_measure(training: Training, settings: Measured) -> tuple[Floats, Floats | None]:
    """The scaled rows and their weights, unless they are distances that were taken for rows."""
    blocks, given = training.dataset.blocks, training.options.given
    suspect = settings.metric == "euclidean" and "metric" not in given
    if suspect and 2 < blocks.count in (blocks.width, blocks.width - 1):
        cells = blocks.gather().rows[:, -blocks.count :]  # without row names that are numbers
        if cells.any() and not matrix_problem(cells):
            raise DataError(
                f"{training.table.label} is a matrix of distances: add --metric precomputed,"
                " or --metric euclidean to measure between its rows"
            )
    return training.gathered()


def distance_unit(settings: Measured, scaling: Scaling) -> str:
    """What an axis of distances adds to its name."""
    if settings.metric == "haversine":
        return " (km)"
    units = {"none": "", "standard": " (standardised columns)"}
    return units.get(scaling.method, " (scaled columns)")


def labelled_picture(training: Training, labels: Ints, title: str) -> "Figure":
    """Every usable row by its cluster, on a map if the rows are places."""
    from clusterctl.plots.scatter import clusters

    rows, features = training.dataset.blocks.gather().rows, training.features
    if training.needs.time and training.needs.geographic:  # a map has no axis for time
        rows, features = rows[:, :2], Features(features.encoders[:2])
    return clusters(rows, labels, features, title=title, geographic=training.needs.geographic)


def scale_flag(scaling: Scaling) -> str:
    """The option under which a distance keeps its meaning, if the columns were scaled."""
    return "" if scaling.method == "none" else f" --scale {scaling.method}"


def steps_note(training: Training, divisors: Floats) -> list[str]:
    """Which columns were shrunk so that their steps are not gaps, if any were."""
    spans = training.features.spans.items()
    if not (names := [name for name, span in spans if (divisors[span] > 1).any()]):
        return []
    return [f"The steps of {listed(names, 6)} are not taken for gaps: --steps keep takes them so."]
