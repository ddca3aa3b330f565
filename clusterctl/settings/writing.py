"""How rows are written."""

from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.options import Settings, column_list, option


@dataclass(frozen=True, kw_only=True)
class Writing(Settings):
    """Writing"""

    output: str | None = option(
        None, "Write here, in the format of the extension.", short="-o", metavar="FILE"
    )
    to: Literal["csv", "tsv", "parquet", "jsonl", "geojson"] | None = option(
        None, "The output format."
    )


@dataclass(frozen=True, kw_only=True)
class Labelling(Writing):
    """Writing"""

    labels_only: bool = option(False, "Write the new columns alone.")
    keep: tuple[str, ...] = column_list("Write only these input columns beside the new ones.")
    name: str | None = option(
        None, "Call the new column cluster_NAME in place of cluster.", metavar="NAME"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name is not None and not (self.name.strip() and self.name.isprintable()):
            raise UsageError(f"--name must be printable text, not {self.name!r}")

    @property
    def column(self) -> str:
        """The name of the new column, and the start of the others' names."""
        return f"cluster_{self.name}" if self.name else "cluster"


@dataclass(frozen=True, kw_only=True)
class Listing(Settings):
    """Writing"""

    clusters: str | None = option(
        None,
        "Also write a row for each cluster: its size, centre and radius. With haversine, a .geojson"
        " file has outlines too.",
        metavar="FILE",
    )
