"""Random programs whose nodes are used many times, against the oracle."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import micrograd_plus as mp
from micrograd_plus import Tensor
from micrograd_plus.engine import edges, ordered
from micrograd_plus.rules import OPERATIONS
from tests.rules import oracle

# Smooth everywhere and bounded, so that any chain of them has a derivative.
STEPS = [
    lambda op, a, b: op("sin", a + b),
    lambda op, a, b: op("tanh", a * b),
    lambda op, a, b: (a - b) / 2,
    lambda op, a, b: a / (1 + b * b),
    lambda op, a, b: op("sigmoid", a) ** op("cos", b),
    lambda op, a, b: op("log", 1 + a**2) * op("exp", -b * b),
    lambda op, a, b: op("sqrt", op("softplus", a)) - 1,
]
places = st.integers(0, 100)
programs = st.lists(st.tuples(st.sampled_from(STEPS), places, places), min_size=1, max_size=12)
points = st.lists(st.floats(-2, 2), min_size=3, max_size=3)


def run(program, table, inputs):
    nodes = list(inputs)
    for step, left, right in program:
        nodes.append(
            step(lambda name, x: table[name](x), nodes[left % len(nodes)], nodes[right % len(nodes)])
        )
    return sum(nodes[3:]) * nodes[-1]


@given(programs, points)
def test_every_sweep_agrees_with_the_oracle(program, point):
    def textbook(*xs):
        return run(program, oracle.POINTWISE, [x.item() for x in xs])

    def ours(*xs):
        return run(program, OPERATIONS, xs)

    expected = [oracle.derivative(textbook, point, unit) for unit in np.eye(3)]
    found = [mp.grad(ours, (0, 1, 2))(*point), [mp.jvp(lambda x: ours(*x), point, v)[1] for v in np.eye(3)]]
    for kinds in [mp.Value] * 3, [Tensor] * 3, [mp.Value, Tensor, mp.Value]:
        leaves = [kind(x) for kind, x in zip(kinds, point)]
        root = ours(*leaves)
        edge_by_edge = {edge.source: edge.total for edge in edges(ordered(root), 1.0)}
        root.backward()
        found += [[leaf.grad for leaf in leaves], [edge_by_edge.get(leaf, 0) for leaf in leaves]]
    np.testing.assert_allclose(found, [expected] * len(found), rtol=1e-8, atol=1e-10)

    curvature = oracle.derivative(textbook, point, [1, 0, 0], [0, 1, 0])
    np.testing.assert_allclose(mp.hessian(lambda x: ours(*x))(point)[0, 1], curvature, rtol=1e-7, atol=1e-9)


MOVES = [  # their rules hand on the gradient itself or a view of it, which invites adding into shared memory
    lambda a, b: a + b,
    lambda a, b: a.T + b,
    lambda a, b: a[::-1] + b,
    lambda a, b: a.reshape(4).reshape(2, 2),
    lambda a, b: a.T,
    lambda a, b: mp.stack([a[0], b[1]]),
    lambda a, b: a[[1, 1]] - b.sum(0),
]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.sampled_from(MOVES), st.integers(1, 4), st.integers(1, 4)), min_size=2, max_size=8)
)
def test_every_node_of_a_graph_of_views_gets_its_own_gradient(program):
    def run(nudged=None):
        nodes = [Tensor(np.ones((2, 2))) for _ in range(4)]
        for position, (move, left, right) in enumerate([(None, 0, 0)] * 4 + program):
            if move:
                nodes.append(move(nodes[-left], nodes[-right]))
            if position == nudged:
                nodes[position] = nodes[position] + [[1, 0], [10, 0]]
        return nodes, (nodes[-1] * [[1, 2], [3, 5]]).sum()

    nodes, result = run()
    result.backward()
    for position, node in enumerate(nodes):
        assert run(position)[1].item() - result.item() == node.grad[0, 0] + 10 * node.grad[1, 0]
