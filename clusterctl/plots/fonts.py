"""Installed fonts for the letters that matplotlib's own font lacks, such as Chinese ones."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, fontManager, get_font
from matplotlib.text import Text

OWN_FONT = "DejaVu Sans"


def choose_fonts(figure: Figure) -> set[str]:
    """Give the figure's texts the fonts that they need. Return the letters that no font has."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    letters = {letter for text in texts for letter in text.get_text()} - {"\n"}
    families, lacking = [OWN_FONT], _lacking(OWN_FONT, letters)
    while lacking and _installed():
        family = min(_installed(), key=lambda name: len(_lacking(name, lacking)))
        if (rest := _lacking(family, lacking)) == lacking:
            break
        families, lacking = [*families, family], rest
    for text in texts:
        text.set_fontfamily(families)
    return lacking


def _lacking(family: str, letters: set[str]) -> set[str]:
    font = get_font(fontManager.findfont(FontProperties(family=[family])))
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


@cache
def _installed() -> list[str]:
    """The system's font families, sans-serif first. matplotlib's saved list may be out of date."""
    names = {entry.name for entry in _system_fonts()}
    return sorted(names, key=lambda name: ("Sans" not in name, name))


def _system_fonts() -> Iterator[FontEntry]:
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
            fontManager.addfont(path)
            yield fontManager.ttflist[-1]
