"""The settings of DBSCAN."""

import re
from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.metric import STEPS, Distance, Measured, Steps, parse_distance
from clusterctl.settings.options import Settings, option

Duration = float | str  # a number in the time column's own units, or text such as "2h"

SECONDS = {"ms": 0.001, "s": 1, "min": 60, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(rf"\s*(\d{{1,12}}\.?\d*|\.\d+)\s*({'|'.join(SECONDS)})\s*")
_EXPECTED = "a duration in ms, s, min, h, d or w, as in 2h, or a number"


def parse_duration(text: str) -> Duration:
    """A plain number, or a duration that keeps its unit."""
    if _DURATION.fullmatch(text):
        return text.strip()
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"expected {_EXPECTED}") from None


def as_seconds(duration: Duration) -> float:
    """A duration with a unit as seconds. A plain number stays as it is."""
    parts = _DURATION.fullmatch(str(duration))
    return float(parts[1]) * SECONDS[parts[2]] if parts else float(duration)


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
    time: str | None = option(None, "The column of dates or times for --within.", metavar="COLUMN")
    within: Duration | None = option(
        None,
        "Neighbours must also be at most this far apart in --time, as in 90s, 30min, 2h or 7d."
        " For a column of numbers, a number in its units.",
        metavar="DURATION",
        parse=parse_duration,
        at_least=0,
    )
    steps: Steps | None = option(None, STEPS + "They are closed unless --eps is given.")
    assign_noise: bool = option(False, "Give noise the cluster of the nearest core row.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time is not None and self.within is None:
            raise UsageError("--time needs --within, as in --within 2h")
        if isinstance(self.within, str) and not _DURATION.fullmatch(self.within):
            raise UsageError(f"--within must be {_EXPECTED}")
        if self.within is not None and self.eps is None:
            raise UsageError("--within needs --eps too: how near in space a burst's rows are")
        if self.within is not None and self.metric == "precomputed":
            raise UsageError("--within cannot be combined with --metric precomputed")


@dataclass(frozen=True, kw_only=True)
class DbscanPictures(Settings):
    """Writing"""

    plot_kind: Literal["clusters", "k-distance"] = option("clusters", "What --plot draws.")
