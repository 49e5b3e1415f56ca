import numpy as np
from pytest import approx

import micrograd_plus as mp
from tests.lessons.harness import LessonChecks, edits

ECHO = """
def echo_slope(w, claps):
    states = [claps[0]]
    for clap in claps[1:]:
        states.append(w * states[-1] + clap)
    return {}
"""
WRONG = {
    "18.1": ["slope = 4", "slope = 18", "slope = 10"],
    "18.2": ["head_start = 7", "head_start = 9", "head_start = 7.3"],
    "18.3": [
        ECHO.format("sum(states[:-1])"),
        ECHO.format("states[-2]"),
        ECHO.format("np.array(states)"),
        *edits("18.3", ("*= w", "*= 0.5"), ("total +=", "total ="), ("* upstream", "* w")),
    ],
}
RIGHT = {
    "18.1": ["slope = 4 + 0.5 * 6 + 0.25 * 8"],
    "18.2": ["head_start = 8.0"],
    "18.3": [ECHO.format("np.polyval(states[:-1], w)")],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [0.25, "no better than guessing"]


def test_the_echo_is_a_fork(lesson):
    lesson.says(r"= 6 + 0.5 \cdot 8 = 10")
    assert (lesson.s2.data, lesson.s3.data, lesson.w.grad) == (6, 4, 10)
    lesson.says("arrive in two parts")
    assert sorted(path.product for path in mp.explain(lesson.s3).why(lesson.w).paths) == [4, 6]


def test_echoes_vanish_or_explode(lesson):
    lesson.says("39 multiplications")
    assert lesson.echoes == approx({w: w**39 for w in (0.5, 0.9, 1, 1.1, 1.5)})


def test_the_plain_network_forgets_only_long_messages(lesson):
    lesson.says("Guessing would score about 50%")
    assert lesson.short_score > 0.97
    assert lesson.plain_score == approx(0.5, abs=0.08)


def test_the_cell_state_passes_its_gradient(lesson):
    lesson.new_cell.backward()
    assert lesson.new_cell.data == approx(lesson.cell.data, rel=0.03)
    assert lesson.cell.grad == lesson.forget_gate.data == 0.99
    lesson.says("each begins at about 0.99")
    layer = lesson.lstm_network()[0]
    gates = mp.sigmoid(layer.bias_ih_l0.data + layer.bias_hh_l0.data)
    assert gates[8:16].mean() == approx(0.99, abs=0.005)


def test_the_library_runs_the_cell_that_was_built_by_hand(lesson):
    lesson.says("runs these same six lines")
    layer = mp.nn.LSTM(1, input_dim=1, dtype=float)
    layer.weight_ih_l0.data, layer.weight_hh_l0.data = [[8], [-8], [2], [0.1]], np.full((4, 1), 0.1)
    layer.bias_ih_l0.data, layer.bias_hh_l0.data = [-4, 4, 0, 2], np.zeros(4)
    _, (h, c) = layer.run(np.reshape([0.0, 1, 0, 0, 0], (1, 5, 1)))
    assert (h.item(), c.item()) == approx((lesson.h, lesson.c))
    lesson.says("three steps later most of it is still there")
    assert lesson.c > 0.9 * lesson.lstm_step(1, 0, 0)[1] > 0.8


def test_the_library_runs_the_reader_that_was_built_by_hand(lesson):
    batch, theirs, ours = lesson.messages(3, 5, seed=0)[0], lesson.plain[0], lesson.Recurrent()
    ours(batch)
    ours.update.weight.data = np.hstack([theirs.weight_hh_l0.data, theirs.weight_ih_l0.data])
    ours.update.bias.data = theirs.bias_ih_l0.data + theirs.bias_hh_l0.data
    assert np.allclose(ours(batch).data, theirs(batch).data, atol=1e-5)


def test_the_gradient_reaches_the_first_letter_only_with_a_head_start(lesson):
    left = {name: sizes[0] / sizes[-1] for name, sizes in lesson.reach.items()}
    assert max(left["plain"], left["LSTM, no head start"]) < 2e-3
    assert left["LSTM"] > 0.05


def test_the_lstm_remembers(lesson):
    assert lesson.lstm_score > 0.97
    assert np.flatnonzero((lesson.twins[0] != lesson.twins[1]).any(axis=1)).tolist() == [0]
    lesson.says("In the plain network the two lines merge")
    plain, lstm = (np.abs(history[:, 0] - history[:, 1]).max(axis=1) for history in lesson.states.values())
    assert plain[-1] < 0.02 * plain[0]
    assert lstm[20:].min() > 0.8
    assert lstm[-1] > 1


def test_the_figures_in_the_solutions(lesson):
    lesson.says("7 leaves 40% of the gradient, and 8 leaves 72%")
    assert [round(100 * mp.sigmoid(n) ** 1000) for n in (7, 8)] == [40, 72]
    lesson.says("nearly three times as long")
    assert 2.6 < np.log(mp.sigmoid(4)) / np.log(mp.sigmoid(5)) < 3


def test_it_is_the_head_start_that_lets_the_lstm_learn(lesson):
    assert lesson.train(lesson.lstm_network(head_start=0), length=40) < 0.6
