"""Letters outside matplotlib's own font are drawn in an installed one, or get one warning."""

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from clusterctl.plots import fonts
from clusterctl.plots.canvas import new_axes, render


@pytest.fixture
def system(tmp_path, monkeypatch):
    """A system with a damaged font, and one that has only 高, drawn as a triangle."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((400, 800))
    pen.lineTo((800, 0))
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "high"])
    font.setupCharacterMap({ord("高"): "high"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "high": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (800, 0), "high": (800, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Triangle", "styleName": "Regular", "psName": "Triangle"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "triangle.ttf")
    (tmp_path / "damaged.ttf").write_text("not a font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir())))
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    monkeypatch.setattr(fonts, "_installed", fonts._installed.__wrapped__)


def test_any_installed_font_that_has_the_letters_is_used(system):
    figure, axes = new_axes()
    axes.set_yticks([0], ["高 é"])
    warnings = []
    assert b"Triangle" in render(figure, "svg", warnings.append)
    assert not warnings


def test_letters_that_no_font_has_get_one_warning(system):
    figure, axes = new_axes("무게")
    axes.set_xlabel("高さ")
    warnings = []
    render(figure, "png", warnings.append)
    (warning,) = warnings
    assert "'さ'" in warning and "boxes" in warning
