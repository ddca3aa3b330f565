"""What a profile reads, and how much it says."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.settings.options import Seeded, Settings, column_list, option


@dataclass(frozen=True, kw_only=True)
class Profiling(Settings):
    """Profile"""

    cluster_column: str = option(
        "cluster", "The column of labels: numbers or text. -1 is noise.", metavar="COLUMN"
    )
    plot_kind: Literal["heatmap", "ranges", "clusters"] = option("heatmap", "What --plot draws.")


@dataclass(frozen=True, kw_only=True)
class Presenting(Settings):
    """Report"""

    outcome: tuple[str, ...] = column_list(
        "Columns to report for each cluster with an interval, and to keep out of its description."
    )
    value: str | None = option(
        None, "An amount, such as revenue: gives each cluster's share of it.", metavar="COLUMN"
    )
    title: str | None = option(None, "The title of the HTML report.", metavar="TEXT")


@dataclass(frozen=True, kw_only=True)
class ProfileSettings(Presenting, Seeded):
    """Profile"""

    top: int = option(
        5, "The most columns, text values and words to list for a cluster.", metavar="N", at_least=1
    )
    examples: int = option(
        3, "Typical rows to show for a cluster.", metavar="N", at_least=0, at_most=100
    )
    rule_columns: int = option(
        3, "The most columns that a cluster's rule may use.", metavar="N", at_least=1, at_most=10
    )
