"""What is in sight, and how large, in frames as small as a notebook's or a phone's."""

import random

import pytest

import micrograd_plus as mp
from micrograd_plus import nn
from micrograd_plus.narration.text import number
from tests import pictured

NOTEBOOK, PHONE = (860, 640), (375, 700)

_OUT_OF_SIGHT = """([inner, outer]) => {
    const room = document.querySelector(outer).getBoundingClientRect();
    const parts = [...document.querySelectorAll(inner)].map((part) => part.getBoundingClientRect());
    const isOut = (part) => part.left < room.left || part.right > room.right
        || (outer === "#stage" && (part.top < room.top || part.bottom > room.bottom));
    return parts.length ? parts.filter(isOut).length : null;
}"""
_SMALLEST_TEXT = """(texts) => Math.min(
    ...texts.map((text) => text.getAttribute("font-size") * text.getScreenCTM().a))"""


@pytest.fixture(autouse=True)
def _no_gliding(player):
    player.page.emulate_media(reduced_motion="reduce")
    yield
    player.page.emulate_media(reduced_motion="no-preference")


def out_of_sight(player, inner, outer="#stage"):
    """How many of these parts stick out, or None if there are none. A panel may scroll up and down."""
    return player.page.evaluate(_OUT_OF_SIGHT, [inner, outer])


def deep_network():
    random.seed(0)
    return nn.MLP(2, [3, 3, 3, 1])([1.0, 2.0])


@pytest.mark.parametrize("size", [NOTEBOOK, PHONE])
@pytest.mark.parametrize("case", [deep_network, pictured.four_examples, pictured.attention])
def test_it_opens_legibly_and_offers_the_whole(player, case, size):
    player.open(case(), size=size)
    assert player.page.eval_on_selector_all("#sheet text", _SMALLEST_TEXT) >= 12
    assert player.page.is_visible("#zoom-fit.cropped")
    player.press("0")
    assert out_of_sight(player, ".node") == 0
    assert not player.page.is_visible("#zoom-fit.cropped")


@pytest.mark.parametrize("size", [NOTEBOOK, PHONE])
def test_stepping_keeps_the_text_legible_and_the_work_in_sight(player, size):
    player.open(deep_network(), size=size)
    steps = player.page.evaluate(f"""() => player.view.steps.map(() => {{
        document.getElementById("next").click();
        const smallest = ({_SMALLEST_TEXT})([...document.querySelectorAll("#sheet text")]);
        const lit = document.querySelectorAll(".node.lit").length;
        return [smallest, lit - ({_OUT_OF_SIGHT})([".node.lit", "#stage"])];
    }})""")
    assert len(steps) > 50
    assert all(smallest >= 12 and in_sight for smallest, in_sight in steps)


def test_on_a_phone_the_bar_stays_on_the_screen_however_deep_one_goes(player):
    player.open(pictured.four_examples(), size=PHONE)
    assert out_of_sight(player, "#zoom-fit") == 0
    player.page.click("#levels >> text=Layers")
    for _ in range(2):
        player.page.evaluate("player.open(player.view.boxes.find((box) => /layer|neuron/.test(box.role)))")
        assert out_of_sight(player, "#close, #zoom-fit, #levels") == 0
    assert out_of_sight(player, "header :is(button:not([hidden]), input)", "body") == 0


def test_on_a_phone_the_result_is_in_sight_beside_any_slider(player):
    explanation = player.open(deep_network(), "tab=sliders", size=PHONE)
    player.page.locator("#descend").scroll_into_view_if_needed()
    panel, readout = (player.page.locator(each).bounding_box() for each in ("#panel", ".readout"))
    assert abs(readout["y"] - panel["y"]) < 2
    assert player.text(".readout b") == number(explanation.recording.root.data)


def test_a_finger_drags_an_embedded_picture_only_where_it_is_too_tall(player, neuron, tmp_path):
    cells = neuron()._repr_html_() + mp.explain(pictured.four_examples())._repr_html_()
    (tmp_path / "cells.html").write_text("<meta charset=utf-8>" + cells, encoding="utf-8")
    player.page.set_viewport_size({"width": 390, "height": 700})
    player.page.goto((tmp_path / "cells.html").as_uri())
    short, tall = player.page.frames[1:]
    action = "() => getComputedStyle(document.getElementById('frame')).touchAction"
    for frame in short, tall:
        frame.wait_for_selector(".node")
    tall.evaluate("player.stage.camera.zoom(2)")
    assert [short.evaluate(action), tall.evaluate(action)] == ["pan-y", "none"]
    short.click("#enlarge")
    short.wait_for_function("() => document.fullscreenElement")
    assert short.evaluate(action) == "none"
    short.evaluate("document.exitFullscreen()")


@pytest.mark.parametrize("size", [NOTEBOOK, PHONE])
def test_pointing_at_a_cell_brings_its_link_into_sight_and_keeps_the_text_legible(player, size):
    player.open(deep_network(), "tab=matrix", size=size)
    for cell in player.page.locator(".product > figure:first-child .cell").all()[::2]:
        cell.hover()
        assert out_of_sight(player, "#sheet .hovered:not(.node)") == 0
        assert player.page.eval_on_selector_all("#sheet text", _SMALLEST_TEXT) >= 12


@pytest.mark.parametrize("size", [NOTEBOOK, PHONE])
@pytest.mark.parametrize("tab", ["matrix", "sliders"])
def test_a_narrow_panel_cuts_nothing_off(player, tab, size):
    player.open(deep_network(), f"tab={tab}", size=size)
    assert out_of_sight(player, "#panel :is(button, .cell, .working)", "#panel") == 0
    cut = "parts => parts.filter((part) => part.scrollWidth > part.clientWidth).length"
    assert player.page.eval_on_selector_all(".working", cut) == 0


def test_the_chosen_slider_brings_its_link_into_sight(player):
    player.open(deep_network(), "tab=sliders", size=NOTEBOOK)
    for row in (0, 18):
        player.page.click(f".slider .name >> nth={row}")
        assert out_of_sight(player, "#sheet .selected") == 0
