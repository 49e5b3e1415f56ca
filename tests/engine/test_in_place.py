"""An in-place operator edits a leaf under no_grad(), and never silently does nothing to a weight."""

import contextlib
import operator

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors, nn, optim

OPERATORS = [
    (operator.iadd, 5), (operator.isub, 1), (operator.imul, 6), (operator.itruediv, 1.5), (operator.ipow, 9),
]  # fmt: skip


@pytest.mark.parametrize(("update", "expected"), OPERATORS)
@pytest.mark.parametrize("wrap", [float, np.float64, Value])
def test_under_no_grad_a_leaf_is_edited(leaf, update, expected, wrap):
    p = leaf(3.0)
    before = p * 2
    with mp.no_grad():
        assert update(p, wrap(2)) is p
    assert (p.item(), before.item()) == (expected, 6)
    (p * p).backward()
    assert p.grad == 2 * expected


@pytest.mark.parametrize("update", [update for update, _ in OPERATORS])
def test_an_update_that_would_do_nothing_is_refused(leaf, update):
    p = leaf(2.0)
    (p * p).backward()
    with pytest.raises(errors.UnsupportedError, match=r"p\.data .*no_grad"):
        update(p, 0.1 * p.grad)


def test_pytorchs_training_loop(leaf):
    with mp.no_grad():
        params = [leaf(3.0) * 1, leaf(3.0)]
    for _ in range(2):
        sum(p * p for p in params).backward()
        with mp.no_grad():
            for p in params:
                p -= 0.25 * p.grad
                p.grad = None
    assert [p.item() for p in params] == [0.75, 0.75]


def test_an_edit_keeps_the_type_and_the_shape():
    p = Tensor(np.ones(2, np.float32))
    with mp.no_grad():
        p += 0.5 * Tensor([1.0, 2.0])
        with pytest.raises(errors.ShapeError, match="x = x"):
            p += np.ones((2, 2))
    assert p.dtype == np.float32 and p.data.tolist() == [1.5, 2]


def test_sums_make_new_nodes(leaf):
    start, x = leaf(1.0), leaf(2.0)
    total = start
    total += x * x
    total *= 2
    total.backward()
    again = start
    again += x  # as in the next forward pass, before zero_grad()
    assert (start.item(), total.item(), again.item(), start.grad) == (1, 10, 3, 2)


def test_a_neuron_that_adds_to_its_bias_is_the_same_under_no_grad():
    w, b = Value(2.0), Value(1.0)

    def neuron(x):
        act = b
        act += w * x
        return act

    with mp.no_grad():
        assert neuron(3.0).data == 7
    optimizer = optim.SGD([w, b], lr=1)
    neuron(3.0).backward()
    optimizer.step()
    with mp.no_grad():
        assert neuron(3.0).data == -3
    assert b.data == 0


def start_from(bias, x):
    out = bias
    out += 2 * x
    return out


def add_to_argument(bias, x):
    for _ in range(2):
        bias += x * 1
    return bias


def start_from_pair(bias, x):
    out, x = [bias, x]
    out += 2 * x
    if out > 100:
        out = 0
    return out


@pytest.mark.parametrize("forward", [start_from, add_to_argument, start_from_pair])
def test_a_sum_never_moves_the_leaf_that_it_starts_from(leaf, forward, monkeypatch):
    monkeypatch.setattr("micrograd_plus.engine.support.in_place._joins", {})  # as on its first run
    (bias,) = optim.SGD([leaf(1.0)]).params
    asks = pytest.raises(errors.UnsupportedError, match="start a sum")
    with mp.no_grad(), asks if type(bias) is Tensor else contextlib.nullcontext():
        assert forward(bias, leaf(3.0)).item() == 7
    assert forward(bias, leaf(3.0)).item() == 7
    with mp.no_grad():
        assert forward(bias, leaf(3.0)).item() == 7
    assert bias.item() == 1


def test_an_average_into_a_second_name_is_an_edit_or_is_asked_about(leaf):
    weights = [leaf(5.0), leaf(2.0), leaf(4.0)]

    @mp.no_grad()
    def average():
        mean = weights[0]
        mean *= 0
        for other in weights[1:]:
            mean += other / 2

    @mp.no_grad()
    def follow(p, q):
        p += 0.5 * (q - p)
        return p

    average()
    assert weights[0].item() == 3
    with pytest.raises(errors.UnsupportedError, match=r"x\.data \+= y\.data"):
        follow(*weights[:2])


def test_a_line_that_built_a_graph_with_plain_numbers_goes_on_doing_so(leaf):
    start = leaf(100.0)

    def fall(step):
        height = start
        height -= step
        return height

    for step in 1.0, 2.0:
        (fall(step) * 2).backward()
    with mp.no_grad():
        assert fall(3.0).item() == 97
    assert (start.item(), start.grad) == (100, 4)


