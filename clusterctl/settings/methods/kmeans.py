"""The settings of k-means."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.settings.options import MAX_CLUSTERS, Seeded, Settings, option, parse_k

Criterion = Literal["silhouette", "calinski-harabasz", "davies-bouldin", "elbow"]

STARTS = ("kmeans", "kmeans++", "random")


@dataclass(frozen=True, kw_only=True)
class KMeansSettings(Seeded):
    """K-means"""

    k: int | range | None = option(
        None,
        "The number of clusters, or a range such as 2..12 to choose from. Chosen if left out.",
        metavar="K",
        parse=parse_k,
        at_least=1,
        at_most=MAX_CLUSTERS,
    )
    init: str = option(
        "kmeans",
        "The start: kmeans (a search for the best optimum), kmeans++, random, "
        "a saved model, or a table of centres.",
        metavar="START",
    )
    n_init: int | None = option(
        None,
        "Starts to try. If left out: one, or a few when the search is quick.",
        metavar="N",
        at_least=1,
        at_most=10_000,
    )
    max_iter: int = option(300, "The most times that centres move.", metavar="N", at_least=1)
    tol: float | None = option(
        None,
        "Stop when a move gains less than this share of the inertia. "
        "If left out: at most 3e-5, and next to 0 for a small table.",
        metavar="X",
        at_least=0,
    )


@dataclass(frozen=True, kw_only=True)
class KMeansOutputs(Settings):
    """Writing"""

    trace: str | None = option(
        None, "Write every iteration's centres and inertia as JSON lines.", metavar="FILE"
    )
    plot_kind: Literal["clusters", "convergence", "criterion"] = option(
        "clusters", "What --plot draws. criterion is the curve from which k was chosen."
    )
