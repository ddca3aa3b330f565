"""What the methods that take --metric share: how it bears on the features and their units."""

from clusterctl.core.arrays import Floats
from clusterctl.core.scaling import Scaling
from clusterctl.errors import UsageError
from clusterctl.features.plan import Needs
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.metric import Distance, Measured
from clusterctl.text import listed


def metric_needs(
    settings: Measured,
    options: Options,
    distance: Distance | None,
    *,
    row_bytes: int,
    cell_bytes: int,
    carried: tuple[str, ...] = (),
) -> Needs:
    """The needs of a method that holds every row. A given `distance` is in the file's units."""
    geographic = settings.metric == "haversine"
    if geographic and (options.choosing.log or options.choosing.scale not in ("auto", "none")):
        raise UsageError("--metric haversine takes degrees as they are: drop --scale and --log")
    return Needs(
        geographic=geographic,
        carried=carried,
        row_bytes=row_bytes,
        cell_bytes=cell_bytes,
        auto_scale=distance is None and settings.metric not in ("cosine", "haversine"),
    )


def distance_unit(settings: Measured, scaling: Scaling) -> str:
    """What an axis of distances adds to its name."""
    if settings.metric == "haversine":
        return " (km)"
    units = {"none": "", "standard": " (standardised columns)"}
    return units.get(scaling.method, " (scaled columns)")


def scale_flag(scaling: Scaling) -> str:
    """The option under which a distance keeps its meaning, if the columns were scaled."""
    return "" if scaling.method == "none" else f" --scale {scaling.method}"


def steps_note(training: Training, divisors: Floats) -> list[str]:
    """Which columns were shrunk so that their steps are not gaps, if any were."""
    spans = training.features.spans.items()
    if not (names := [name for name, span in spans if (divisors[span] > 1).any()]):
        return []
    return [f"The steps of {listed(names, 6)} are not taken for gaps: --steps keep takes them so."]
