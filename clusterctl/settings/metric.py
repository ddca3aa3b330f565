"""The distance between two rows."""

import re
from dataclasses import dataclass, fields
from typing import ClassVar, Literal

from clusterctl.errors import UsageError
from clusterctl.settings.options import Settings, flag, option

MetricName = Literal[
    "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "haversine", "precomputed"
]
Distance = float | str  # a number, or for haversine a length with its unit, such as "150m"
Steps = Literal["close", "keep"]
STEPS = "Whether to close the gaps between the steps of a count or a category. "

KILOMETRES = {"m": 0.001, "km": 1.0, "ft": 0.0003048, "mi": 1.609344, "nmi": 1.852}
_LENGTH = re.compile(rf"\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*({'|'.join(KILOMETRES)})\s*")


def parse_distance(text: str) -> Distance:
    """A plain number, or a length that keeps its unit. Declare a distance option with this."""
    if _LENGTH.fullmatch(text):
        return text.strip()
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"expected a number, or a length in {', '.join(KILOMETRES)}") from None


def as_number(distance: Distance) -> float:
    """A distance setting as the core takes it: a length is in kilometres."""
    length = _LENGTH.fullmatch(str(distance))
    return float(length[1]) * KILOMETRES[length[2]] if length else float(distance)


def as_length(kilometres: float) -> str:
    """A length as it would be typed."""
    return f"{kilometres:.15g}km"


@dataclass(frozen=True, kw_only=True)
class Measured(Settings):
    """The settings of anything that measures distances."""

    takes_matrix: ClassVar[bool] = False

    metric: MetricName = option(
        "euclidean",
        "The distance between rows. With precomputed, the table is a matrix of distances.",
    )
    p: float | None = option(None, "The exponent of --metric minkowski.", metavar="P", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric == "precomputed" and not self.takes_matrix:
            raise UsageError("--metric precomputed is for dendrogram, dbscan and hdbscan")
        if (self.metric == "minkowski") != (self.p is not None):
            raise UsageError("--metric minkowski and --p go together: give both or neither")
        for each in fields(self):
            declared, value = each.metadata.get("option"), getattr(self, each.name)
            if declared and declared.parse is parse_distance and value is not None:
                self._check_unit(flag(each.name), value)
                declared.check(flag(each.name), as_number(value))

    def _check_unit(self, name: str, value: Distance) -> None:
        has_unit = bool(_LENGTH.fullmatch(str(value)))
        if self.metric != "haversine" and isinstance(value, str):
            raise UsageError(f"{name} {value} must be a plain number, or needs --metric haversine")
        # A bare number could be meant as metres, kilometres, degrees or radians.
        if self.metric == "haversine" and not has_unit and value != 0:
            raise UsageError(f"with --metric haversine, {name} needs a unit, as in 150m or 2km")
