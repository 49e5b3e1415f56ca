"""Folding, paths, the matrix and the quiz, in Chromium."""

import random

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Value, nn
from micrograd_plus.narration.quiz import questions
from micrograd_plus.narration.text import number
from tests import pictured


def choose_level(player, name):
    player.page.click(f"#levels >> text={name}")


def test_folded_parts_open_and_close_and_no_number_changes(player, network):
    player.open(network()[1], "step=end")
    choose_level(player, "Layers")
    outputs = player.box("layer 1 · tanh").locator(".value").all_text_contents()
    player.box("layer 1 · tanh").locator(".opener").click()
    assert player.texts(".node.neuron .value") == outputs
    inner = player.page.locator(".node.neuron").first.locator(".value, .grad").all_text_contents()
    player.page.locator(".node.neuron").first.dblclick()
    assert len(player.texts("#trail button:not(.pill)")) == 2
    assert player.page.locator(".node.operation").last.locator(".value, .grad").all_text_contents() == inner
    player.press("Escape")
    assert player.texts(".node.neuron .value") == outputs
    player.page.click("#close")
    assert player.box("layer 1 · tanh").is_visible()


def test_every_view_tells_steps_of_the_one_pass(player, network):
    texts = [step.text for step in player.open(network()[1]).steps]
    for view in range(player.page.evaluate("player.data.views.length")):
        shown = player.page.evaluate(f"player.showView(player.data.views[{view}]), player.view.steps")
        assert shown and player.narration() == [texts[step] for step in shown]


def test_changing_the_level_keeps_the_moment(player, network):
    player.open(network()[1])
    choose_level(player, "Neurons")
    player.page.fill("#scrub", "14")
    told = player.texts("#caption .clause")
    choose_level(player, "Operations")
    assert player.texts("#caption .clause") == told


def test_the_keyboard_alone_opens_a_box_and_asks_for_paths(player, network):
    player.open(network()[1], "tab=matrix")
    player.press("ArrowDown", "ArrowDown", "ArrowDown", "o")
    assert player.page.is_visible("#close")
    player.press("ArrowUp", "Enter")
    assert player.page.locator(".path").count() == 1
    player.press("Escape")
    assert player.page.evaluate("document.activeElement.matches('.node.neuron')")


def test_a_click_lists_and_lights_the_paths(player):
    x, w = Value(2.0), Value(0.5)
    a = w * x
    out = a.tanh() * x.sin() + a
    explanation = player.open(out)
    player.box("x").click()
    why = explanation.why(x)
    assert player.texts(".path .amount b") == [number(path.product) for path in why.paths]
    assert player.texts(".path >> nth=0 >> .stop") == ["out", "a", "x"]
    assert player.texts(".node:not(.on-path) .title") == ["w"]
    player.page.hover(".path >> nth=0")
    assert sorted(player.texts(".edge.on-path .slope")) == ["× 0.5", "× 1"]
    player.page.click("#tabs [name=steps]")
    assert player.page.locator(".on-path").count() == 0


def test_countless_paths_become_the_largest_few_and_a_remainder(player):
    x = y = Value(1.0, label="x")
    for at in range(200):
        y = y * (0.5 + at / 1000) + y * 0.4
    why = player.open(y, "tab=paths&node=x").why(x, top=8)
    assert "About 1.607e+60 paths" in player.text("#panel")
    assert player.texts(".path .amount b") == [number(path.product) for path in why.paths]
    assert player.text(".remainder b") == number(why.remainder)


def test_the_cause_of_a_zero_gradient_is_named_while_it_holds(player, neuron):
    why = player.open(neuron(w=-1, activation=mp.relu), "tab=paths&node=w").why("w")
    assert player.texts(".cause") == [cause.text for cause in why.causes] != []
    assert player.texts(".factor.zero") == ["× 0"]
    player.page.click("#tabs [name=sliders]")
    player.type_number("w", 1)
    player.page.click("#tabs [name=paths]")
    assert player.texts(".cause, .factor.zero") == []


