"""What the commands that take --metric share: how it bears on the features and their units."""

from typing import TYPE_CHECKING

from clusterctl.errors import UsageError
from clusterctl.settings.jobs import Options
from clusterctl.settings.metric import Distance, Measured

if TYPE_CHECKING:
    from clusterctl.cli.job import Job


def is_geographic(settings: Measured, options: Options) -> bool:
    """Whether the features are latitude and longitude, which no option may then distort."""
    geographic = settings.metric == "haversine"
    if geographic and (options.choosing.log or options.choosing.scale not in ("auto", "none")):
        raise UsageError("--metric haversine takes degrees as they are: drop --scale and --log")
    return geographic


def may_scale(settings: Measured, distance: Distance | None) -> bool:
    """Whether `--scale auto` is free to act. A given distance is in the units of the file."""
    return distance is None and settings.metric not in ("cosine", "haversine")


def distance_unit(settings: Measured, job: "Job") -> str:
    """What an axis of distances adds to its name."""
    if settings.metric == "haversine":
        return " (km)"
    units = {"none": "", "standard": " (standardised columns)"}
    return units.get(job.scaling.method, " (scaled columns)")
