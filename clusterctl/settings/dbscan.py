"""The settings of DBSCAN."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.settings.metric import STEPS, Distance, Measured, Steps, parse_distance
from clusterctl.settings.options import Settings, option


@dataclass(frozen=True, kw_only=True)
class DbscanSettings(Measured):
    """DBSCAN"""

    takes_matrix = True

    eps: Distance | None = option(
        None,
        "Rows at most this far apart are neighbours. With haversine it has a unit, as in 150m or"
        " 2km. Chosen from the k-distance curve if left out.",
        metavar="DISTANCE",
        parse=parse_distance,
        at_least=0,
    )
    min_samples: int | None = option(
        None,
        "The neighbours that make a row a core row, itself included. If left out, 5 with --eps;"
        " without it, more for a large table.",
        metavar="N",
        at_least=1,
        at_most=10**15,
    )
    steps: Steps | None = option(None, STEPS + "They are closed unless --eps is given.")
    assign_noise: bool = option(False, "Give noise the cluster of the nearest core row.")


@dataclass(frozen=True, kw_only=True)
class DbscanPictures(Settings):
    """Writing"""

    plot_kind: Literal["clusters", "k-distance"] = option("clusters", "What --plot draws.")
