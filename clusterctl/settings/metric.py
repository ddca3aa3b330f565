"""The distance between two rows."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.options import Settings, option

MetricName = Literal["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "haversine"]


@dataclass(frozen=True, kw_only=True)
class Measured(Settings):
    """The settings of anything that measures distances."""

    metric: MetricName = option("euclidean", "The distance between rows.")
    p: float | None = option(None, "The exponent of --metric minkowski.", metavar="P", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.metric == "minkowski") != (self.p is not None):
            raise UsageError("--metric minkowski and --p go together: give both or neither")
