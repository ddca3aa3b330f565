"""Numbers and names as a reader wants them."""

import math
import re

YES = {"yes", "y", "true", "1"}
NO = {"no", "n", "false", "0"}


def spoken(name: str, *, split: bool = True) -> str:
    """`CASH_ADVANCE`, `cashAdvance` and `Cash advance` as `cash advance`. `DSL` stays as it is."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name) if split else name
    words = spaced.replace("_", " ").split()
    shouted = name.isupper() and len(name) > 3
    lowered = (word.lower() if shouted or (word[1:].islower()) else word for word in words)
    return " ".join(lowered) or name


def readable(value: float, spread: float = math.inf, usual: float = 0.0) -> str:
    """Three digits of the value, or of a larger `usual` one; more if `spread` would not show."""
    if not math.isfinite(value):
        return "-"
    if value == 0:
        return "0"
    size = math.floor(math.log10(max(abs(value), usual)))
    finest = min(size, math.floor(math.log10(3 * spread))) if 0 < spread < math.inf else size
    if not -5 < size < 13:
        return f"{value:.{min(size - finest + 3, 17)}g}"
    comma = "," if size > 3 or spread > 100 else ""  # a year has none
    text = f"{value:z{comma}.{min(max(2 - finest, 0), 16 - size)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float) -> str:
    """A share that never rounds to 0% or 100% unless it is that."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"


def short(text: str, letters: int = 60) -> str:
    """The start of a long text."""
    return text if len(text) <= letters else f"{text[: letters - 1]}…"
