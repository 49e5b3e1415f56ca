import ast
import sys
from pathlib import Path

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus.compiler import EagerWarning
from tests.lessons.harness import LessonChecks, Run

WRONG = {
    "19.1": [
        "forward_passes = 500\nreverse_passes = 3",
        "forward_passes = 3\nreverse_passes = 1",
        "forward_passes = 1500\nreverse_passes = 500",
    ],
    "19.2": [
        "def moving_tanh(x): return Moving(np.tanh(x.data), 1 - np.tanh(x.data) ** 2)",
        "def moving_tanh(x): return Moving(np.tanh(x.data), x.tangent * (1 - x.data**2))",
        "def moving_tanh(x): return Moving(x.data, x.tangent * (1 - np.tanh(x.data) ** 2))",
        "def moving_tanh(x): return x.tangent * (1 - np.tanh(x.data) ** 2)",
    ],
    "19.3": [
        "def newton_step(f, x): return x - f(x) / mp.grad(f)(x)",
        "def newton_step(f, x): return x - 0.1 * mp.grad(f)(x)",
        "def newton_step(f, x): return x - mp.grad(f)(x) / mp.grad(mp.grad(f))(1.0)",
    ],
}
RIGHT = {
    "19.2": ["def moving_tanh(x): return Moving(mp.tanh(x.data), x.tangent / np.cosh(x.data) ** 2)"],
    "19.3": ["def newton_step(f, x): return x - mp.grad(f)(x) / mp.hessian(f)(x)"],
}


@pytest.fixture(scope="module")
def lesson():
    """The lesson as it runs without PyTorch, whether or not that is installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        return Run(19)


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [13_002, 18, "about the same"]


def test_the_two_modes_agree(lesson):
    lesson.says("Both find the slope of 12 for $w$")
    assert "forward: 12\nreverse: [12.  8.  4.]" in lesson.printed
    assert "[1, 0, 0] (4.0, 12.0)\n[0, 1, 0] (4.0, 8.0)\n[0, 0, 1] (4.0, 4.0)" in lesson.printed
    assert lesson.carried == {"tangent": [1, 0, 0, 3, 3, 12], "gradient": [12, 8, 4, 4, 4, 1]}


def test_the_sharpest_bend_limits_the_learning_rate(lesson):
    lesson.says("That is why 0.14 worked and 0.18 did not")
    limit = 2 / lesson.sharpest
    assert 0.14 < limit < 0.18
    for rate, diverges in (0.98 * limit, False), (1.02 * limit, True):
        p = lesson.start
        for _ in range(40):
            p = p - rate * mp.grad(lesson.valley)(p)
        assert (lesson.valley(p) > lesson.valley(lesson.start)) == diverges


def test_newton_lands_in_one_step(lesson):
    assert np.allclose(mp.hessian(lesson.valley)(lesson.landing), lesson.hessian)
    assert np.allclose(lesson.landing, np.polyfit(lesson.sugar, lesson.taste, 1))
    lesson.says("169 million entries")
    assert round(13_002**2 / 1e6) == 169


def test_newton_is_descent_at_one_over_the_bend(lesson):
    lesson.says("a learning rate of 1 over the curvature. At twice that rate you would land just as high")
    slope = mp.grad(lambda w: 5 * (w - 3) ** 2)
    assert [10 - times / mp.grad(slope)(10) * slope(10) for times in (1, 2)] == pytest.approx([3, 3 - 7])
    slope = mp.grad(lambda w: -5 * (w - 3) ** 2)
    assert 10 - slope(10) / mp.grad(slope)(10) == pytest.approx(3)


def test_the_small_step_is_what_you_would_write_by_hand(lesson):
    source = lesson.small_step.source
    names = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    assert {"v1", "g1", "w", "x", "b"} <= names
    assert len(source.splitlines()) < 24
    lesson.says("the derivative of the loss with respect to it is `2 * v1`")
    assert "g1 = 2.0 * v1" in source
    assert (lesson.w.grad, lesson.b.grad) == (12, 4)


def is_matrix_product(node):
    return isinstance(node, ast.MatMult) or getattr(node, "attr", None) in ("dot", "matmul")


def test_thousands_of_nodes_become_a_few_products(lesson):
    lesson.says("nearly four times the nodes")
    (nodes, _, lines, _), (more_nodes, *_) = lesson.measured.values()
    assert 3.5 < more_nodes / nodes < 4
    assert nodes > 3000
    assert lines < 100
    lesson.says("Each layer has become a matrix product, and its backward pass one or two more")
    products = sum(map(is_matrix_product, ast.walk(ast.parse(lesson.step.source))))
    assert 8 <= products <= 16  # the compiler may also add up by a product with ones
    lesson.says("The two passes agree on every gradient")
    assert np.abs(lesson.ordinary_gradient).max() > 0.1
    assert np.allclose(lesson.compiled_gradient, lesson.ordinary_gradient, rtol=0, atol=1e-12)


def test_the_compiled_step_trains_the_scalar_model(lesson):
    assert lesson.costs[-1] < 0.05
    assert np.array_equal(lesson.our_logits[:, 0] > 0, lesson.y)


def test_the_file_is_the_network(lesson):
    assert sum(array.size for array in lesson.saved.values()) == len(lesson.model.parameters())
    assert np.allclose(lesson.z[:, 0], [lesson.model(x).data for x in lesson.X])


def test_it_says_when_pytorch_did_not_run(lesson):
    lesson.says("**PyTorch was not run**")
    assert not any("has now run" in passage for passage in lesson.passages)


def test_pytorch_agrees(lesson):
    pytest.importorskip("torch")
    logits, gradient = lesson.in_pytorch(lesson.saved, lesson.X, lesson.y)
    assert np.allclose(logits, lesson.our_logits, rtol=0, atol=1e-10)
    assert np.allclose(gradient, lesson.our_gradient, rtol=1e-6, atol=1e-14)
    assert "that function has now run" in lesson.compare_with_pytorch()


def test_what_a_node_records(lesson):
    assert "(3.0, 4.0) 12.0\n40.0\n30.0" in lesson.printed
    assert lesson.ordered(lesson.nodes[-1]) == lesson.nodes
    package = Path(mp.__file__).parent
    for name in "engine/node.py", "engine/value.py", "engine/backward.py", "rules/pointwise.py":
        lesson.says(f"{Path(name).name}`")
        assert (package / name).is_file()


def test_a_recording_is_replayed_only_where_it_applies():
    w = mp.Value(2)
    step = mp.compile(lambda x: w * x if x > 0 else w * w, [w])
    assert [step(3.0), step(-3.0)] == [6, 4]
    with pytest.warns(EagerWarning):
        mp.compile(lambda x: print(x) or w * x, [w])(3.0)
