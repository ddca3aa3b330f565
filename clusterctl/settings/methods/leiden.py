"""The options of Leiden clustering."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from clusterctl.errors import UsageError
from clusterctl.settings.metric import Measured, MetricName
from clusterctl.settings.options import MAX_CLUSTERS, Seeded, option


@dataclass(frozen=True, kw_only=True)
class LeidenSettings(Seeded, Measured):
    """Leiden"""

    metric: MetricName | None = option(  # type: ignore[assignment]
        None, "The distance between rows. If left out, cosine for an embedding, else euclidean."
    )
    neighbors: int = option(
        15, "Join each row to this many nearest rows.", metavar="N", at_least=2, at_most=200
    )
    resolution: float | None = option(
        None,
        "A higher resolution gives more, smaller clusters. Chosen if left out.",
        metavar="R",
        above=0,
        at_most=1e6,
    )
    k: int | None = option(
        None, "Find exactly this many clusters.", metavar="K", at_least=1, at_most=MAX_CLUSTERS
    )

    def settled(self, typed: Collection[str] = ()) -> Self:
        """With k or a resolution, but not both. One that was typed overrules an inherited one."""
        if self.k is None or self.resolution is None:
            return self
        if ("k" in typed) == ("resolution" in typed):
            raise UsageError("-k and --resolution both set the number of clusters: give only one")
        return replace(self, resolution=None) if "k" in typed else replace(self, k=None)
