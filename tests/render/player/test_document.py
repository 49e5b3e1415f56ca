"""What can be checked of the page without a browser."""

import operator
import re
from importlib.resources import files

import pytest

import micrograd_plus as mp
from micrograd_plus import Value
from micrograd_plus.narration.recording import Recording
from micrograd_plus.render import player
from micrograd_plus.render.pictures.theme import COLOURS
from micrograd_plus.render.player.replay import Replay
from micrograd_plus.render.player.script import script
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


@pytest.mark.parametrize("combine", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize("order", [1, -1])
def test_steps_that_differ_only_in_a_constant_have_the_same_sentences(combine, order):
    def sentences(*constants):
        terms = [combine(*[Value(0.5), each][::order]) for each in constants]
        return script(Replay(Recording(mp.dot(terms, terms))))["kinds"][:-1]

    assert sentences(1.375) == sentences(7.625) == sentences(1.375, 7.625, 2.125)


def test_steps_that_differ_only_in_a_constant_array_have_the_same_sentences():
    def count_sentences(terms):
        x = mp.Tensor([1.0] * 6)
        return len(script(Replay(Recording(sum((x ** ([at] * 6)).sum() for at in range(terms)))))["kinds"])

    assert count_sentences(5) == count_sentences(9)
