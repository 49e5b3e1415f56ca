"""Moving through a pass and round its picture, in Chromium."""

import html
import re

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value


def transform(player):
    return player.page.evaluate("(({x, y, scale}) => [x, y, scale])(player.stage.camera)")


def test_each_step_says_what_python_says(player, neuron):
    explanation = player.open(neuron())
    assert player.narration() == [step.text for step in explanation.steps]


def test_numbers_are_unknown_until_their_step_and_again_on_going_back(player, neuron):
    player.open(neuron())
    assert player.numbers_in("x") == ["2", "grad ?"]
    assert player.numbers_in("p") == ["?", "grad ?"]
    player.page.click("#next")
    assert player.numbers_in("p") == ["1.5", "grad ?"]
    assert player.texts(".node.lit .title") == ["p = w · x"]
    player.press(*["ArrowRight"] * 7)
    assert player.numbers_in("w") == ["0.75", "grad 0.8399"]
    assert player.texts(".edge.lit .slope") == ["× 2"]
    player.press("ArrowLeft")
    assert player.numbers_in("w") == ["0.75", "grad ?"]
    player.press("Home")
    assert player.numbers_in("p") == ["?", "grad ?"]
    assert set(player.texts("text.slope")) == {"× ?"}


def test_a_gradient_shows_that_more_is_to_come(player):
    x = Value(2.0)
    a = 3 * x
    player.open(a + x, "step=5")
    assert player.numbers_in("x") == ["2", "grad 1 + …"]
    player.press("ArrowRight")
    assert player.numbers_in("x") == ["2", "grad 4"]


def test_nothing_moves_between_steps(player, neuron):
    player.open(neuron())
    place = player.box("z").locator(".title").bounding_box()
    for key in ("ArrowRight", "End", "ArrowLeft"):
        player.press(key)
        assert player.box("z").locator(".title").bounding_box() == place


def test_play_runs_to_the_end_and_stops(player, neuron):
    player.open(neuron(), "step=8")
    player.press(" ")
    assert player.page.get_attribute("#play", "aria-label") == "Pause"
    player.page.wait_for_selector(".phase.done")
    assert player.page.get_attribute("#play", "aria-label") == "Play"


def test_the_scrubber_the_list_and_the_address_each_go_to_a_step(player, neuron):
    steps = player.open(neuron(), "step=2").steps
    assert player.text("#caption .maths") == steps[1].text
    player.page.fill("#scrub", "3")
    assert player.text("#caption .maths") == steps[2].text
    player.page.click(".step >> nth=0")
    assert player.text("#caption .maths") == steps[0].text
    player.page.wait_for_url("**#step=1")
    player.page.evaluate("location.hash = 'step=end&tab=paths&node=w'")
    assert player.text(".total") == "∂y/∂w = 0.8399"


@pytest.mark.parametrize("address", ["step=-3&view=99", "step=soon&tab=matrix&node=nobody&view=length"])
def test_a_mistyped_address_opens_the_player_all_the_same(player, neuron, address):
    player.open(neuron(), address)
    assert player.text(".phase") == "Start"


def test_pan_zoom_and_fit(player, neuron):
    player.open(neuron())
    x, y, scale = transform(player)
    mouse = player.page.mouse
    mouse.move(300, 120)
    mouse.down()
    mouse.move(340, 150)
    mouse.up()
    assert transform(player) == pytest.approx([x + 40, y + 30, scale])
    mouse.wheel(0, -100)
    player.page.wait_for_function(f"() => player.stage.camera.scale > {scale}")
    player.press("0")
    assert transform(player) == pytest.approx([x, y, scale])
    player.press("-", "Shift+ArrowRight")
    assert transform(player)[2] < scale
    assert player.text(".phase") == "Start"


def test_arrays_show_their_numbers_at_the_right_step(player):
    w, x = Tensor([[1.0, 2.0], [3.0, 4.0]], label="w"), Tensor([5.0, 7.0], label="x")
    z = w @ x
    explanation = player.open(z.sum())
    assert player.numbers_in("z") == ["?"] * 4
    assert player.narration() == [step.text for step in explanation.steps]
    assert player.numbers_in("z") == ["19", "43", "1", "1"]
    assert player.numbers_in("x") == ["5", "7", "4", "6"]


def test_a_lone_leaf_plays(player):
    player.open(Value(3.0, label="x"), "tab=sliders")
    player.type_number("x", 5)
    assert player.numbers_in("x") == ["5", "grad 1"]


def test_markup_in_a_label_stays_text(player):
    labels = ["</script><img src=a onerror=alert(1)>", '<b>$title</b> &amp; "q" ${1}', "<!-- \\N $& </h1>"]
    a, b = Value(1.0, label=labels[0]), Value(2.0, label=labels[1])
    y = (a * b).tanh()
    y.label = labels[2]
    explanation = player.open(y)
    assert player.narration() == [step.text for step in explanation.steps]
    assert player.page.title().startswith(labels[2])
    player.box(labels[1]).click()
    assert player.texts(".stop")[-1] == labels[1]
    player.page.click("#tabs [name=sliders]")
    assert player.texts(".slider .name") == labels[:2]
    player.page.select_option(".switches select", "relu")
    assert player.text(".result .title").startswith(f"{labels[2]} = relu(")
    assert player.page.locator("img, script").count() == 2  # the recording and the program


