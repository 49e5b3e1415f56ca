"""What can be checked of the page without a browser."""

import re
from importlib.resources import files

from micrograd_plus.narration.recording import Recording
from micrograd_plus.render import player
from micrograd_plus.render.pictures.theme import COLOURS
from micrograd_plus.rules import OPERATIONS

WEB = files(player) / "web"


def test_the_page_knows_exactly_the_scalar_operations():
    table = (WEB / "primitives.js").read_text(encoding="utf-8").partition("const PRIMITIVES")[2]
    known = set(re.findall(r"^  (\w+):", table, re.MULTILINE))
    assert known == {"choose"} | {name for name, operation in OPERATIONS.items() if operation.on_floats}


def test_every_colour_has_a_dark_twin():
    assert set(re.findall(r"--dark-(\w+):", (WEB / "theme.css").read_text(encoding="utf-8"))) == set(COLOURS)


def test_every_style_and_script_is_in_the_page(neuron):
    page = player.page(neuron().recording)
    parts = [file for file in WEB.iterdir() if file.name.endswith((".js", ".css"))]
    assert [file.name for file in parts if file.read_text(encoding="utf-8") not in page] == []


def test_the_same_graph_gives_the_same_page_and_keeps_its_gradients(network):
    def page():
        model, loss = network()
        return player.page(Recording(loss)), model.parameters()

    (first, parameters), (second, _) = page(), page()
    assert first == second
    assert [parameter.grad for parameter in parameters] == [0] * 13
