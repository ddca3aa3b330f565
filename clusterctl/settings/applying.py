"""The options of the commands that apply a saved model."""

from dataclasses import dataclass

from clusterctl.settings.options import Settings, option


@dataclass(frozen=True, kw_only=True)
class DriftSettings(Settings):
    """Drift"""

    max_drift: float | None = option(
        None,
        "Exit with status 3, after writing, if the rows are further than this from the training"
        " data. 0.2 suits most jobs.",
        metavar="X",
        at_least=0,
    )


@dataclass(frozen=True, kw_only=True)
class OutlierSettings(Settings):
    """Outliers"""

    outlier_rate: float = option(
        0.01,
        "Flag rows that score worse than all but this share of the training rows.",
        metavar="RATE",
        at_least=0,
        below=1,
    )
    explain: bool = option(
        False, "Append cluster_reason: the columns that make an outlier unusual, worst first."
    )


@dataclass(frozen=True, kw_only=True)
class Naming(Settings):
    """Names"""

    names: tuple[str, ...] = option(
        (),
        "Each a cluster's number and its name, as in 0=Savers.",
        positional=True,
        repeatable=True,
    )
