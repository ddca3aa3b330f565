"""A profile as one HTML file that loads nothing from outside. The template escapes every value."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from clusterctl.core.profile.segments import Segment
from clusterctl.core.profile.wording import percent
from clusterctl.text import Grid, harmless


class Figure(NamedTuple):
    """A cell of the first page's table, with the heading and the last line of its column."""

    heading: str
    text: str
    detail: str
    overall: str


@dataclass(frozen=True, kw_only=True)
class Section:
    """What the report says of one segment."""

    segment: Segment
    color: str
    summary: Sequence[tuple[str, str, str]]  # a subject, its figure, and that of all rows
    figures: Sequence[Figure]
    findings: Grid
    outcomes: Grid
    texts: Sequence[str]
    typical: Grid | None


@dataclass(frozen=True, kw_only=True)
class Page:
    """Everything in the report."""

    title: str | None
    extent: str  # as in `4 segments in 200 rows`
    noun: str  # cluster or segment
    source: str
    verdict: str
    leading: Sequence[Section]  # those on the first page
    sections: Sequence[Section]
    left_out: int
    pictures: Mapping[str, bytes]  # PNG files by their descriptions; one is on the first page
    alternatives: Grid | None
    notes: Sequence[str]


def as_html(page: Page) -> str:
    """The report's text."""
    environment = Environment(
        loader=PackageLoader("clusterctl.files.write", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"percent": percent, "commas": "{:,}".format}
    environment.filters["base64"] = lambda png: b64encode(png).decode()
    return harmless(environment.get_template("profile.html").render(vars(page)), keep="\n\t")
