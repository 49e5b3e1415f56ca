import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from micrograd_plus.errors import GradientError, ShapeError
from micrograd_plus.narration.recording import Recording
from micrograd_plus.narration.text import number
from tests.narration.graphs import random_graph


def test_the_fork_reads_as_it_should():
    x = Value(2)
    a = 3 * x
    b = a + x
    assert [(step.phase, step.text) for step in mp.explain(b).steps] == [
        ("forward", "a = 3 · x = 3 · 2 = 6"),
        ("forward", "b = a + x = 6 + 2 = 8"),
        ("seed", "Start from ∂b/∂b = 1, since b changes exactly as fast as itself"),
        ("backward", "b = a + x, so ∂b/∂a = 1; ∂b/∂a += 1 × 1 = 1 (0 → 1)"),
        ("backward", "b = a + x, so ∂b/∂x = 1; ∂b/∂x += 1 × 1 = 1 (0 → 1)"),
        ("backward", "a = 3 · x, so ∂a/∂x = 3; ∂b/∂x += 1 × 3 = 3 (1 → 4)"),
    ]


@given(st.integers(0, 10**6), st.booleans())
def test_totals_equal_backward_on_random_graphs(seed, on_arrays):
    root = random_graph(random.Random(seed), on_arrays)
    explanation = mp.explain(root)
    before = str(explanation)
    root.backward()
    totals = {}
    for step in explanation.steps:
        if step.phase == "backward":
            np.testing.assert_allclose(step.total, totals.get(step.source, 0) + step.contribution)
            np.testing.assert_allclose(step.before, totals.get(step.source, 0))
            totals[step.source] = step.total
            if step.is_scalar:
                assert step.contribution == pytest.approx(step.upstream * step.local)
    assert set(totals) == set(explanation.recording.nodes[:-1])
    for node, total in totals.items():
        np.testing.assert_allclose(total, node.grad, atol=1e-12)
    assert str(explanation) == before


def test_nothing_is_changed_and_held_gradients_are_ignored():
    x, t = Value(3), Tensor([1.0, 2.0])
    y = (t * x).sum()
    before = str(mp.explain(y))
    assert (x.grad, t.grad.tolist(), x.label, y.label) == (0, [0, 0], "", "")
    y.backward()
    y.backward()
    assert str(mp.explain(y)) == before
    assert (x.grad, t.grad.tolist()) == (6, [6, 6])


def test_the_pass_is_shown_as_it_ran():
    x, t = Value(1), Tensor([1.0, 2.0])
    x.data = 3
    y = (t * x * x).sum()
    before = str(mp.explain(y))
    x.data, y.data = 100, 0
    t.data[0] = 50
    assert str(mp.explain(y)) == before
    assert "x = 3\n" in before


def test_an_edit_in_the_middle_of_the_pass_is_pointed_out():
    x = Value(2)
    a = 3 * x
    a.data = 10
    first, second = mp.explain(a + x).steps[:2]
    assert (first.note, second.text) == ("", "out = a + x = 10 + 2 = 12")
    assert "a had been edited" in second.note


def test_the_shift_in_a_softmax_is_accounted_for():
    assert "keep exp in range" in mp.explain(mp.softmax([Value(1), Value(2)])[0]).steps[0].note


def test_it_works_inside_no_grad():
    x = Value(3)
    y = x**2
    with mp.no_grad():
        assert "2 · x = 2 · 3 = 6" in str(mp.explain(y))


def test_one_input_used_twice_has_two_edges():
    x = Value(3)
    first, second = mp.explain(x * x).steps[-2:]
    assert "through the first x, ∂out/∂x = x = 3" in first.text
    assert "through the second x" in second.text
    assert second.note == "x was used twice, so its gradient is the sum of 2 contributions."


@pytest.mark.parametrize(
    ("function", "at", "words"),
    [
        (mp.relu, 0, "kink"),
        (mp.relu, -1, "ReLU is off"),
        (mp.relu, 1, "ReLU is on"),
        (abs, 0, "kink"),
        (mp.leaky_relu, 0, "The gentlest, 0.01"),
        (lambda x: mp.maximum(x, 2), 2, "tie"),
        (lambda x: mp.minimum(x, 2), 3, "not chosen"),
        (lambda x: mp.clip(x, 0, 1), 1, "kink"),
        (lambda x: mp.clip(x, 0, 1), 2, "past a bound"),
        (mp.sigmoid, 9, "saturated"),
        (mp.step, 1, "flat"),
        (lambda x: x**0, 0, "base of 0"),
        (lambda x: 0**x, 2, "base of 0"),
        (lambda x: Value(1, (x,), "f"), 1, "no _backward"),
        (lambda x: x.max(), [1, 2, 2], "there is a tie"),
        (lambda x: x.std(), [2, 2], "Constant data"),
        (lambda x: x.relu().sum(), [1, -2, 0], "off in 2 of 3 elements"),
        (lambda x: abs(x).sum(), [1, 0], "1 of 2 elements"),
        (lambda x: mp.maximum(x, 1).sum(), [1, 0], "tie"),
    ],
)
def test_kinks_and_ties_get_a_word(function, at, words):
    x = Tensor(at) if isinstance(at, list) else Value(at)
    explanation = mp.explain(function(x))
    assert words in explanation.steps[-1].note
    assert words in str(explanation)


