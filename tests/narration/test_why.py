import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from tests.narration.graphs import random_graph


def every_product(explanation, node):
    """The slow way: follow each path to its end."""
    if node is explanation.recording.root:
        return [1.0]
    arriving = [step for step in explanation.steps if step.source is node]
    return [product * step.local for step in arriving for product in every_product(explanation, step.node)]


def test_a_closure_that_forgets_the_upstream_gradient():
    x = Value(2.0)
    tripled = Value(6.0, (x,), "triple")

    def backward():
        x.grad += 3

    tripled._backward = backward
    y = 5 * tripled
    explanation = mp.explain(y)
    y.backward()
    step = explanation.steps[-1]
    assert step.text.endswith("+= 5 × 0.6 = 3 (0 → 3)")
    assert step.note.endswith("given 1 it passes back 3, and given 5 it passes back 3.")
    assert [path.product for path in explanation.why(x).paths] == [x.grad]


@pytest.mark.parametrize("make", [Value, lambda x: Tensor([x, x])])
def test_paths_add_up_through_a_rule_that_clips(make):
    clipped = mp.define_operation("clipped", lambda x: x, lambda grad, out, x: mp.clip(grad, -1, 1))
    x = make(2.0)
    a = clipped(x)
    y = 5 * a + 3 * a
    why = mp.explain(y, grad=np.ones(np.shape(y.data))).why(x)
    assert [np.max(path.product) for path in why.paths] == [5 / 8, 3 / 8]
    assert np.all(why.total == 1)


def test_a_small_local_derivative_keeps_its_sign():
    x = Value(2.0)
    assert "shrinks it: −0.001, at" in str(mp.explain(x * -0.001).why(x))


def test_the_fork():
    x = Value(2)
    a = 3 * x
    b = a + x
    why = mp.explain(b).why(x)
    assert ([path.product for path in why.paths], why.total, why.causes) == ([3, 1], 4, [])
    assert why.paths[0].nodes == (b, a, x)
    assert str(why).splitlines() == [
        "∂b/∂x = 4, the sum over 2 paths from b back to x:",
        "  b → a → x",
        "      local derivatives 1 × 3 = 3",
        "  b → x",
        "      local derivative 1",
        "  in all: 3 + 1 = 4",
    ]


@given(st.integers(0, 10**6))
def test_counts_and_largest_paths_equal_those_of_a_full_listing(seed):
    explanation = mp.explain(random_graph(random.Random(seed)))
    for node in explanation.recording.nodes:
        why, products = explanation.why(node, top=3), every_product(explanation, node)
        assert why.count == len(products)
        assert [abs(path.product) for path in why.paths] == pytest.approx(
            sorted(map(abs, products))[::-1][:3]
        )
        assert why.total == pytest.approx(sum(products))
        assert why.total == pytest.approx(why.remainder + sum(path.product for path in why.paths))
        assert all(path.product == pytest.approx(math.prod(path.slopes)) for path in why.paths)
        assert why.causes or abs(why.total) >= 0.01
        assert str(why)


@given(st.integers(0, 10**6))
def test_paths_through_arrays_add_up_to_the_gradient(seed):
    root = random_graph(random.Random(seed), on_arrays=True, size=5)
    root.backward()
    explanation = mp.explain(root)
    for node in explanation.recording.nodes:
        why = explanation.why(node, top=1000)
        assert why.count == len(why.paths)
        np.testing.assert_allclose(sum(path.product for path in why.paths), node.grad, atol=1e-12)
        assert why.causes or np.abs(why.total).max() >= 0.01
        assert str(why)


@pytest.mark.parametrize("depth", [200, 15_000])
def test_paths_are_counted_and_never_listed(depth):
    x = y = Value(1)
    for _ in range(depth):
        y = (y + y) / 2
    why = mp.explain(y).why(x, top=2)
    assert (why.count, len(why.paths), why.total) == (2**depth, 2, 1)
    assert "more paths bring 1" in str(why)
    assert len(str(why)) < 1000


def chain(x):
    for _ in range(8):
        x = x.sigmoid()
    return x


@pytest.mark.parametrize("make", [Value, lambda x: Tensor([x, x])])
@pytest.mark.parametrize(
    ("function", "at", "kind", "words"),
    [
        (lambda x: x.relu() * 3, -1, "inactive relu", "inactive ReLU"),
        (mp.sigmoid, 12, "saturated", "saturated"),
        (mp.sigmoid, 1000, "saturated", "rounds to 0"),
        (mp.tanh, -6, "saturated", "saturated"),
        (lambda x: x * Value(0, label="w"), 2, "zero factor", "w is 0"),
        (lambda x: 0 * x, 2, "zero factor", "constant"),
        (lambda x: x - x, 2, "cancel", "cancel at x"),
        (lambda x: x.sin() ** 2 + x.cos() ** 2, 0.7, "cancel", "cancel at x"),
        (mp.step, 2, "flat", "step is flat"),
        (lambda x: x**2, 0, "flat", "x²"),
        (chain, 0, "vanishing", "8 of the"),
        (lambda x: x / 1000, 1, "vanishing", "0.001"),
        (lambda x: x.detach() * 2, 1, "no path", "detach()"),
        (lambda x: mp.where(x, Value(1), 2), 1, "no path", "steers"),
    ],
)
def test_causes(make, function, at, kind, words):
    x = make(at)
    why = mp.explain(mp.stack([function(x)]).sum()).why(x)
    assert [cause.kind for cause in why.causes] == [kind]
    assert words in str(why)


