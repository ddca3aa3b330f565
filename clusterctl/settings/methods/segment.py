"""The options of `segment`."""

from dataclasses import dataclass

from clusterctl.settings.options import MAX_CLUSTERS, Seeded, Settings, option, parse_k
from clusterctl.settings.profile import Presenting


@dataclass(frozen=True, kw_only=True)
class SegmentSettings(Presenting, Seeded):
    """Segments"""

    k: int | range | None = option(
        None,
        "The number of segments, or a range such as 3..6 to choose from. Chosen if left out.",
        metavar="K",
        parse=parse_k,
        at_least=2,
        at_most=MAX_CLUSTERS,
    )


@dataclass(frozen=True, kw_only=True)
class SegmentOutputs(Settings):
    """Writing"""

    report: str | None = option(None, "Also write a report to hand on, as HTML.", metavar="FILE")