def test_a_gradient_that_is_not_finite_fails_as_backward_does():
    x = Value(0)
    y = x.sqrt()
    with pytest.raises(GradientError) as ours:
        mp.explain(y)
    with pytest.raises(GradientError) as theirs:
        y.backward()
    assert str(ours.value) == str(theirs.value)
    assert Recording(y).steps[0].text == "y = sqrt(x) = sqrt(0) = 0"
    with pytest.raises(GradientError, match="sqrt"):
        mp.explain(Tensor([1.0, 0.0]).sqrt().sum())


def test_a_leaf_has_only_its_seed():
    x = Value(1)
    x.data = 2
    explanation = mp.explain(x)
    assert [step.phase for step in explanation.steps] == ["seed"]
    assert "x = 2" in str(explanation)


def test_an_array_result_needs_its_gradient():
    x = Tensor([1.0, 2.0])
    y = x * x
    with pytest.raises(ShapeError, match=r"y has shape \(2,\).*sum"):
        mp.explain(y)
    with pytest.raises(ShapeError, match=r"grad has shape \(3,\)"):
        mp.explain(y, grad=[1, 2, 3])
    steps = mp.explain(y, grad=[1, 10]).steps
    assert steps[1].text == "Start from ∂L/∂y = [1, 10], as given"
    assert steps[-1].total.tolist() == [2, 40]
    assert steps[-1].local.tolist() == [1, 2]


@pytest.mark.parametrize("thing", [2.0, None, "x", np.ones(2), [Value(1)]])
def test_only_a_node_can_be_explained(thing):
    with pytest.raises(TypeError, match="one Value or Tensor"):
        mp.explain(thing)


def test_a_result_without_a_graph_is_refused():
    with mp.no_grad():
        y = Value(2) * 3
    with pytest.raises(mp.MicrogradError, match="no_grad"):
        mp.explain(y)


def test_steps_are_a_sequence():
    steps = mp.explain(Value(1).exp()).steps
    assert [step.index for step in (*steps[1:], steps[-3])] == [1, 2, 0]
    assert steps.index(steps[-1]) == 2
    with pytest.raises(IndexError, match="3 steps"):
        steps[3]


def test_a_deep_chain_needs_no_recursion():
    x = y = Value(1)
    for _ in range(5000):
        y = y * 1
    explanation = mp.explain(y)
    assert explanation.steps[-1].total == explanation.why(x).total == 1
    assert repr(explanation).endswith("print() this to see all 10,001 steps.")


@pytest.mark.parametrize(
    ("x", "text"),
    [(-0.0, "0"), (2.0, "2"), (-1 / 3, "−0.3333"), (13002.4, "13002"), (1e7, "1e+07"), (-np.inf, "−∞")],
)
def test_numbers(x, text):
    assert number(x) == text


def test_digits_that_decide_a_difference_are_told():
    x = Value(1.00001)
    explanation = mp.explain(x - 1)
    assert "  x = 1.00001\n" in str(explanation)
    assert explanation.steps[0].note == "The two nearly cancel. To more digits, they are 1.00001 and 1."
    assert mp.explain(x - 0.5).steps[0].note == mp.explain(x - x).steps[0].note == ""
    assert "rounding error" in mp.explain(Value(0.1) + 0.2 - 0.3).steps[1].note


def test_the_sign_for_a_gradient_is_explained_before_its_first_use():
    x = Value(2.0)
    b = 3 * x
    first = next(line for line in str(mp.explain(b)).splitlines() if "∂" in line)
    assert first == "  ∂b/∂x, the gradient of x, is how fast b changes as x grows. It starts at 0."
    assert "starts at 0" not in str(mp.explain(x))


def test_many_slices_of_one_array_take_little_memory_and_give_the_same_steps():
    rows = 300
    t = Tensor(np.random.default_rng(0).normal(size=(rows, 100)))
    total = sum((t[i] ** 2).sum() for i in range(rows)) + t.sum()
    tracemalloc.start()
    explanation = mp.explain(total)
    explanation.why(t)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * t.data.nbytes
    np.testing.assert_allclose(explanation.recording.gradient(t), 2 * t.data + 1)
    steps = [index for index, edge in enumerate(explanation.recording.edges) if edge.source is t]
    for at in 200, 3, 4, rows:
        step = explanation.steps[explanation.recording.seed_index + 1 + steps[at]]
        assert np.count_nonzero((step.total != 1).any(axis=1)) == at
        np.testing.assert_allclose(step.total, step.before + step.contribution)
