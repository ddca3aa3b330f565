"""How a Gaussian mixture is fitted."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.options import MAX_CLUSTERS, Seeded, Settings, option, parse_k

SHAPES = (
    *("EII", "VII"),
    *("EEI", "VEI", "EVI", "VVI"),
    *("EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"),
)
ALIASES = {"full": "VVV", "tied": "EEE", "diag": "VVI", "spherical": "VII"}
STARTS = ("kmeans", "kmeans++", "random")


def shapes_named(text: str) -> tuple[str, ...]:
    """mclust's names for a list of shapes such as `full,EEV`, or for `all`."""
    if text.strip().lower() == "all":
        return SHAPES
    shapes = []
    for name in map(str.strip, text.split(",")):
        shapes.append(ALIASES.get(name.lower(), name.upper()))
        if shapes[-1] not in SHAPES:
            known = ", ".join((*ALIASES, *SHAPES))
            raise UsageError(f"--covariance must be all, or a list from {known}; not {name!r}")
    return tuple(dict.fromkeys(shapes))


@dataclass(frozen=True, kw_only=True)
class MixtureFitting(Seeded):
    """Mixture"""

    covariance: str | None = option(
        None,
        "Shapes to try, with commas: full, tied, diag, spherical, or mclust's EII to VVV. "
        "By default all, but full for fit-gmm with one k.",
        metavar="SHAPES",
    )
    noise: bool = option(
        False, "Add a uniform component for rows that belong to no cluster. They are labelled -1."
    )
    max_iter: int = option(1000, "The most EM iterations in a run.", metavar="N", at_least=0)
    tol: float | None = option(
        None,
        "Stop when less log-likelihood than this, per row, is left to gain. "
        "By default from 1e-6 on small tables to 1e-4 on long ones and 1e-2 on wide ones.",
        metavar="X",
        at_least=0,
    )
    reg: float = option(
        1e-8,
        "The variance floor, as a share of each column's variance. 0 turns the floor off.",
        metavar="X",
        at_least=0,
        below=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.covariance is not None:
            shapes_named(self.covariance)


@dataclass(frozen=True, kw_only=True)
class MixtureSettings(MixtureFitting):
    """Mixture"""

    k: int | range | None = option(
        None,
        "The number of clusters, or a range to choose from by BIC, as in 2..12.",
        metavar="K",
        parse=parse_k,
        at_least=1,
        at_most=MAX_CLUSTERS,
    )
    init: str | None = option(
        None,
        "How to start: kmeans, kmeans++, random, a saved model, or a table of centres. "
        "By default the starts vary.",
        metavar="START",
    )
    n_init: int | None = option(
        None,
        "Make this many starts and keep the best, in place of the default search.",
        metavar="N",
        at_least=1,
        at_most=10_000,
    )
    bayesian: bool = option(
        False, "Fit variationally with a Dirichlet-process prior: -k is then a ceiling."
    )

    @property
    def chooses(self) -> bool:
        """Whether BIC is to settle k or the shape."""
        several = len(shapes_named(self.covariance or "full")) > 1
        return not self.bayesian and (several or not isinstance(self.k, int))


@dataclass(frozen=True, kw_only=True)
class MixtureOutputs(Settings):
    """Writing"""

    proba: bool = option(False, "Also append each cluster's probability.")
    trace: str | None = option(
        None, "Write one JSON line for each iteration of the winning run.", metavar="FILE"
    )
    truth: str | None = option(
        None, "A column of true labels, for the accuracy. It is not a feature.", metavar="COLUMN"
    )
    plot_kind: Literal["contours", "probability", "steps", "convergence"] = option(
        "contours", "What --plot draws."
    )


@dataclass(frozen=True, kw_only=True)
class SampleSettings(Seeded):
    """Sampling"""

    rows: int = option(1000, "How many rows to draw.", metavar="N", at_least=0)
