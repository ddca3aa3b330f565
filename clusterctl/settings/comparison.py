"""What `compare` compares."""

from dataclasses import dataclass

from clusterctl.errors import UsageError
from clusterctl.settings.options import Settings, column_list, option


@dataclass(frozen=True, kw_only=True)
class ComparisonSettings(Settings):
    """Comparison"""

    old: str = option("", "The earlier labelled table.", positional=True)
    new: str = option("", "The later labelled table.", positional=True)
    key: tuple[str, ...] = column_list("The columns that identify a row. Row order if left out.")
    cluster_column: tuple[str, ...] = option(
        (),
        "The column of clusters, if not cluster. Give it twice if NEW has another name for it.",
        metavar="COLUMN",
        repeatable=True,
    )
    changes: str | None = option(
        None, "Also write a row for each key that moved, joined or left.", metavar="FILE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.old == self.new == "-":
            raise UsageError("only one of the two tables can be standard input")
        if len(self.cluster_column) > 2:
            raise UsageError("give --cluster-column once, or twice: for OLD and for NEW")
