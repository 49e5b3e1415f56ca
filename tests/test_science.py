"""Fitting as scientists write it: plain NumPy, with no Tensor in sight."""

import numpy as np
import pytest

from micrograd_plus import grad, hessian, jacobian, logsumexp, value_and_grad

rng = np.random.default_rng(0)


def assert_slope(f, x):
    direction = np.random.default_rng(1).normal(size=np.shape(x))
    measured = (f(x + 1e-6 * direction) - f(x - 1e-6 * direction)) / 2e-6
    assert np.vdot(grad(f)(x), direction) == pytest.approx(measured, rel=1e-5)


def test_a_gaussian_process_has_one_gradient_by_either_factorisation():
    t = np.linspace(0, 5, 12)
    y = np.sin(t) + rng.normal(0, 0.1, 12)

    def kernel(theta):
        height, length, noise = np.exp(theta)
        return height * np.exp(-0.5 * (np.expand_dims(t / length, 1) - t / length) ** 2) + noise * np.eye(12)

    def by_solving(theta):
        K = kernel(theta)
        return 0.5 * y @ np.linalg.solve(K, y) + 0.5 * np.linalg.slogdet(K)[1]

    def by_cholesky(theta):
        L = np.linalg.cholesky(kernel(theta))
        return 0.5 * np.sum(np.linalg.solve(L, y) ** 2) + np.sum(np.log(np.diag(L)))

    start = np.array([0.0, 0.3, -4.0])
    assert_slope(by_solving, start)
    np.testing.assert_allclose(hessian(by_cholesky)(start), hessian(by_solving)(start), rtol=1e-6)


def test_a_mixture_of_gaussians_finds_its_clusters():
    centres = np.array([[-2.0, 0.0], [2.0, 1.0]])
    points = np.vstack([rng.normal(centre, 0.5, (40, 2)) for centre in centres])

    def cost(params):
        columns = []
        for mean, root in zip(params["means"], params["roots"]):
            covariance = np.dot(root.T, root)
            distances = np.einsum("ni,ij,nj->n", points - mean, np.linalg.inv(covariance), points - mean)
            columns.append(-0.5 * (distances + np.log(np.linalg.det(covariance))))
        shares = params["logits"] - logsumexp(params["logits"])
        return -np.mean(logsumexp(np.vstack(columns).T + shares, axis=1))

    params = {"logits": np.zeros(2), "means": centres / 2, "roots": np.stack([np.eye(2)] * 2)}
    for _ in range(80):
        slopes = grad(cost)(params)
        params = {name: params[name] - 0.2 * slopes[name] for name in params}
    np.testing.assert_allclose(params["means"], points.reshape(2, 40, 2).mean(1), atol=0.01)


def test_a_network_as_a_list_of_pairs():
    X = rng.normal(size=(20, 2))
    y = np.sign(X[:, :1] * X[:, 1:])
    layers = [(rng.normal(size=(m, n)), np.zeros(n)) for m, n in [(2, 8), (8, 1)]]

    def cost(layers):
        h = X
        for W, b in layers:
            scores = np.dot(h, W) + b
            h = np.tanh(scores)
        return np.mean(np.logaddexp(0, -y * scores))

    for _ in range(200):
        loss, slopes = value_and_grad(cost)(layers)
        layers = [(W - dW, b - db) for (W, b), (dW, db) in zip(layers, slopes)]
    assert loss < 0.15


def test_a_kalman_filter():
    seen = np.cumsum(rng.normal(size=6))

    def surprise(noises):
        A, H = np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([[1.0, 0.0]])
        mean, P, total = np.zeros(2), np.eye(2), 0.0
        for z in seen:
            mean, P = A @ mean, A @ P @ A.T + np.diag(np.log1p(np.exp(noises[:2])))
            S, miss = H @ P @ H.T + np.cosh(noises[2]), z - H @ mean
            gain = P @ H.T @ np.linalg.inv(S)
            total += np.trace(np.outer(miss, miss) / S) + np.log2(S[0, 0])
            mean, P = mean + gain @ miss, P - gain @ S @ gain.T
        return total

    assert_slope(surprise, np.array([0.1, -1.0, 0.5]))


def test_a_robot_arm_reaches_for_a_point():
    def hand(angles):
        x, y = np.sum(np.cos(np.cumsum(angles))), np.sum(np.sin(np.cumsum(angles)))
        return np.hstack([np.hypot(x, y), np.arctan2(y, x)])

    angles, goal = np.array([0.3, 1.0]), np.array([1.2, 1.5])
    for _ in range(8):
        angles = angles - np.linalg.solve(jacobian(hand)(angles), hand(angles) - goal)
    assert angles[1] == pytest.approx(2 * np.arccos(0.6))


def test_smoke_carried_by_a_wind():
    rows, columns = np.indices((5, 5))
    smoke, goal = rng.random((2, 5, 5))

    def cost(wind):
        density = smoke
        for _ in range(3):
            origin = rows - wind
            above = np.floor(origin).astype(int)
            part = origin - above
            density = (1 - part) * density[above % 5, columns] + part * density[(above + 1) % 5, columns]
            density = (density + np.roll(density, 1, axis=1)) / 2
        return np.mean((np.sort(density, axis=None) - np.sort(goal, axis=None)) ** 2)

    assert_slope(cost, rng.normal(size=(5, 5)))
