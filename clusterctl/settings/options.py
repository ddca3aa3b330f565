"""How a setting is declared.

One dataclass field gives the flag, default, bounds, help line, man page entry and record in the
model file. The first line of a class's docstring heads its options in the help.
"""

import math
import operator
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from types import UnionType
from typing import Any, Literal, Self, TypeVar, Union, get_args, get_origin

from clusterctl.errors import UsageError

T = TypeVar("T")

MAX_CLUSTERS = 10_000


@dataclass(frozen=True)
class Option:
    """What a field's name, type and default leave unsaid."""

    help: str
    short: str | None = None
    metavar: str | None = None  # FILE is written; MODEL, START and positional paths are read
    parse: Callable[[str], Any] | None = None  # from the typed text; raises ValueError
    repeatable: bool = False  # the field is a tuple of the text of each use
    positional: bool = False
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None

    def check(self, flag: str, number: float) -> None:
        """Refuse a number that is out of bounds or not finite."""
        if isinstance(number, float) and not math.isfinite(number):
            raise UsageError(f"{flag} must be a finite number, not {number}")
        for words, holds, bound in (
            ("at least", operator.ge, self.at_least),
            ("above", operator.gt, self.above),
            ("at most", operator.le, self.at_most),
            ("below", operator.lt, self.below),
        ):
            if bound is not None and not holds(number, bound):
                raise UsageError(f"{flag} must be {words} {bound:,}, not {number}")


def option(default: T, help: str, **details: Any) -> T:
    """Declare a setting. `details` are the other fields of `Option`."""
    return field(default=default, metadata={"option": Option(help, **details)})


def column_list(help: str, short: str | None = None) -> tuple[str, ...]:
    """An option that lists columns. Commas are split later, since a name may contain one."""
    return option((), help, short=short, metavar="COLUMNS", repeatable=True)


def flag(name: str) -> str:
    """The command-line spelling of a field's name."""
    return f"-{name}" if name == "k" else f"--{name.replace('_', '-')}"


def choices(annotation: Any) -> tuple[str, ...]:
    """The values of a `Literal`, or of a `Literal | None`; empty for any other type."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for member in get_args(annotation) for choice in choices(member))


@cache
def _kinds(annotation: Any) -> tuple[Any, ...]:
    """The classes that a field's values may have."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return tuple(str if choices(each) else get_origin(each) or each for each in members)


def _converted(flag: str, value: Any, annotation: Any, *, repeatable: bool) -> Any:
    """A value of the field's own type, since Python callers and model files can give any."""
    value = value.item() if isinstance(value, Real) and hasattr(value, "item") else value  # NumPy's
    if repeatable and isinstance(value, str | Iterable):
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    kinds = _kinds(annotation)
    if isinstance(value, kinds) or (float in kinds and isinstance(value, int)):
        return value
    raise UsageError(f"{flag} cannot be {value!r}")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of options, checked when it is made."""

    def record(self) -> dict[str, Any]:
        """The settings as plain values, for a model file. A range is spelt as it is typed."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: f"{value[0]}..{value[-1]}" if isinstance(value, range) else value
            for name, value in values.items()
        }

    def inheriting(self, record: Mapping[str, Any], given: Container[str]) -> Self:
        """These settings, with those of a model's `record` in place of any that were not given."""
        options = {each.name: each.metadata["option"] for each in fields(self)}
        values = {
            name: parse(value)
            if (parse := options[name].parse) and isinstance(value, str)
            else value
            for name, value in record.items()
            if name in options and name not in given and value is not None
        }
        return replace(self, **values)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, declared = getattr(self, each.name), each.metadata.get("option")
            if declared is None or value is None:
                continue
            value = _converted(flag(each.name), value, each.type, repeatable=declared.repeatable)
            object.__setattr__(self, each.name, value)
            if isinstance(value, range):
                if not value:
                    raise UsageError(f"{flag(each.name)} is an empty range: write it as LOW..HIGH")
                declared.check(flag(each.name), value[0])
                declared.check(flag(each.name), value[-1])
            elif isinstance(value, int | float):
                declared.check(flag(each.name), value)
            elif (
                isinstance(value, str) and (allowed := choices(each.type)) and value not in allowed
            ):
                listed = ", ".join(allowed)
                raise UsageError(f"{flag(each.name)} must be one of {listed}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class Seeded(Settings):
    """The settings of anything that makes random choices."""

    seed: int = option(0, "Seed for every random choice.", metavar="N", at_least=0)


def parse_k(text: str) -> int | range:
    """A number of clusters, `3`, or an inclusive range of them, `2..12`."""
    match = re.fullmatch(r"\s*(\d+)\s*(?:(?:\.\.|-)\s*(\d+)\s*)?", text)
    if not match:
        raise ValueError("expected a number, as in 3, or a range, as in 2..12")
    return range(int(match[1]), int(match[2]) + 1) if match[2] else int(match[1])


def parse_size(text: str) -> int:
    """Bytes, from `512M` or `1.5G`."""
    match = re.fullmatch(r"(\d+\.?\d*)\s*([KMGT]?)I?B?", text.strip().upper())
    if not match:
        raise ValueError("expected a size, as in 512M or 4G")
    return int(float(match[1]) * (1 << 10 * ["", "K", "M", "G", "T"].index(match[2])))
