"""How tables are read."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from clusterctl.errors import UsageError
from clusterctl.settings.options import Settings, option

DateOrder: TypeAlias = Literal["dmy", "mdy"]


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    """Reading"""

    data: str | None = option(
        None,
        "A table (CSV, TSV, Parquet, workbook, JSON lines or Arrow), a folder or a glob. "
        "Standard input if - or left out.",
        positional=True,
    )
    delimiter: str | None = option(
        None, "The character between cells. Detected if left out.", short="-d", metavar="CHAR"
    )
    decimal: Literal[".", ","] | None = option(None, "The decimal mark. Detected if left out.")
    date_order: DateOrder | None = option(
        None, "Whether 01/02/2024 has the day or the month first. Detected if left out."
    )
    header: bool = option(False, "The first row is column names, even if they are numbers.")
    no_header: bool = option(False, "The first row is data, not column names.")
    skip_rows: int | None = option(
        None, "Lines to skip above the header. Detected if left out.", metavar="N", at_least=0
    )
    no_footer: bool = option(False, "The last rows are data, even if they look like totals.")
    sheet: str | None = option(
        None, "A workbook's sheet, by name or number. Detected if left out.", metavar="NAME"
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
        if self.header and self.no_header:
            raise UsageError("--header and --no-header contradict each other: give one")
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
