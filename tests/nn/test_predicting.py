"""predict, classify and fit read their data by its names, run a model as it was written, and don't guess."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from micrograd_plus import Tensor, Value, errors, nn, no_grad, optim

XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])


def trained_by_hand(loss, targets, output="linear"):
    model = nn.Sequential([nn.Dense(8, "tanh", input_dim=2), nn.Dense(1, output)], seed=0)
    optimizer = optim.Adam(model, lr=0.05)
    for _ in range(200):
        optimizer.zero_grad()
        loss(model(XOR), targets).backward()
        optimizer.step()
    return model


@pytest.mark.parametrize("output", ["linear", "tanh"])
def test_one_output_with_no_known_task_is_asked_about(output):
    y = [0, 1, 1, 0]
    model = trained_by_hand(nn.mse, y, output)
    with pytest.raises(errors.ArgumentError, match=r"threshold=0\.5"):
        model.classify(XOR)
    assert model.classify(XOR, threshold=0.5).tolist() == y
    assert model.classify(XOR, 0.5, ("same", "differ")).tolist() == ["same", "differ", "differ", "same"]
    assert model.evaluate(XOR, y, "mse")["accuracy"] == 1


def test_evaluate_asks_which_loss_gave_one_linear_output_its_meaning():
    with pytest.raises(errors.ArgumentError, match="which loss"):
        trained_by_hand(nn.mse, [0, 1, 1, 0]).evaluate(XOR, [0, 1, 1, 0])


def test_classify_and_evaluate_agree_on_signs():
    y = [-1, 1, 1, -1]
    model = trained_by_hand(nn.hinge, y)
    assert model.classify(XOR, labels=(-1, 1)).tolist() == y and model.evaluate(XOR, y)["accuracy"] == 1


def test_a_sigmoid_needs_no_threshold_but_takes_one():
    model = trained_by_hand(nn.binary_cross_entropy, [0, 1, 1, 0], "sigmoid")
    assert model.classify(XOR).tolist() == [0, 1, 1, 0] and not model.classify(XOR, threshold=1).any()
    with pytest.raises(errors.ArgumentError, match="two"):
        model.classify(XOR, labels=[0, 1, 2])


@pytest.mark.parametrize("make", [lambda: nn.Sequential([nn.Dense(1)], seed=0), lambda: nn.MLP(2, [1])])
@pytest.mark.parametrize("names", [["a", "b"], [("size", "min"), ("size", "max")]])
def test_columns_are_read_by_name_in_every_call(make, names, tmp_path):
    pandas = pytest.importorskip("pandas")
    random.seed(0)
    frame = pandas.DataFrame(XOR, columns=pandas.Index(names))
    model = make()
    model.fit(frame, XOR @ [1, 5], epochs=2)
    model.save(tmp_path / "m")
    swapped, expected = frame[names[::-1]], model.predict(XOR)
    assert nn.load(tmp_path / "m").predict(swapped) == pytest.approx(expected)
    assert model(swapped.iloc[1]).item() == pytest.approx(expected[1].item())
    if isinstance(model, nn.Sequential):
        assert model(swapped).data == pytest.approx(expected)
    with pytest.raises(errors.ShapeError, match="columns"):
        model.predict(frame[[names[0], names[0]]])


class Centred(nn.Module):
    def __init__(self):
        self.w, self.calls = Tensor([1.0]), 0

    def forward(self, x):
        self.calls += 1
        return (x - x.mean(0)) * self.w


def test_a_layer_that_uses_the_whole_batch_gets_it():
    X, model = np.arange(5000.0)[:, None], Centred()
    assert model.predict(X) == pytest.approx(X - X.mean())
    assert model.evaluate(X, X - X.mean())["loss"] == 0 and model.calls == 2


@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("loss", [None, lambda outputs, targets: abs(outputs - targets).mean()])
@pytest.mark.parametrize(("validation", "extra"), [(None, 0), (0.2, 3)])
def test_fit_runs_a_users_forward_once_for_each_step(dtype, loss, validation, extra):
    X, layer = np.arange(10, dtype=dtype), Centred()
    nn.Sequential([layer, nn.Dense(1)]).fit(X, X, loss, epochs=3, batch_size=5, validation=validation)
    assert layer.calls == 3 * 2 + extra


def test_classify_runs_a_users_forward_once():
    layer = Centred()
    assert layer.classify([[1], [2], [6]], threshold=0).tolist() == [0, 0, 1] and layer.calls == 1


def test_rows_of_a_frame_and_a_frame_by_keyword_are_read_by_name():
    frame = pytest.importorskip("pandas").DataFrame(XOR * [1, 5], columns=["a", "b"])
    model = nn.Sequential([nn.Dense(1)], seed=0)
    model.fit(frame, [0, 1, 1, 0], epochs=1)
    swapped = frame[["b", "a"]]
    for outputs in (
        model(x=swapped).data,
        model.predict([row for _, row in swapped.iterrows()]),
        model.predict(list(swapped.itertuples(index=False))),
    ):
        np.testing.assert_allclose(outputs, model.predict(frame), rtol=1e-6)
    with pytest.raises(errors.ShapeError, match="fitted on the columns"):
        model.predict(frame.set_axis(["z", 0], axis=1))


class ByForward(nn.Module):
    def __init__(self):
        self.dense = nn.Dense(1)

    def forward(self, x):
        return self.dense(x)


class ByCall(ByForward):
    def __call__(self, x):
        return self.dense(x)


@pytest.mark.parametrize("way_in", ["__call__", "forward"])
@pytest.mark.parametrize(
    "make",
    [
        ByForward,
        ByCall,
        lambda: nn.Dense(1),
        lambda: nn.Sequential([nn.Dense(1)]),
        lambda: nn.MLP(2, [1]),
        lambda: nn.Layer(2, 1, False),
        lambda: nn.Neuron(2, False),
    ],
)
def test_columns_are_read_by_name_however_a_model_is_called(make, way_in):
    frame = pytest.importorskip("pandas").DataFrame(XOR * [1, 5], columns=["a", "b"])
    model = make()
    model.fit(frame, [0, 1, 1, 0], epochs=1, seed=0)
    outputs = getattr(model, way_in)(frame[["b", "a"]].iloc[3])
    assert outputs.item() == pytest.approx(model.predict(frame)[3, 0], rel=1e-5)


def test_a_model_that_begins_with_a_fitted_one_reads_its_columns_by_name():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [0.0, 1, 2], "b": [5.0, 1, 3]})
    inner = nn.Dense(1)
    inner.fit(frame, [0, 1, 2], epochs=1, seed=0)
    outer, swapped = nn.Sequential([nn.Sequential([inner]), np.tanh]), frame[["b", "a"]]
    assert outer.predict(swapped) == pytest.approx(np.tanh(inner.predict(frame)))
    assert outer.evaluate(swapped, [0, 0.5, 1]) == outer.evaluate(frame, [0, 0.5, 1])
    outer.fit(swapped, [0, 0.5, 1], epochs=1)
    assert outer.predict(swapped) == pytest.approx(np.tanh(inner.predict(frame)))


@pytest.mark.parametrize("place", ["model", "neuron", "Neuron.forward", "Neuron.__call__"])
def test_a_method_that_the_user_replaced_is_what_runs(place, monkeypatch):
    model = nn.MLP(2, [3, 1])
    if place.startswith("Neuron"):
        monkeypatch.setattr(nn.Neuron, place.partition(".")[2], lambda self, x: self.b + 7)
    else:
        (model if place == "model" else model.layers[1].neurons[0]).forward = lambda x: Value(7)
    assert model([1, 2]).data == model.predict([1, 2]) == 7


def test_a_layer_with_a_replaced_forward_is_not_loaded_as_an_ordinary_one(tmp_path):
    layer = nn.Dense(1, input_dim=2)
    layer.forward = lambda x: x @ layer.weight.T
    layer.save(tmp_path / "model")
    with pytest.raises(nn.ModelFileError, match="into="):
        nn.load(tmp_path / "model")


def test_two_heads_are_not_taken_for_two_examples():
    class TwoHeads(ByForward):
        def forward(self, x):
            return self.dense(x), -self.dense(x)

    with pytest.raises(errors.ShapeError, match="tuple of 2 outputs"):
        TwoHeads().predict(XOR[:2])


@pytest.mark.parametrize(
    ("mode", "is_on"),
    [(nn.predicting, lambda: not nn.is_training()), (no_grad, lambda: (Value(1) * 2).is_detached)],
)
def test_a_mode_holds_inside_any_function_that_it_decorates_and_nowhere_else(mode, is_on):
    @mode()
    def items():
        sent = yield is_on()
        yield is_on() and sent

    @mode()
    async def later():
        await asyncio.sleep(0)
        return is_on()

    generator = items()
    assert [next(generator), is_on(), generator.send("sent"), list(generator)] == [True, False, "sent", []]
    with ThreadPoolExecutor(1) as pool:  # this thread may have an event loop already
        assert pool.submit(asyncio.run, later()).result()
    assert mode()(is_on)() and not is_on()
