"""Every printed formula, read back and evaluated against its number, for every operation in the table."""

import math
import re

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from micrograd_plus.engine import ordered
from micrograd_plus.narration.steps import joined
from micrograd_plus.rules import OPERATIONS
from tests.narration.cases import NUMBERS, ON_ARRAYS, ON_VALUES, POINTWISE, array
from tests.narration.reader import read, sides
from tests.rules.oracle import INTO_DOMAIN

HELPERS = re.compile(
    "lift_zero|beats|greater|at_least|equal[(]|centre|scatter|affine|weighted_sum|as_recorded|hold"
)


def check_every_formula(y):
    grad = np.random.default_rng(0).uniform(1, 2, np.shape(y.result))
    explanation = mp.explain(y, names={y: "y"}, grad=grad)
    recording = explanation.recording
    names = {
        recording.name(node): recording.value(node) for node in recording.nodes
    } | recording.names.constants
    assert not HELPERS.search(str(explanation))
    for step in explanation.steps:
        sentence = joined(step.clauses[0])
        if step.phase == "forward":
            formulas, expected = sides(sentence)[1:], step.value
        elif step.phase == "backward":
            formulas = sides(sentence.partition(", so ")[2])[1:]
            expected = step.local if step.is_scalar else step.contribution
        else:
            continue
        assert formulas
        for position, formula in enumerate(formulas):
            if re.search("the others|the gates|^lstm", formula):  # these rules are told in words
                continue
            is_rounded = position or not re.search("[a-z]", formula)
            result = read(formula, **names, grad=step.upstream)
            np.testing.assert_allclose(result, expected, rtol=5e-3 if is_rounded else 1e-6, err_msg=sentence)


def test_every_operation_has_a_case():
    graphs = [build() for build in (*ON_ARRAYS.values(), *ON_VALUES.values())]
    covered = {node.operation.name for node in ordered(*graphs) if node.operation}
    assert covered | set(POINTWISE) == set(OPERATIONS)


@pytest.mark.parametrize("name", POINTWISE)
def test_pointwise_operations_on_values_and_constants(name):
    operation = OPERATIONS[name]
    count, checked = len(operation.rules), 0
    for numbers in NUMBERS:
        for constant in range(-1, count if count > 1 else 0):
            arguments = [
                x if at == constant else Value(x, label="abc"[at]) for at, x in enumerate(numbers[:count])
            ]
            try:
                y = operation(*arguments)
                y.backward()
            except ArithmeticError:
                continue
            check_every_formula(y)
            checked += 1
    assert checked >= 2


@pytest.mark.parametrize("name", POINTWISE)
def test_pointwise_operations_on_arrays_that_broadcast(name):
    arguments = [array(2, 3, label="a", low=0.1), array(3, label="b"), array(2, 1, label="c")]
    arguments[0].data = INTO_DOMAIN.get(name, abs)(arguments[0].data)
    check_every_formula(OPERATIONS[name](*arguments[: len(OPERATIONS[name].rules)]))


@pytest.mark.parametrize("case", [*ON_ARRAYS, *ON_VALUES])
def test_other_operations(case):
    check_every_formula((ON_ARRAYS | ON_VALUES)[case]())


@pytest.mark.parametrize(
    ("function", "slope"),
    [
        (lambda x: x**2, "2 · x = 2 · (−3) = −6"),
        (lambda x: x**3, "3 · x² = 3 · (−3)² = 27"),
        (lambda x: x**1, "1"),
        (lambda x: x**0, "0"),
        (lambda x: x**-1, "−x⁻² = −(−3)⁻² = −0.1111"),
        (lambda x: 2**x, "y · log(2) = 0.125 · log(2) = 0.08664"),
        (lambda x: x / 4, "0.25"),
        (lambda x: x / 3, "1 / 3 = 0.3333"),
        (lambda x: 6 / x, "−y / x = −(−2) / (−3) = −0.6667"),
        (lambda x: 1 - x, "−1"),
        (mp.tanh, "1 − y² = 1 − (−0.9951)² = 0.009866"),
        (mp.cos, "−sin(x) = −sin(−3) = 0.1411"),
        (mp.leaky_relu, "where(x > 0, 1, 0.01) = where(−3 > 0, 1, 0.01) = 0.01"),
        (lambda x: mp.clip(x, -5), "[x > −5] = [−3 > −5] = 1"),
    ],
)
def test_slopes_are_simplified_and_have_only_the_brackets_they_need(function, slope):
    x = Value(-3)
    y = function(x)
    assert f", so ∂y/∂x = {slope}; " in mp.explain(y).steps[-1].text


def test_a_constant_keeps_its_digits_and_a_tiny_base_gets_brackets():
    x = Value(1e-5)
    assert mp.explain(1.00001 * x).steps[0].text.startswith("out = 1.00001 · x = 1.00001 · 1e−05")
    assert mp.explain(x**2).steps[0].text == "out = x² = (1e−05)² = 1e−10"


