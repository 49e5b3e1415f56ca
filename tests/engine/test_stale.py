"""A gradient that mixes different moments raises when it is used, and only then."""

import sys
import threading

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn, optim
from micrograd_plus.errors import StaleGradientError

X = np.random.default_rng(0).normal(size=(8, 2))


def test_a_forgotten_zero_grad_is_refused_by_name(leaf):
    weight = leaf(3.0)
    (weight * weight).backward()
    weight.data -= 0.5 * weight.grad - 1
    (weight * weight).backward()
    for use in lambda: weight.grad, optim.SGD([weight]).step:
        with pytest.raises(StaleGradientError, match=r"'weight'.*zero_grad\(\)"):
            use()
    assert weight.data == 1
    weight.grad = 0
    (weight * weight).backward()
    assert weight.grad == 2


def test_a_stale_leaf_is_found_inside_a_model():
    class Model:
        def __init__(self):
            self.weights = [Value(1.0), Value(2.0)]

    model = Model()
    sum(model.weights).backward()
    model.weights[1].data = 5
    sum(model.weights).backward()
    with pytest.raises(StaleGradientError, match=r"model\.weights\[1\]"):
        optim.SGD(model.weights).step()


@pytest.mark.parametrize("clip", [lambda g: np.minimum(g, 1), lambda g: g * 0.5])
def test_clipping_leaves_the_guard_on(leaf, clip):
    w = leaf(3.0)
    with pytest.raises(StaleGradientError):
        for _ in range(2):
            (w * w).backward()
            w.grad = clip(w.grad)
            w.data -= 0.1 * w.grad


def test_a_gradient_kept_on_purpose_after_the_step_is_the_users(leaf):
    w = leaf(3.0)
    (w * w).backward()
    w.data -= 1
    w.grad *= 0.5
    (w * w).backward()
    assert w.grad == 7


def test_a_zero_gradient_or_unchanged_data_is_not_stale(leaf):
    x = leaf(-1.0)
    x.relu().backward()
    x.data = 2.0
    x.relu().backward()
    x.data = 2.0
    x.relu().backward()
    assert x.grad == 2


def test_edits_in_place_are_seen():
    x, y = Tensor([1.0, 2.0]), Tensor([1.0, 2.0])
    (x + y).sum().backward()
    x.data[0] = y.data[0] = 5
    x.grad[...] = 0
    (x + y).sum().backward()
    assert x.grad.tolist() == [1, 1]
    with pytest.raises(StaleGradientError):
        print(y.grad)


def gan(is_careful):
    g = nn.Sequential([nn.Dense(2, "tanh", input_dim=2)], seed=0)
    d = nn.Sequential([nn.Dense(1, input_dim=2)], seed=1)
    g_optimizer, d_optimizer = optim.Adam(g, 0.1), optim.Adam(d, 0.1)
    for _ in range(4):
        fake = g(X)
        d_loss = nn.binary_cross_entropy(d(X), np.ones(8)) + nn.binary_cross_entropy(d(fake), np.zeros(8))
        for optimizer, loss in (d_optimizer, lambda: d_loss), (g_optimizer, lambda: -d(fake).mean()):  # noqa: B023
            for each in (g_optimizer, d_optimizer) if is_careful else [optimizer]:
                each.zero_grad()
            loss().backward()
            optimizer.step()
    return [p.data.tolist() for p in g.parameters() + d.parameters()]


def test_the_standard_gan_loop():
    assert gan(is_careful=False) == gan(is_careful=True)


def test_gradients_that_nobody_reads_may_be_stale():
    body, head, x = Value(1.0), Value(1.0), Value(0.0)
    (body * head).backward()
    body.data = 2.0  # trained, and never zeroed again
    optimizer = optim.SGD([head], lr=0.25)
    for number in 1.0, 2.0:
        x.data = number  # one input, reused
        optimizer.zero_grad()
        (x * body * head).backward()
        optimizer.step()
    assert head.data == -0.5
    probe = Value(1.0)
    (probe * body * head).backward()
    assert probe.grad == -1


@pytest.mark.parametrize("update", ["optimiser", "by hand"])
def test_a_state_carried_across_steps_must_be_detached(leaf, update):
    def train(carry):
        w, h = leaf(0.5), leaf(1.0)
        optimizer = optim.SGD([w], lr=0.5)
        for _ in range(2):
            optimizer.zero_grad()
            h = w * carry(h)
            (h * 1).backward()
            if update == "optimiser":
                optimizer.step()
            else:
                w.data -= 0.5 * w.grad
        return w.item()

    assert train(lambda h: h.detach()) == -0.25
    with pytest.raises(StaleGradientError, match=r"'w'.*h\.detach\(\)"):
        train(lambda h: h)


def test_a_result_whose_weights_stand_still_may_be_used_for_many_steps():
    encoder, head = Value(2.0), Value(1.0)
    features, optimizer = encoder * 3, optim.SGD([head], lr=0.5)
    for _ in range(3):
        optimizer.zero_grad()
        (features * head).backward()
        optimizer.step()
    assert (head.data, encoder.grad) == (-8, 3 * (1 - 2 - 5))


def test_threads_that_share_a_leaf_lose_no_gradient(leaf):
    w, interval = leaf(1.0), sys.getswitchinterval()

    def work():
        for _ in range(100):
            sum(w * 1.0 for _ in range(10)).backward()

    workers = [threading.Thread(target=work) for _ in range(4)]
    sys.setswitchinterval(1e-6)
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert w.grad == 4000


def test_a_closure_that_overwrites_a_gradient_is_named():
    def double(x, add):
        out = Value(2 * x.data, (x,), "double")

        def _backward():
            x.grad = (x.grad + 2 * out.grad) if add else 2 * out.grad

        out._backward = _backward
        return out

    x = Value(1.0)
    with pytest.raises(mp.MicrogradError, match=r"'double' \(test_stale.py, line \d+\).*\+="):
        (double(x, add=False) + x).backward()
    (double(x, add=True) + x).backward()
    assert x.grad == 3
