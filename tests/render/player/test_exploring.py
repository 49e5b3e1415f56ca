"""Folding, paths and the matrix, in Chromium."""

import random

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Value, nn
from micrograd_plus.narration.text import number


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
    for level in player.texts("#levels button"):
        choose_level(player, level)
        shown = player.page.evaluate("player.view.steps")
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
    explanation = player.open(out, "step=end")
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


def test_paths_start_from_a_gradient_that_was_given(player):
    x = Value(3.0)
    player.open(mp.explain(x * x, grad=5), "tab=paths&node=x")
    assert player.texts(".path .amount b") == ["15", "15"]


def test_a_click_keeps_the_step_and_paths_show_only_what_is_known(player, neuron):
    player.open(neuron(), "step=5")
    player.box("w").click()
    assert "step 5 of 9" in player.text("#caption .heading")
    assert player.texts(".total b, .amount b") == ["?", "?"]
    assert player.texts(".factor") == ["× 0.42", "× ?", "× ?"]
    player.page.click("#finish")
    assert player.texts(".total b, .amount b") == ["0.8399", "0.8399"]


def test_the_matrix_shows_only_what_is_known(player, network):
    player.open(network()[1], "tab=matrix&step=1")
    sums = player.texts(".product-end .cell")
    assert sums[0] != "?" and sums[1:] == ["?"] * 3
    player.page.click("[name=Gradients]")
    assert set(player.texts(".grid .cell")) == {"?", "·"}


def test_the_matrix_has_every_layer_and_every_use_of_it(player):
    first, again, last = nn.Dense(3, "tanh", 2), nn.Dense(3, "tanh", 3), nn.Dense(1, "sigmoid", 3)
    hidden = again(again(mp.sin(first(np.array([[1.0, 2.0], [0.5, -1.0]])))))
    player.open(nn.binary_cross_entropy(last(hidden), np.array([[1.0], [0.0]])), "tab=matrix")
    assert [len(player.texts(f"[name=use-{at}] option")) for at in range(3)] == [2, 4, 2]
    player.page.select_option("[name=use-2]", index=1)
    assert player.texts(".product >> nth=2 >> figure.value >> nth=0 >> .cell") == list(
        map(number, hidden.data[1])
    )


def test_paths_keep_each_name_on_one_line(player):
    x = Value(2.0, label="a rather long name of an input")
    player.open(mp.explain(x.tanh() * x), "tab=paths&node=a rather long name of an input", size=(700, 700))
    heights = player.page.eval_on_selector_all(".stop", "stops => stops.map((stop) => stop.offsetHeight)")
    assert len(heights) == 5 and len(set(heights)) == 1