def test_a_label_that_is_a_formula_gets_brackets():
    a, b = Value(2, label="x+w"), Value(3)
    y = (a * b).tanh()
    texts = [step.text for step in mp.explain(y).steps]
    assert texts[0] == "v₁ = (x+w) · b = 2 · 3 = 6"
    assert "so ∂v₁/∂(x+w) = b = 3; ∂y/∂(x+w) +=" in texts[-2]


def test_a_wide_sum_is_elided_but_keeps_the_term_in_question():
    w, x = [Value(n) for n in range(50)], [Value(-n) for n in range(50)]
    steps = mp.explain(mp.dot(w, x)).steps
    assert steps[0].text.startswith(
        "out = w[0] · x[0] + w[1] · x[1] + … + w[49] · x[49] = 0 · 0 + 1 · (−1) + …"
    )
    step = next(step for step in steps if step.source is w[20])
    assert "w[0] · x[0] + … + w[20] · x[20] + … + w[49] · x[49], so ∂out/∂w[20] = x[20] = −20;" in step.text


def test_a_defined_operation_is_explained_by_its_rule():
    cube = mp.define_operation("cube", lambda x: x**3, lambda grad, out, x: grad * 3 * x**2, formula="{0}³")
    x = Value(-2)
    forward, _, backward = mp.explain(cube(x)).steps
    assert forward.text == "out = x³ = (−2)³ = −8"
    assert "∂out/∂x = 3 · x² = 3 · (−2)² = 12;" in backward.text
    check_every_formula(cube(array(3, label="x")))


def test_a_rule_that_works_only_on_numbers_still_gives_its_number():
    sinh = mp.define_operation("sinh", np.sinh, lambda grad, out, x: grad * math.cosh(x))
    x = Value(1)
    assert "∂out/∂x = 1.543 (by its rule);" in mp.explain(sinh(x)).steps[-1].text


def test_a_rule_too_long_to_read_is_not_printed():
    def rule(grad, out, x):
        for _ in range(100):  # written out, this would have 2¹⁰⁰ terms
            x = (x + x) / 2
        return grad * x

    x = Value(3)
    half_square = mp.define_operation("half_square", lambda x: x * x / 2, rule)
    assert "∂out/∂x = 3 (by its rule);" in mp.explain(half_square(x)).steps[-1].text


def test_a_closure_is_explained_by_its_measured_slope():
    x = Value(3)
    y = Value(9, (x,), "square")

    def backward():
        x.grad += 2 * x.data * y.grad

    y._backward = backward
    x.grad = 7
    assert mp.explain(y).steps[-1].text == (
        "y = square(x), so ∂y/∂x = 6 (measured by running its _backward); ∂y/∂x += 1 × 6 = 6 (0 → 6)"
    )
    assert (x.grad, y.grad) == (7, 0)


def test_a_layer_reads_in_matrix_notation_with_shapes():
    x, W, b = Tensor(np.ones((4, 2))), Tensor(np.ones((3, 2))), Tensor(np.zeros(3))
    z = OPERATIONS["affine"](x, W, b)
    L = z.sum()
    for_weights, for_bias = mp.explain(L).steps[-2:]
    assert for_weights.text == (
        "z = x @ Wᵀ + b, so ∂L/∂W = (∂L/∂z)ᵀ @ x; shapes (4, 3)ᵀ @ (4, 2) → (3, 2); "
        "∂L/∂W = [[4, 4], [4, 4], [4, 4]]"
    )
    assert for_weights.rule == "gradᵀ @ x"
    assert "∂L/∂b = sum(∂L/∂z, axis=0); b was broadcast to shape (4, 3)" in for_bias.text
    assert "used 4 times and gets the sum of 4 contributions" in for_bias.text


def test_a_large_array_is_summarised():
    x = Tensor(np.arange(1000.0))
    assert mp.explain((2 * x).sum()).steps[0].text.endswith("[1,000 numbers, from 0 to 1998, mean 999]")


def test_a_matrix_beside_a_vector_gets_an_outer_product():
    weights, x = Tensor(np.eye(2)), Tensor([1.0, 2.0])
    explanation = mp.explain((weights @ x + x @ weights)[0] + mp.stack([x, x]).sum())
    rules = {step.rule for step in explanation.steps}
    assert {"outer(grad, x)", "outer(x, grad)", "grad[0]"} <= rules


def test_a_gradient_has_brackets_where_it_is_transposed_or_divided():
    x = Tensor(np.eye(2))
    t = x.T
    h = t / 4
    L = h.sum()
    *_, divided, transposed = mp.explain(L).steps
    assert "∂L/∂t = (∂L/∂h) / 4;" in divided.text
    assert "∂L/∂x = (∂L/∂t)ᵀ;" in transposed.text
    assert transposed.rule == "gradᵀ"


def test_rounding_error_is_called_so():
    x = Value(1.0)
    assert "rounding error" in mp.explain(-0.3 * x + 0.2 * x + 0.1 * x).steps[-1].note
    assert "rounding error" not in mp.explain(-0.3 * x + 0.2 * x + 0.1001 * x).steps[-1].note
    centred = Tensor(np.float32([0.1, 0.2, -0.3] * 5))
    assert mp.explain((-centred).sum()).steps[0].text.endswith("mean ≈ 0]")
