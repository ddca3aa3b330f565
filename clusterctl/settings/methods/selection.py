"""How the number of clusters is chosen."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.methods.mixture import MixtureFitting
from clusterctl.settings.options import MAX_CLUSTERS, Settings, option, parse_k

Criterion = Literal[
    "bic", "aic", "icl", "cv", "silhouette", "calinski-harabasz", "davies-bouldin", "elbow"
]
LIKELIHOOD_CRITERIA = ("bic", "aic", "icl", "cv")
HIGHER_IS_BETTER = ("cv", "silhouette", "calinski-harabasz", "elbow")


@dataclass(frozen=True, kw_only=True)
class SelectionSettings(MixtureFitting):
    """Selection"""

    criterion: Criterion | None = option(
        None, "What decides. By default bic, or silhouette with --method kmeans."
    )
    method: Literal["gmm", "kmeans"] = option("gmm", "The kind of model to compare.")
    k: int | range | None = option(
        None,
        "The numbers to try, as in 2..12. By default up to 9, and up to 30 while the last wins.",
        metavar="RANGE",
        parse=parse_k,
        at_least=1,
        at_most=MAX_CLUSTERS,
    )
    stability: int | None = option(
        None,
        "Refit on N resamples of the rows, and report how well the labels agree.",
        metavar="N",
        at_least=1,
        at_most=1000,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "gmm" and self.criterion == "elbow":
            raise UsageError("--criterion elbow needs --method kmeans")
        if self.method == "kmeans" and self.criterion in LIKELIHOOD_CRITERIA:
            raise UsageError(
                f"k-means has no likelihood for --criterion {self.criterion}:"
                " use silhouette, calinski-harabasz, davies-bouldin or elbow"
            )
        if self.method == "kmeans" and (self.covariance or self.noise):
            raise UsageError(f"--{'noise' if self.noise else 'covariance'} needs --method gmm")

    @property
    def deciding(self) -> Criterion:
        """The criterion, with the method's default filled in."""
        return self.criterion or ("bic" if self.method == "gmm" else "silhouette")


@dataclass(frozen=True, kw_only=True)
class SelectionOutputs(Settings):
    """Writing"""

    print_k: bool = option(False, "Write just the chosen number.")