UPDATES = [
    "for p in params: p += step",
    "for p, _ in zip(params, 'a'):\n p += step\n p.grad = 0",
    "for p in params: p += step\nfor p in params: p.item()",
    "def nudge(p): p += step\nnudge(params[0])",
    "def nudge():\n w = params[0]\n w += step\nnudge()",
]


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("is_node", [False, True])
def test_an_update_of_a_fresh_leaf_edits_it_or_is_refused(leaf, update, is_node):
    names = {"params": [leaf(1.0)], "step": 0.25 * Value(2.0) if is_node else 0.5}
    with pytest.raises(errors.UnsupportedError, match=r"p\.data"):
        exec(update, names)
    with mp.no_grad():
        exec(update, names)
    assert names["params"][0].item() == 1.5


def test_a_name_taken_before_the_block_is_edited(leaf):
    params = [leaf(1.0)]
    w = params[0]
    with mp.no_grad():
        w += 0.25 * Value(2.0)
    assert w is params[0] and w.item() == 1.5


def test_a_variable_that_is_read_again_may_be_added_to(leaf):
    seen = []
    for x in [leaf(1.0)]:
        for _ in range(2):
            seen.append(x.item())
            x += 1
    for x in [leaf(1.0)]:
        x *= 3
        seen.append(x.item())
    unused = leaf(0.0)
    unused += 1
    assert seen == [1, 2, 3]


def test_a_result_is_never_edited(leaf):
    with mp.no_grad():
        h = leaf(1.0) * 2
        skip = h
        h += 1
    assert (skip.item(), h.item()) == (2, 3)


def test_predict_never_edits_a_weight():
    class Shifted(nn.Module):
        def __init__(self):
            self.start = Tensor([[1.0]])

        def forward(self, x):
            h = self.start
            h += x
            return h

    model = Shifted()
    with mp.no_grad():
        assert model.predict([[2.0]]).tolist() == model.predict([[2.0]]).tolist() == [[3]]


def subtract_from_rows(t):
    for row in t:
        row -= 1


@pytest.mark.parametrize("mode", [mp.no_grad, np.errstate])
@pytest.mark.parametrize(
    "edit",
    [
        lambda t: t[0].data.__setitem__(..., 5),
        lambda t: t.T[0].data.__isub__(1),
        lambda t: setattr(t.reshape(-1), "data", 5),
        lambda t: mp.no_grad()(subtract_from_rows)(t),
    ],
)
def test_an_edit_that_would_not_reach_the_leaf_is_refused(edit, mode):
    t = Tensor(np.ones((2, 2)))
    with mode(), pytest.raises(errors.UnsupportedError, match=r"t\.data\[0\] = 5"):
        edit(t)


def test_what_is_computed_from_a_part_is_an_ordinary_array():
    t = Tensor([[1.0, 2.0]])
    doubled, copied, of_result = t[0].data * 2, t[0].data.copy(), (t * 1)[0].data
    doubled += 1
    copied[0] = of_result[0] = 7
    assert type(doubled) is np.ndarray and repr(t[0].data) == "array([1., 2.])"
    assert (doubled.tolist(), copied.tolist(), t.data.tolist()) == ([3, 5], [7, 2], [[1, 2]])


@pytest.mark.parametrize("update", [operator.iadd, operator.isub, operator.imul])
def test_a_statement_that_joins_nodes_does_the_same_under_no_grad(leaf, update):
    start, x = leaf(3.0), leaf(2.0)

    def forward():
        return update(start, x * 2).item()

    expected = forward()
    with mp.no_grad():
        assert forward() == forward() == expected
        update(start, x)  # another statement still edits
    assert start.item() == update(3, 2)


def test_no_grad_round_a_module_does_not_change_what_it_computes():
    class Centred(nn.Module):
        def __init__(self):
            self.bias, self.calls = Tensor([1.0]), Tensor([0.0], requires_grad=False)

        def forward(self, x):
            with mp.no_grad():
                self.calls += 1
            x -= 0.5
            out = self.bias
            out += x
            return out

    model, x = Centred(), Tensor([2.0])
    with mp.no_grad():
        assert model(x).item() == model(x).item() == 2.5
    assert (x.item(), model.bias.item(), model.calls.item()) == (2, 1, 2)


def test_a_step_or_an_average_made_of_nodes_is_an_edit(leaf):
    p, target, lr = leaf(1.0), leaf(3.0), Value(0.25)
    (p * 2).backward()
    with pytest.raises(errors.UnsupportedError, match=r"p\.data"):
        operator.isub(p, lr * 2)
    with mp.no_grad():
        operator.iadd(p, -lr * 2)
        operator.imul(target, 0.5)
        operator.iadd(target, 0.5 * p)
    assert (p.item(), target.item()) == (0.5, 1.75)


@pytest.mark.parametrize("start", [lambda p: p * 0.5, lambda p: (p * 0.5).detach()])
def test_a_computed_starting_weight_is_edited_too(leaf, start):
    p = start(leaf(4.0))
    (p * p).backward()
    step = 0.25 * p.grad
    p.grad = None if p.operation is None else p.grad
    with mp.no_grad():
        operator.isub(p, step)
    assert p.item() == 1


def test_a_matrix_product_edits_and_a_scaled_row_is_refused():
    t = Tensor([[3.0, 4.0]])
    with mp.no_grad():
        operator.imatmul(t, 2 * np.eye(2))
        with pytest.raises(errors.UnsupportedError, match=r"t\.data\[0\]"):
            operator.itruediv(t[0], np.linalg.norm(t[0]))
    assert t.tolist() == [[6, 8]]
