"""The quiz in the player: it asks what the terminal asks, and gives nothing away."""

import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from micrograd_plus.narration.quiz import questions

# For each question: its prompt, and the verdict on each guess.
_ANSWER_ALL = """(guesses) => guesses.map((each) => {
    const find = (selector) => document.querySelector(selector);
    while (!find("#answer") && !find(".phase.done")) find("#next").click();
    return [find("#caption label").textContent, ...each.map((guess) => {
        find("#answer").value = guess;
        find(".answer").requestSubmit();
        return find(".verdict").classList[1];
    })];
})"""


def answer(player, typed):
    player.page.fill("#answer", str(typed))
    player.press("Enter")


def test_a_number_is_hidden_until_it_is_answered(player, neuron):
    player.open(neuron())
    player.press("q")
    assert player.numbers_in("p")[0] == "?"
    player.page.keyboard.type("3/2\n")
    assert player.numbers_in("p")[0] == "1.5"
    assert "1 of 1" in player.text(".score")
    player.press("Enter")
    assert player.numbers_in("z")[0] == "?"
    player.page.click("#reveal")
    assert player.numbers_in("z")[0] == "1"
    assert "1 of 2" in player.text(".score")


def test_no_click_tab_or_search_reveals_an_answer(player, neuron):
    player.open(neuron(), "quiz=1")
    assert player.page.is_disabled("#tabs [name=sliders]")
    actions = [
        lambda: player.box("y").click(),
        lambda: player.page.click("#tabs [name=steps]"),
        lambda: player.page.click("#tabs [name=paths]"),
        lambda: player.find("w"),
        lambda: player.page.click("#play"),
    ]
    for act in actions:
        act()
        shown = player.page.inner_text("body")
        assert not any(secret in shown for secret in ("1.5", "0.7616", "0.42", "0.8399"))
    answer(player, 1.5)
    assert "1 of 1" in player.text(".score")


def test_skipped_questions_count_and_are_not_asked_again(player, neuron):
    player.open(neuron(), "quiz=1")
    player.press("ArrowRight")
    assert player.numbers_in("p")[0] == "1.5" and "0 of 1" in player.text(".score")
    player.page.click("#last")
    assert "0 of 13" in player.text(".score") and "13 skipped" in player.text(".score")
    player.page.fill("#scrub", "2")
    assert player.page.locator("#answer").count() == 0
    assert player.page.is_enabled("#tabs [name=sliders]")


def test_the_local_derivative_comes_first_and_hints_are_the_terminals(player):
    x = Value(2.0)
    a = 3 * x
    slope, gradient = questions(player.open((a + x) * 5, "step=8&quiz=1").steps[-1])
    assert player.texts(".edge.lit .slope") == ["× ?"]
    answer(player, 6)
    assert player.text(".verdict") == slope.check("6").message
    answer(player, 3)
    assert player.texts(".edge.lit .slope") == ["× 3"]
    assert player.numbers_in("x")[1] == "grad 5 + …"
    hints = set()
    for typed in ("3", "15", "−20", "77"):
        answer(player, typed)
        assert player.text(".verdict") == gradient.check(typed).message
        hints.add(player.text(".verdict"))
    assert len(hints) == 4
    answer(player, 20.1)
    assert player.numbers_in("x")[1] == "grad 20"


@pytest.mark.parametrize(
    "build",
    [
        lambda: Value(2000.0) - Value(1999.0),
        lambda: Value(0.99999971).log() + Value(123456.789) * 1e-12,
        lambda: (Value(0.3334) - 1 / 3) * (Value(6.0).tanh() - 1 / 7),
        lambda: (Tensor([0.9975274]).sum().log() * 3).exp(),
    ],
)
def test_questions_have_the_terminals_digits(player, build):
    explanation = player.open(mp.explain(build()), "quiz=1")
    asked = [each for step in explanation.steps for each in questions(step)]
    guesses = [["0" if each.answer else "1", f"{each.worked(each.digits)[0]:.3g}"] for each in asked]
    assert player.page.evaluate(_ANSWER_ALL, guesses) == [[each.prompt, "wrong", "right"] for each in asked]
    assert "skipped" not in player.text(".score")


def test_it_asks_about_the_numbers_that_the_sliders_made(player, neuron):
    player.open(neuron(), "tab=sliders")
    player.type_number("x", 4.00049)
    player.type_number("b", -3)
    player.page.click("#quiz")
    player.page.keyboard.type("1.5\n")
    assert player.page.is_visible(".verdict.wrong")
    player.page.keyboard.type("3\n\n")
    assert player.texts("#caption label b") == ["3.0003675", "(−3)"]


def test_a_link_focuses_the_field_and_a_small_phone_shows_the_hint(player, neuron):
    player.open(neuron(), "quiz=1&step=5", size=(320, 520))
    for typed in ("0.42", "0.5"):
        player.page.keyboard.type(f"{typed}\n")
    hint, caption = (player.page.locator(each).bounding_box() for each in (".verdict.wrong", "#caption"))
    assert (
        caption["y"] <= hint["y"]
        and hint["y"] + hint["height"] <= caption["y"] + caption["height"] + 1 <= 520
    )
