"""The options of hierarchical clustering."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.metric import Distance, Measured, parse_distance
from clusterctl.settings.options import Settings, option

Linkage = Literal[
    "ward", "single", "complete", "average", "weighted", "centroid", "median", "genie", "divisive"
]
EUCLIDEAN_ONLY = ("ward", "centroid", "median", "divisive")


@dataclass(frozen=True, kw_only=True)
class DendrogramSettings(Measured):
    """Tree"""

    takes_matrix = True

    linkage: Linkage = option("ward", "Which two clusters merge next.")
    k: int | None = option(None, "Cut the tree into this many clusters.", metavar="K", at_least=1)
    height: Distance | None = option(
        None, "Cut the tree just above this height.", metavar="H", parse=parse_distance, at_least=0
    )
    gini: float = option(
        0.3,
        "How unequal --linkage genie lets the clusters' sizes grow. 1 is single linkage.",
        metavar="G",
        at_least=0,
        at_most=1,
    )

    def __post_init__(self) -> None:
        # A matrix may hold Euclidean distances, and only divisive needs the rows behind them.
        trusted = self.metric == "precomputed" and self.linkage != "divisive"
        if self.linkage in EUCLIDEAN_ONLY and self.metric != "euclidean" and not trusted:
            raise UsageError(
                f"--linkage {self.linkage} is Euclidean only: with --metric {self.metric}, "
                "use --linkage average, complete, weighted, single or genie"
            )
        super().__post_init__()
        if self.k is not None and self.height is not None:
            raise UsageError("-k and --height each cut the tree: give one of them")
        if self.linkage != "genie" and self.gini != DendrogramSettings.gini:
            raise UsageError("--gini needs --linkage genie")

    @property
    def cuts(self) -> bool:
        """Whether the tree is to be cut."""
        return self.k is not None or self.height is not None


@dataclass(frozen=True, kw_only=True)
class DendrogramOutputs(Settings):
    """Writing"""

    tree: str | None = option(None, "Also write the merges as a table.", metavar="FILE")
    leaf_names: str | None = option(
        None, "The column that names the rows in the picture.", metavar="COLUMN"
    )
    plot_kind: Literal["tree", "clusters"] = option(
        "tree", "Draw the tree, or the rows by cluster."
    )