@pytest.mark.parametrize("as_dense", [False, True])
def test_a_layer_is_a_matrix_whose_cells_and_links_light_each_other(player, as_dense):
    random.seed(2)
    mlp = nn.MLP(3, [2, 1], activation="tanh")
    weights = np.array([[w.data for w in neuron.w] for neuron in mlp.layers[0].neurons])
    x = np.array([1.0, -2.0, 0.5])
    loss = mlp.to_dense()(x[None]).sum() if as_dense else mlp(x.tolist())
    player.open(loss)
    player.page.click("#tabs [name=matrix]")
    expected = [*weights.flat, *x, 0, 0, *(weights @ x)]
    assert player.texts(".product >> nth=0 >> .cell") == [number(each) for each in expected]

    player.page.hover(".grid .cell >> nth=5")
    assert player.texts(".edge.hovered text") == [number(weights[1, 2])]
    player.page.hover(f".edge.weight:has-text('{number(weights[0, 1])}') text")
    assert player.texts(".cell.hovered") == [number(weights[0, 1]), "−2", "0", number(weights[0] @ x)]

    player.page.click("[name=Gradients]")
    mlp(x.tolist()).backward()
    assert player.text(".grid .cell") == number(mlp.layers[0].neurons[0].w[0].grad)


def test_arrays_that_open_as_ranges_have_a_level_with_their_numbers(player):
    player.open(pictured.attention(), "step=end")
    assert player.page.locator("#sheet .cell").count() == 0
    choose_level(player, "Operations")
    assert player.page.locator("#sheet .cell").count() > 100


def test_the_quiz_hides_the_number_until_it_is_answered(player, neuron):
    player.open(neuron())
    player.press("q")
    assert player.numbers_in("p")[0] == "?"
    assert "1.5" not in player.page.inner_text("body")
    player.page.keyboard.type("3/2\n")
    assert player.numbers_in("p")[0] == "1.5"
    assert "1 of 1" in player.text(".score")
    player.press("Enter")
    assert player.numbers_in("z")[0] == "?"
    player.page.click("#reveal")
    assert player.numbers_in("z")[0] == "1"
    assert "1 of 2" in player.text(".score")


def test_wrong_answers_get_the_hints_that_the_terminal_gives(player):
    x = Value(2.0)
    a = 3 * x
    last = player.open((a + x) * 5, "step=8&quiz=1").steps[-1]
    assert (last.local, last.contribution, last.total) == (3, 15, 20)
    assert player.numbers_in("x")[1] == "grad 5 + …"
    hints = set()
    for typed in ("3", "15", "−20", "77"):
        player.page.fill("#answer", typed)
        player.press("Enter")
        assert player.text(".verdict") == questions(last)[-1].check(typed).message
        hints.add(player.text(".verdict"))
    assert len(hints) == 4
    player.page.fill("#answer", "20.1")
    player.press("Enter")
    assert player.numbers_in("x")[1] == "grad 20"


def test_the_quiz_asks_about_the_numbers_that_the_sliders_made(player, neuron):
    player.open(neuron(), "tab=sliders")
    player.type_number("x", 4)
    player.page.click("#quiz")
    player.page.keyboard.type("1.5\n")
    assert player.page.is_visible(".verdict.wrong")
    player.page.keyboard.type("3\n")
    assert player.page.is_visible(".verdict.right")


def test_paths_start_from_a_gradient_that_was_given(player):
    x = Value(3.0)
    player.open(mp.explain(x * x, grad=5), "tab=paths&node=x")
    assert player.texts(".path .amount b") == ["15", "15"]


def test_the_steps_go_on_where_they_were_left(player, neuron):
    player.open(neuron(), "step=2")
    player.box("w").click()
    assert player.text(".phase") == "Done"
    player.page.click("#tabs [name=steps]")
    assert "step 2 of 9" in player.text("#caption .heading")
