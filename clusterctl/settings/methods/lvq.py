"""The settings of learning vector quantization."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.settings.options import MAX_CLUSTERS, Seeded, option


@dataclass(frozen=True, kw_only=True)
class LvqSettings(Seeded):
    """Learning vector quantization"""

    class_column: str | None = option(
        None, "The column that holds each row's known class. Required.", metavar="COLUMN"
    )
    prototypes: int = option(
        3, "Prototypes for each class.", metavar="N", at_least=1, at_most=MAX_CLUSTERS
    )
    variant: Literal["glvq", "lvq1"] = option(
        "glvq", "The rule: glvq descends a smooth count of errors, and lvq1 is Kohonen's."
    )
    learning_rate: float = option(
        0.1, "The first step's size. It falls evenly to 0.", metavar="X", above=0, below=1
    )
    epochs: int | None = option(
        None,
        "Passes over the rows. If left out: 100, or fewer for a large table.",
        metavar="N",
        at_least=0,
    )
