"""What a command that reports, rather than labels rows, hands over to be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from clusterctl.text import Grid, Part

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Picture = Callable[[], "Figure"]  # called only if a picture was asked for


@dataclass(frozen=True)
class Report:
    """One result, in the forms that a report command can write."""

    table: Grid  # CSV
    record: Any  # JSON
    parts: Sequence[Part] | None = None  # on a terminal, if not just the table
    page: Callable[[], str] | None = None  # HTML
