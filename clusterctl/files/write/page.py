"""A profile as one HTML page that loads nothing from outside. The template escapes every value."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined

from clusterctl.core.profile.segments import Profile, Segment
from clusterctl.core.profile.wording import percent
from clusterctl.text import harmless


class Cells(Protocol):
    """A table that is ready to read."""

    @property
    def header(self) -> Sequence[str]: ...
    @property
    def rows(self) -> Sequence[Sequence[Any]]: ...


@dataclass(frozen=True)
class Section:
    """One cluster's part of the page."""

    title: str
    color: str
    segment: Segment
    findings: Cells
    typical: Cells


def profile_page(
    profile: Profile,
    sections: Sequence[Section],
    pictures: Mapping[str, bytes],
    notes: Sequence[str],
) -> str:
    """The page. `pictures` are PNG files, by their descriptions."""
    environment = Environment(
        loader=PackageLoader("clusterctl.files.write", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"percent": percent, "commas": "{:,}".format}
    encoded = {words: b64encode(png).decode() for words, png in pictures.items()}
    template = environment.get_template("profile.html")
    page = template.render(profile=profile, sections=sections, pictures=encoded, notes=notes)
    return harmless(page, keep="\n\t")
