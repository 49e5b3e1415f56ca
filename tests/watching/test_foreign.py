import math

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus.errors import DataTypeError, UnsupportedError
from micrograd_plus.narration.recording import Recording
from micrograd_plus.render.drawing import draw_comparison
from tests.pictured import boxes, having, parse
from tests.watching.programs.own_engine import Value


class Slim:
    """An engine that keeps its local derivatives, and has no names for its operations."""

    __slots__ = ("_children", "_local_grads", "data", "grad")

    def __init__(self, data, children=(), slopes=()):
        self.data, self.grad, self._children, self._local_grads = data, 0, children, slopes

    def __mul__(self, other):
        return Slim(self.data * other.data, (self, other), (other.data, self.data))

    def __pow__(self, n):
        return Slim(self.data**n, (self,), (n * self.data ** (n - 1),))

    def erf(self):
        return Slim(math.erf(self.data), (self,), (2 * math.exp(-(self.data**2)) / math.sqrt(math.pi),))


def test_it_is_narrated_with_formulas_and_no_grad_changes():
    x, w = Value(2.0), Value(-0.5)
    square = x * x
    y = (square * w).tanh()
    x.grad = 7.0
    explanation = mp.explain(y)
    assert (x.grad, w.grad, y.grad) == (7, 0, 0)
    assert explanation.steps[0].text == "square = x · x = 2 · 2 = 4"
    x.grad = 0.0
    y.backward()
    assert explanation.why(x).total == explanation.why("x").total == pytest.approx(x.grad)
    assert not Recording(y).reported


def test_an_engine_with_slots_and_local_derivatives():
    xs = [Slim(2.0), Slim(0.25)]
    with mp.watch():
        product = xs[0] ** 3 * xs[1]
        y = product.erf()
    explanation = mp.explain(y)
    assert [explanation.recording.formula(node) for node in explanation.recording.operations] == [
        "xs[0]³", "v₁ · xs[1]", "operation(product)",
    ]  # fmt: skip
    assert explanation.why("xs[1]").total == pytest.approx(8 * 2 * math.exp(-4) / math.sqrt(math.pi))
    assert "product = xs[0] ** 3 * xs[1]" in explanation.outline()


def test_a_wrong_value_or_slope_is_shown_as_they_computed_it():
    x = Value(3.0)
    y = x._result(10.0, "tanh", (x, 0.5))
    explanation = mp.explain(y)
    assert (explanation.steps[0].value, explanation.why(x).total) == (10, 0.5)


def test_a_gradient_that_their_backward_got_wrong_is_shown_with_the_right_one():
    x = Value(3.0)
    y = x * x + x
    y.backward()
    x.grad = 6.0  # as with = in place of +=
    assert boxes(mp.draw(y).svg())["x"] == ["3", "grad 6", "chain rule: 7"]
    assert boxes(mp.draw(y, phase="forward").svg())["x"] == ["3", "grad ?"]
    for told in mp.explain(y), mp.explain(y).why(x):
        assert "x.grad holds 6" in str(told)


def test_an_engine_of_arrays():
    class Array:
        def __init__(self, data, prev=()):
            self.data, self.grad, self._prev, self._op = data, np.zeros_like(data), prev, "dot"

    a, b = Array(np.array([1.0, 2.0])), Array(np.array([3.0, 4.0]))
    out = Array(a.data @ b.data, (a, b))

    def hand_back():
        a.grad += out.grad * b.data
        b.grad += out.grad * a.data

    out._backward = hand_back
    assert mp.explain(out).why(a).total.tolist() == [3, 4]
    assert "out = dot(a, b)" in boxes(mp.draw(out).svg())
    assert not a.grad.any()


def test_a_deep_graph_needs_no_recursion():
    x = y = Slim(1.0)
    for _ in range(3000):
        y = y**1
    assert mp.explain(y).why(x).total == 1


def test_a_broken_graph_is_refused_with_the_cause():
    looped = Slim(1.0)
    looped._children = (Slim(1.0, (looped,)),)
    with pytest.raises(UnsupportedError, match="cycle"):
        mp.draw(looped)
    with pytest.raises(DataTypeError, match="must hold the nodes"):
        mp.draw(Slim(1.0, (2.0,)))
    with pytest.raises(DataTypeError, match="'one'"):
        mp.draw(Slim("one"))


def test_a_comparison_marks_what_differs_and_lights_one_edge():
    x = mp.Value(3.0)
    y = x * x
    svg = draw_comparison(Recording(y), {x: 3.0, y: 1.0}, (y, 1), "Title", "Caption.").svg()
    assert [lines[-1] for lines in boxes(svg).values()] == ["✗ yours 3", "yours 1"]
    assert len({line.get("stroke") for line in having(parse(svg), "line")}) == 2