def test_dark_follows_the_system_until_the_button_is_pressed(player, neuron):
    def brightness(selector, property):
        colour = player.page.eval_on_selector(selector, f"e => getComputedStyle(e).{property}")
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 3

    player.page.emulate_media(color_scheme="dark")
    player.open(neuron())
    assert brightness("body", "backgroundColor") < 50 and brightness(".node .body", "fill") < 50
    assert brightness(".node .title", "fill") > 200
    player.page.click("#theme")
    assert brightness("body", "backgroundColor") > 200 > 50 > brightness(".node .title", "fill")
    player.page.emulate_media(color_scheme="light")


def test_on_a_phone_every_control_and_the_current_step_are_in_sight(player, neuron):
    player.page.emulate_media(reduced_motion="reduce")
    player.open(neuron(), "step=2", size=(360, 720))
    player.press("ArrowRight")
    for selector in ("#quiz", "#help", "#play", "#scrub", "#caption", "#tabs [name=sliders]", ".node.lit"):
        box = player.page.locator(selector).bounding_box()
        assert 0 <= box["x"] <= 360 - box["width"] and 0 <= box["y"] <= 720 - box["height"], selector
    assert transform(player)[2] * 14 >= 12
    player.page.emulate_media(reduced_motion="no-preference")


def test_the_legend_names_what_is_in_the_picture(player, network):
    player.open(network()[1], "tab=matrix")
    assert {"value", "gradient", "result", "+folded", "weight", "below 0"} <= set(player.texts("#legend li"))
    player.press("?")
    assert player.page.is_visible("#guide")


def test_players_in_a_notebook_or_a_book_keep_to_themselves(player, neuron, tmp_path):
    x = Value(3.0)
    square = mp.explain(x * x)
    saved = html.escape(square.save(tmp_path / "square.html").name)
    cells = [
        neuron()._repr_html_(),
        square._repr_html_(),
        f"<iframe src='{saved}#step=4' height=640></iframe>",
    ]
    (tmp_path / "book.html").write_text("<meta charset=utf-8>" + "".join(cells), encoding="utf-8")
    player.page.goto((tmp_path / "book.html").as_uri())
    frames = player.page.frames[1:]
    for frame in frames:
        frame.wait_for_selector("#caption .phase", state="attached")
    assert player.page.evaluate("scrollY") == 0
    frames[1].click("#next")
    player.press("ArrowRight")
    assert [frame.text_content(".heading") for frame in frames] == [
        "Start",
        "Backwardstep 2 of 4",
        "Backwardstep 4 of 4",
    ]
    frames[0].click("#enlarge")
    frames[0].wait_for_function("() => document.fullscreenElement")


def test_a_rule_that_clips_its_gradient_is_told_as_python_ran_it(player):
    clipped = mp.define_operation("clipped", lambda x: x, lambda grad, out, x: mp.clip(grad, -1, 1))
    x = mp.Value(2.0, label="x")
    explanation = player.open(5 * clipped(x))
    assert player.narration() == [step.text for step in explanation.steps]
    assert player.numbers_in("x") == ["2", "grad 1"]


def test_sentences_that_nodes_share_are_each_nodes_own(player):
    a, b = Value(1.5, label="x*w"), Value(-2.0, label="z⁽²⁾")
    terms = [
        a * a,
        a * b,
        b**2,
        a**2,
        a * 0.375,
        b * -0.625,
        a * 1234,
        b * (1 / 3),
        1e-7 - a,
        2.5e9 - b,
        a / 4,
        *(a**c for c in (1 / 7, 120 / 7, -1 / 3, -2 / 3, 1e-7, 2.375, 3.625)),
    ]
    explanation = mp.explain(mp.dot(terms, [b, a, *terms[2:]]) + 0.125)
    player.open(explanation)
    assert player.narration() == [step.text for step in explanation.steps]


def test_sentences_that_arrays_share_are_each_nodes_own(player):
    x, used_once, mask = Tensor(np.arange(1.0, 7)), Tensor(np.ones(6)), np.arange(6.0)
    terms = [x * mask, used_once * np.full(6, 2.0), x * np.full(6, 3.0), x ** np.full(6, 0.5), x**mask, x * x]
    terms += [x[:2] * [1, 2], x[2:4] * [-3, 4], x.reshape(2, 3) * [1, 2, 3], x.reshape(3, 2).sum(axis=0)]
    explanation = mp.explain(sum(term.sum() * 1.375 * at for at, term in enumerate(terms, 1)))
    player.open(explanation)
    player.page.evaluate("player.showView(player.viewOf({ name: 'Operations' }))")
    assert player.narration() == [step.text for step in explanation.steps]


def test_where_frames_or_scripts_are_stripped_a_still_picture_stays(player, neuron, tmp_path):
    cell = neuron()._repr_html_()
    stripped = re.sub("<iframe.*</iframe>", "", cell, flags=re.DOTALL)
    for name, content in {"whole": cell, "stripped": stripped}.items():
        (tmp_path / f"{name}.html").write_text("<meta charset=utf-8>" + content, encoding="utf-8")
        player.page.goto((tmp_path / f"{name}.html").as_uri())
        widths = player.page.eval_on_selector_all(
            "img", "images => images.map((image) => image.naturalWidth)"
        )
        assert [width > 0 for width in widths] == [True] * (name == "stripped")
