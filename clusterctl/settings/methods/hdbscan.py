"""The options of HDBSCAN."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.metric import STEPS, Distance, Measured, Steps, parse_distance
from clusterctl.settings.options import MAX_CLUSTERS, Settings, option

Selection = Literal["eom", "leaf"]


@dataclass(frozen=True, kw_only=True)
class HdbscanSettings(Measured):
    """HDBSCAN"""

    takes_matrix = True

    min_cluster_size: int | None = option(
        None, "The fewest rows in a cluster. Chosen if left out.", metavar="N", at_least=2
    )
    min_samples: int | None = option(
        None,
        "Measure density by this many nearest rows, the row itself included. "
        "If left out, 5, or --min-cluster-size if that is less; without that, 5 distinct rows.",
        metavar="N",
        at_least=1,
    )
    k: int | None = option(
        None, "Take exactly this many clusters.", metavar="K", at_least=1, at_most=MAX_CLUSTERS
    )
    selection: Selection = option("eom", "Take the most stable clusters, or the finest.")
    merge_distance: Distance | None = option(
        None,
        "Join clusters that meet within this distance.",
        metavar="DISTANCE",
        parse=parse_distance,
        at_least=0,
    )
    allow_single_cluster: bool = option(False, "Let the whole table compete as one cluster.")
    fringe: float | None = option(
        None,
        "Extend each cluster along gaps of up to this many times its typical spacing. "
        "3 if left out, or 0 with --min-cluster-size.",
        metavar="FACTOR",
        at_least=0,
    )
    steps: Steps | None = option(
        None, STEPS + "They are closed unless --min-cluster-size or --merge-distance is given."
    )
    assign_noise: bool = option(False, "Give each noise row the cluster that is nearest.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k is not None and (self.selection != "eom" or self.merge_distance is not None):
            raise UsageError(
                "-k selects the clusters by itself: leave out --selection and --merge-distance"
            )


@dataclass(frozen=True, kw_only=True)
class HdbscanOutputs(Settings):
    """Writing"""

    tree: str | None = option(None, "Also write the condensed tree as a table.", metavar="FILE")
    plot_kind: Literal["condensed", "clusters", "spanning"] = option(
        "condensed", "Draw the condensed tree, the rows by cluster, or the spanning tree."
    )