def test_only_the_first_block_on_a_path_is_blamed():
    x = Value(-1)
    inner = x.relu()
    outer = (inner - 1).relu()
    assert [cause.node for cause in mp.explain(outer).why(x).causes] == [outer]


def test_a_cut_path_is_not_blamed_for_a_gradient_that_is_fine():
    x = Value(-1)
    assert mp.explain(x.relu() + x).why(x).causes == []


def test_a_zero_weight_in_a_weighted_sum():
    w, x = [Value(0), Value(1)], [Value(2), Value(3)]
    assert "w[0] is 0" in str(mp.explain(mp.dot(w, x)).why(x[0]))


def test_shares_of_a_broadcast_can_cancel():
    b = Tensor([1.0])
    assert [cause.kind for cause in mp.explain((b * np.array([2, -2])).sum()).why(b).causes] == ["cancel"]


def test_an_array_that_is_dead_in_places():
    x = Tensor([1.0, -1.0, -2.0])
    assert "inactive in 2 of 3 elements" in str(mp.explain(x.relu().sum()).why(x))


def test_many_causes_of_one_kind_are_counted():
    x = Value(-1)
    causes = mp.explain(sum(x.relu() for _ in range(20))).why(x).causes
    assert len(causes) == 4
    assert "17 more" in causes[-1].text


def test_by_name_and_bad_input():
    weight = Value(2)
    explanation = mp.explain(weight * 3)
    assert explanation.why("weight").total == 3
    assert "starts" in str(explanation.why("out"))
    with pytest.raises(ValueError, match=r"'wieght'.*weight"):
        explanation.why("wieght")
    with pytest.raises(TypeError, match="float"):
        explanation.why(weight.data)
    with pytest.raises(ValueError, match="top"):
        explanation.why(weight, top=0)


def test_a_path_through_arrays_that_grows_late_is_still_the_largest():
    x = Tensor([1.0, 1.0])
    shared = x * np.array([0.0, 1.0])
    loud = sum(shared * np.array([9.0, 0.1]) for _ in range(5))
    why = mp.explain((loud + shared).sum()).why(x, top=1)
    assert why.paths[0].product.tolist() == [0, 1]


def test_two_paths_through_one_pair_of_nodes_read_differently():
    x = Value(3.0)
    y = x * x
    why = mp.explain(y).why(x)
    assert [why.route(path) for path in why.paths] == ["y → first x", "y → second x"]


def test_a_mask_is_named_where_it_zeroes_part_of_a_gradient():
    x = Tensor([1.0, 2.0, 3.0])
    masked = x * np.array([2.0, 0.0, 2.0])
    (cause,) = mp.explain((masked * x.sum().item()).sum()).why(x).causes
    assert (cause.kind, cause.node is masked) == ("zero factor", True)
    assert "in 1 of 3 elements" in cause.text


def kinds(_root, _node):
    return [cause.kind for cause in mp.explain(_root).why(_node).causes]


def test_a_share_of_a_mean_does_not_vanish():
    x = Tensor(np.linspace(-1, 1, 512))
    xs = [Value(0.3) for _ in range(200)]
    assert kinds(x.tanh().mean(), x) == kinds(x.tanh().sum() / 512, x) == ["averaged"]
    assert kinds(sum(each.tanh() for each in xs) / 200, xs[3]) == ["averaged"]
    assert kinds(chain(x).mean(), x) == ["vanishing", "averaged"]
    assert kinds((x + 9).tanh().mean(), x) == ["saturated", "averaged"]


def test_a_mean_is_not_blamed_for_a_weight_that_is_in_every_term():
    w = Tensor([1.0])
    assert kinds((w * np.full(512, 0.001)).mean(), w) == ["vanishing"]


def test_one_weight_is_blamed_on_what_stops_that_weight():
    W = Tensor([[1.0, 1.0], [-1.0, -1.0]])
    loss = (np.array([[1.0, 0.0], [2.0, 0.0]]) @ W.T).relu().sum()
    assert [kinds(loss, name) for name in ("W[0][1]", "W[1, 0]", "W[0][0]")] == [
        ["zero factor"],
        ["inactive relu"],
        [],
    ]
    why = mp.explain(loss).why("W[0][-2]")
    assert (why.name, why.total, why.paths[0].product) == ("W[0, 0]", 3, 3)
    with pytest.raises(ValueError, match=r"\(2, 2\)"):
        mp.explain(loss).why("W[2][0]")


def test_relus_that_stop_no_whole_gradient_are_not_blamed():
    W = Tensor([[1.0, 1.0], [-1.0, -1.0]])
    assert kinds((np.array([[1.0, 0.0], [-2.0, 0.0]]) @ W.T).relu().sum(), W) == ["zero factor"]


def test_one_number_may_be_saturated_cancelled_or_never_read():
    t = Tensor([9.0, 0.1, 0.2])
    assert kinds(t.tanh().sum(), "t[0]") == ["saturated"]
    assert kinds(t.sum() - t[1], "t[1]") == ["cancel"]
    assert kinds(t[0] + t[1], "t[2]") == ["no path"]


def test_a_cut_path_is_not_blamed_where_the_others_cancel():
    x = Value(1.0)
    nothing = x - x
    assert kinds((nothing - 1).relu() + nothing, x) == ["cancel"]


def test_a_path_through_a_long_sum_keeps_its_names_and_the_factors_that_matter():
    w = Value(2.0)
    first = w * 5
    total = sum([first, *range(1, 30)])
    why = mp.explain(total * 3).why(w)
    assert why.route(why.paths[0]) == "out → total → … → first → w"
    assert why.factors(why.paths[0]) == "3 × 5 × 1 (30 times)"
