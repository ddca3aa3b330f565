"""Which columns are clustered, and how."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.settings.options import Settings, column_list, option

ScaleRule = Literal["auto", "none", "balanced", "standard", "robust", "minmax"]
MissingRule = Literal["auto", "skip", "error", "nearest", "mean", "marginalize"]


@dataclass(frozen=True, kw_only=True)
class Choosing(Settings):
    """Features"""

    columns: tuple[str, ...] = column_list(
        "The columns to use: names, globs, positions from 1, or ranges such as 2..5.", "-c"
    )
    exclude: tuple[str, ...] = column_list("Columns to leave out.", "-x")
    categorical: tuple[str, ...] = column_list(
        "Columns of unordered categories, even if written as digits. auto takes all text and"
        " true/false columns that have few values. none keeps two-valued numbers as numbers."
    )
    ordinal: tuple[str, ...] = option(
        (),
        "Columns of ordered words, lowest first. Repeatable.",
        metavar="COLUMNS=WORDS",
        repeatable=True,
    )
    log: tuple[str, ...] = column_list("Columns to replace by log(1+x).")
    transform: Literal["auto", "none"] | None = option(
        None,
        "Whether to straighten skewed columns. If left out, auto for mixtures and segment, unless"
        " a start or --log is given, and otherwise none.",
    )
    scale: ScaleRule = option("auto", "How to put the columns on one scale.")
    missing: MissingRule = option("auto", "What to do with rows that have gaps.")


@dataclass(frozen=True, kw_only=True)
class Weighting(Settings):
    """Features"""

    weights: str | None = option(
        None,
        "A column of counts, or of relative weights if any has a fraction.",
        short="-w",
        metavar="COLUMN",
    )
