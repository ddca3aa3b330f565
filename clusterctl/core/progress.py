"""The callback through which a long computation says how far it is."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]  # stage, done, total if known


def silent(stage: str, done: float, total: float | None) -> None:
    """The progress callback of a caller who does not want to know."""
