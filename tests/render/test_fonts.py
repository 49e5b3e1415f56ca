import pytest
from fontTools.ttLib import TTFont

from micrograd_plus.render.pictures.fonts import font_file, text_width


@pytest.mark.parametrize("bold", [False, True])
def test_the_listed_widths_are_those_of_the_font_that_is_drawn(bold):
    with TTFont(font_file(bold)) as font:
        widths = {chr(code): font["hmtx"][glyph][0] for code, glyph in font.getBestCmap().items()}
        em = font["head"].unitsPerEm
    assert {letter: text_width(letter, em, bold) for letter in widths} == widths
