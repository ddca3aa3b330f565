"""How tables are read, which of their columns are clustered, and how rows are written."""

import re
from dataclasses import dataclass
from typing import Literal

from clusterctl.errors import UsageError
from clusterctl.settings.options import Settings, option

ScaleRule = Literal["auto", "none", "standard", "robust", "minmax"]
MissingRule = Literal["auto", "skip", "error", "mean", "marginalize"]


def column_list(help: str, short: str | None = None) -> tuple[str, ...]:
    """An option that lists columns. Commas are split later, since a name may contain one."""
    return option((), help, short=short, metavar="COLUMNS", repeatable=True)


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    """Reading"""

    data: str | None = option(
        None,
        "A CSV, TSV or Parquet file, a folder or a glob. Standard input if - or left out.",
        positional=True,
    )
    delimiter: str | None = option(
        None, "The character between cells. Detected if left out.", short="-d", metavar="CHAR"
    )
    decimal: Literal[".", ","] | None = option(None, "The decimal mark. Detected if left out.")
    no_header: bool = option(False, "The first row is data, not column names.")
    skip_rows: int | None = option(
        None, "Lines to skip above the header. Detected if left out.", metavar="N", at_least=0
    )
    encoding: str = option("utf-8", "The text encoding, such as cp1252.", metavar="NAME")
    na: tuple[str, ...] = option(
        (),
        "Another spelling of missing, everywhere or in one column. Repeatable.",
        metavar="[COLUMN=]VALUE",
        repeatable=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        separator = self.separator
        if separator is not None and not re.fullmatch(r'(?!["\r\n])[\x01-\x7f]', separator):
            raise UsageError(f"--delimiter must be one ASCII character or tab, not {separator!r}")
        try:
            b"\0\0\0\0".decode(self.encoding, errors="replace")
        except (LookupError, ValueError):
            raise UsageError(f"--encoding {self.encoding!r} is not a known encoding") from None

    @property
    def separator(self) -> str | None:
        """The delimiter as a character, since a tab is hard to type."""
        return "\t" if self.delimiter in ("tab", "\\t") else self.delimiter


@dataclass(frozen=True, kw_only=True)
class Choosing(Settings):
    """Features"""

    columns: tuple[str, ...] = column_list(
        "The columns to use: names, globs, positions from 1, or ranges such as 2..5.", "-c"
    )
    exclude: tuple[str, ...] = column_list("Columns to leave out.", "-x")
    log: tuple[str, ...] = column_list("Columns to replace by log(1+x).")
    scale: ScaleRule = option("auto", "How to put the columns on one scale.")
    missing: MissingRule = option("auto", "What to do with rows that have gaps.")


@dataclass(frozen=True, kw_only=True)
class Weighting(Settings):
    """Features"""

    weights: str | None = option(
        None, "A column that says how many times each row counts.", short="-w", metavar="COLUMN"
    )


@dataclass(frozen=True, kw_only=True)
class Writing(Settings):
    """Writing"""

    output: str | None = option(
        None, "Write here, in the format of the extension.", short="-o", metavar="FILE"
    )
    to: Literal["csv", "tsv", "parquet", "jsonl"] | None = option(None, "The output format.")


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
