"""The layers for images and sequences: beside PyTorch, and in fit, files, summaries and pictures."""

import copy
import pickle

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, errors, nn, plots

rng = np.random.default_rng(0)
IMAGES, SEQUENCES, ROWS = (rng.normal(size=shape) for shape in [(3, 2, 7, 6), (3, 5, 4), (6, 4)])
TOKENS = rng.integers(7, size=(3, 5))
WITH_TIES = rng.integers(2, size=IMAGES.shape).astype(float)

# Ours, its input, and PyTorch's (given torch.nn)
LAYERS = {
    "dense": (lambda **d: nn.Dense(3, bias=False, **d), SEQUENCES, lambda t: t.Linear(4, 3, bias=False)),
    "conv": (
        lambda **d: nn.Conv2d(3, 3, padding="same", **d),
        IMAGES,
        lambda t: t.Conv2d(2, 3, 3, padding=1),
    ),
    "strided": (
        lambda **d: nn.Conv2d(1, (2, 3), (3, 2), (0, 3), **d),
        IMAGES,
        lambda t: t.Conv2d(2, 1, (2, 3), (3, 2), (0, 3)),
    ),
    "max": (lambda **d: nn.MaxPool2d(2), WITH_TIES, lambda t: t.MaxPool2d(2)),
    "overlapping": (lambda **d: nn.MaxPool2d(3, 2), WITH_TIES, lambda t: t.MaxPool2d(3, 2)),
    "average": (lambda **d: nn.AvgPool2d((3, 2), 1), IMAGES, lambda t: t.AvgPool2d((3, 2), 1)),
    "flatten": (lambda **d: nn.Flatten(), IMAGES, lambda t: t.Flatten()),
    "embedding": (lambda **d: nn.Embedding(7, 3, **d), TOKENS, lambda t: t.Embedding(7, 3)),
    "layer norm": (nn.LayerNorm, SEQUENCES, lambda t: t.LayerNorm(4)),
    "batch norm": (nn.BatchNorm, ROWS, lambda t: t.BatchNorm1d(4)),
    "of images": (
        lambda **d: nn.BatchNorm(momentum=0.3, **d),
        IMAGES,
        lambda t: t.BatchNorm2d(2, momentum=0.3),
    ),
    "attention": (
        lambda **d: nn.Attention(2, **d),
        SEQUENCES,
        lambda t: t.MultiheadAttention(4, 2, batch_first=True),
    ),
    "causal": (
        lambda **d: nn.Attention(1, True, **d),
        SEQUENCES,
        lambda t: t.MultiheadAttention(4, 1, batch_first=True),
    ),
    "rnn": (lambda **d: nn.RNN(3, **d), SEQUENCES, lambda t: t.RNN(4, 3, batch_first=True)),
    "lstm": (lambda **d: nn.LSTM(3, **d), SEQUENCES, lambda t: t.LSTM(4, 3, batch_first=True)),
}


def unsettled(name):
    """The layer in float64, with no weight left at 0 or 1, and its input."""
    make, x, _ = LAYERS[name]
    layer = make(dtype=np.float64)
    layer(x)
    for at, parameter in enumerate(layer.parameters()):
        parameter.data = np.random.default_rng(at).normal(size=parameter.shape)
    return layer, x


@pytest.mark.parametrize("name", LAYERS)
def test_saved_weights_give_pytorch_the_same_outputs_and_gradients(name, tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import load_file

    (layer, x), theirs = unsettled(name), LAYERS[name][2](torch.nn).double()
    layer.save(tmp_path / "layer")
    theirs.load_state_dict(load_file(tmp_path / "layer"))
    ours_in, theirs_in = x if x is TOKENS else Tensor(x), torch.tensor(x, requires_grad=x is not TOKENS)

    def their_outputs():
        if isinstance(layer, nn.Attention):
            return theirs(*[theirs_in] * 3, attn_mask=torch.ones(5, 5).triu(1).bool() & layer.causal)[0]
        return theirs(theirs_in)[0] if name in ("rnn", "lstm") else theirs(theirs_in)

    found, expected = layer(ours_in), their_outputs()
    np.testing.assert_allclose(found.data, expected.detach(), atol=1e-12)
    seed = np.random.default_rng(0).normal(size=found.shape)
    found.backward(seed)
    expected.backward(torch.tensor(seed))
    pairs = [
        *zip(layer.parameters(), theirs.parameters(), strict=True),
        *[(ours_in, theirs_in)] * (x is not TOKENS),
    ]
    for our_leaf, their_leaf in pairs:
        np.testing.assert_allclose(our_leaf.grad, their_leaf.grad, atol=1e-11)
    theirs.eval()
    np.testing.assert_allclose(layer.predict(x), their_outputs().detach(), atol=1e-12)


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_comes_back_from_a_file_a_pickle_or_a_copy(name, tmp_path):
    layer, x = unsettled(name)
    layer.save(tmp_path / "layer")
    fresh = LAYERS[name][0](dtype=np.float64)
    loaded = nn.load(tmp_path / "layer"), nn.load(tmp_path / "layer", into=fresh)
    for other in *loaded, pickle.loads(pickle.dumps(layer)), copy.deepcopy(layer):
        np.testing.assert_array_equal(other.predict(x), layer.predict(x))
        assert repr(other) == repr(layer)
        assert other.summary().parameters == sum(each.size for each in layer.parameters())


@pytest.mark.parametrize("name", LAYERS)
def test_plain_data_does_not_widen_a_layer(name):
    make, x, _ = LAYERS[name]
    layer = make()
    assert (
        layer(x if layer.summary().parameters or hasattr(layer, "dtype") else np.float32(x)).dtype
        == np.float32
    )


@pytest.mark.parametrize("name", LAYERS)
def test_a_compiled_layer_follows_the_eager_one(name):
    (layer, x), (twin, _) = unsettled(name), unsettled(name)
    scales = Tensor(1.5), Tensor(1.5)

    def loss(layer, scale, x):
        return (layer(x if x.shape == TOKENS.shape else scale * x) ** 3).sum()

    step = mp.compile(lambda x: loss(layer, scales[0], x), [scales[0], *layer.parameters()])
    for shift in range(4):
        batch = np.roll(x, shift)
        expected = loss(twin, scales[1], batch)
        expected.backward()
        assert step(batch) == pytest.approx(expected.item())
    for found, wanted in zip([scales[0], *layer.parameters()], [scales[1], *twin.parameters()]):
        np.testing.assert_allclose(found.grad, wanted.grad, atol=1e-8)
    np.testing.assert_allclose(layer.predict(x), twin.predict(x))  # which reads any running statistics


def bars(count):
    """Images with one bright row (class 0) or column (class 1), anywhere."""
    random = np.random.default_rng(1)
    X, y = random.normal(0, 0.05, (count, 1, 8, 8)), random.integers(2, size=count)
    for image, label in zip(X, y):
        (image[0].T if label else image[0])[random.integers(8)] += 1
    return X, y


def conv_net():
    layers = [nn.Conv2d(8, 3, padding=1), nn.BatchNorm(), mp.relu, nn.MaxPool2d(8), nn.Flatten()]
    return nn.Sequential([*layers, nn.Dropout(0.1), nn.Dense(2)], seed=0)


def test_fit_on_images(tmp_path):
    (X, y), model = bars(300), conv_net()
    model.fit(X[:129], y[:129], epochs=25)  # the last batch is one image
    assert model.evaluate(X[129:], y[129:])["accuracy"] > 0.95
    model.save(tmp_path / "net")
    np.testing.assert_array_equal(nn.load(tmp_path / "net").classify(X), model.classify(X))
    assert (model.summary().weights, model.summary().biases) == (72 + 8 + 16, 8 + 8 + 2)


@pytest.mark.parametrize("middle", [nn.RNN, nn.LSTM])
def test_fit_on_tokens_learns_to_remember(middle):
    X = np.random.default_rng(0).integers(3, size=(128, 4))
    earlier = np.pad(X, [(0, 0), (1, 0)])[:, :-1]
    each = nn.Sequential([nn.Embedding(3, 4), middle(8), nn.LayerNorm(), nn.Dense(3)], seed=0)
    assert len(each.parameters()) == 9  # all sizes are known before any call
    each.fit(X, earlier, epochs=25)
    assert (each.classify(X) == earlier).mean() > 0.98
    last = nn.Sequential([nn.Embedding(3, 4), middle(8, last=True), nn.Dense(3)], seed=0)
    last.fit(X, X[:, -2], epochs=25)
    assert last.evaluate(X, X[:, -2])["accuracy"] > 0.98


def test_attention_finds_whether_a_token_came_before():
    X = np.random.default_rng(0).integers(4, size=(128, 5))
    seen = np.maximum.accumulate(X == 0, 1).astype(int)
    model = nn.Sequential([nn.Embedding(4, 8), nn.Attention(2, causal=True), nn.Dense(2)], seed=0)
    model.fit(X, seen, epochs=20)
    assert model.evaluate(X, seen)["accuracy"] == 1


def test_a_table_of_next_tokens_fits_on_flat_lists():
    model = nn.Sequential([nn.Embedding(3, 3)], seed=0)
    model.fit([0, 1, 2], [1, 2, 0], epochs=60, lr=0.1)
    assert model.classify([2, 0]).ravel().tolist() == [0, 1]


@pytest.mark.parametrize("name", ["rnn", "lstm"])
def test_a_state_carries_a_sequence_on(name):
    layer, x = unsettled(name)
    _, state = layer.run(x[:, :2])
    np.testing.assert_allclose(layer(x[:, 2:], state).data, layer(x).data[:, 2:])


def test_layers_inside_a_users_module_are_seeded_frozen_and_loaded(tmp_path):
    class Block(nn.Module):
        def __init__(self):
            self.norm, self.attend = nn.BatchNorm(), nn.Attention(2)

        def forward(self, x):
            return x + self.attend(self.norm(x))

    first, second, frozen = nn.Sequential([Block()], seed=3), nn.Sequential([Block()], seed=3), Block()
    np.testing.assert_array_equal(first(SEQUENCES).data, second(SEQUENCES).data)
    assert len(first.parameters()) == 6
    first[0].save(tmp_path / "block")
    np.testing.assert_array_equal(
        nn.load(tmp_path / "block", into=Block()).predict(SEQUENCES), first.predict(SEQUENCES)
    )
    frozen.trainable = False
    frozen(SEQUENCES)
    assert not any(each.requires_grad for each in frozen.parameters())
    frozen.trainable = True
    assert not frozen.norm.running_mean.requires_grad


def test_dense_names_its_bias_in_a_file_only_if_it_has_none():
    assert "bias" not in nn.Dense(2)._settings()
    assert nn.Dense(2, bias=False).bias is None


def test_one_hot_widens_nothing():
    for dtype in np.float32, np.float64:
        assert (nn.one_hot([0, 2], 3) @ Tensor(np.eye(3, dtype=dtype))).dtype == dtype
    np.testing.assert_array_equal(nn.one_hot([[299, 0]], 300).argmax(-1), [[299, 0]])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: nn.Conv2d(2, 3)(np.ones((5, 8, 8))), r"X\[:, None\]"),
        (lambda: nn.Conv2d(2, 3)(np.ones((5, 64))), "reshape"),
        (lambda: nn.Conv2d(2, 3)(np.ones((5, 8, 8, 1))), "channels come last"),
        (lambda: nn.Conv2d(2, 3)(np.ones((5, 1, 8, 2))), "does not fit in images of 8 × 2"),
        (lambda: nn.Conv2d(2, 3, input_dim=3)(IMAGES), "needs 3 channels"),
        (lambda: nn.Conv2d(2, 3, "relu"), "activation='relu'"),
        (lambda: nn.Conv2d(2, 2, padding="same"), "odd"),
        (lambda: nn.MaxPool2d(0), "1 or more"),
        (lambda: nn.Embedding(7, 2)([3, -1]), r"from 0 to 6, but got -1 \(at index \[1\]"),
        (lambda: nn.Embedding(7, 2)(np.array([7])), "from 0 to 6"),
        (lambda: nn.Embedding(7, 2)([0.5]), "whole numbers"),
        (lambda: nn.Attention(3)(SEQUENCES), "3 heads cannot share a width of 4"),
        (lambda: nn.LSTM(3)(TOKENS), "Embedding first"),
        (lambda: nn.LSTM(3)(SEQUENCES, np.zeros((3, 3))), "a pair"),
        (lambda: nn.RNN(3)(SEQUENCES, np.zeros((2, 3))), "shapes"),
        (lambda: nn.Sequential([nn.Embedding(3, 4), nn.LayerNorm(5)]), "cannot follow"),
        (lambda: nn.Sequential([nn.Conv2d(2, 3), nn.Dense(2)]).fit(*bars(9)), "Flatten"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises(errors.MicrogradError, match=words):
        mistake()


def test_a_refused_input_does_not_fix_a_layers_size():
    layer = nn.Conv2d(2, 3)
    for wrong in np.ones((5, 8, 8)), np.ones((5, 8, 8, 1)):
        with pytest.raises(errors.ShapeError):
            layer(wrong)
    assert layer(np.ones((5, 1, 8, 8))).shape == (5, 2, 6, 6)


def test_a_held_result_made_at_the_first_call_is_refused():
    class Late(nn.Module):
        def __init__(self, make):
            self.make, self.out, self.w = make, nn.Dense(1), None

        def forward(self, x):
            self.w = self.make(x) if self.w is None else self.w
            self.latest = self.out(x * self.w)
            return self.latest

    with pytest.raises(errors.ArgumentError, match="is the result of multiply"):
        Late(lambda x: Tensor(np.ones(4)) * 0.1).fit(ROWS, ROWS[:, 0], epochs=1)
    for fine in lambda x: Tensor(np.ones(4)), lambda x: Tensor(np.ones(4), requires_grad=False) * 0.1:
        Late(fine).fit(ROWS, ROWS[:, 0], epochs=1)


def test_a_convolution_gives_scores_even_if_they_lie_from_0_to_1():
    scores = mp.max_pool2d(mp.conv2d(np.ones((1, 1, 2, 2)), Tensor(np.full((1, 1, 1, 1), 0.5))), 2)
    assert nn.binary_cross_entropy(scores, np.ones(scores.shape)).item() == pytest.approx(
        np.log1p(np.exp(-0.5))
    )


def test_filters_are_shown_a_row_each():
    layer = nn.Conv2d(2, 3, input_dim=4)
    shown = plots.weight_images(layer).images[0].get_array()
    np.testing.assert_array_equal(shown[4:7, 8:11], layer.weight.data[1, 2])
    assert (
        plots.weight_images(nn.Sequential([nn.Conv2d(6, 3, input_dim=1)])).images[0].get_array().count() == 54
    )


def test_flat_tokens_get_flat_answers():
    tokens = np.arange(12) % 4
    model = nn.Sequential([nn.Embedding(4, 8), nn.Dense(4, "softmax")], seed=0)
    model.fit(tokens, (tokens + 1) % 4, epochs=100)
    assert model.predict(tokens).shape == (12, 4) and model.predict(tokens[:, None]).shape == (12, 1, 4)
    assert model.classify(tokens).tolist() == ((tokens + 1) % 4).tolist()


def test_a_frozen_batch_norm_keeps_its_statistics():
    rows, norm = np.arange(8.0).reshape(4, 2), nn.BatchNorm()
    model = nn.Sequential([norm, nn.Dense(1)], seed=0)
    model(rows)
    step = mp.compile(lambda x: model(x).sum(), model.parameters())
    for _ in range(3):
        step(rows)
    norm.trainable, before = False, norm.predict(rows)
    assert step(rows + 5) == pytest.approx(model.predict(rows + 5).sum(), rel=1e-5)
    model.fit(rows + 5, np.arange(4.0) / 2, epochs=300)
    assert norm.predict(rows).tolist() == before.tolist()


def test_images_that_may_have_their_channels_last_are_asked_about():
    for shape in (2, 32, 32, 3), (2, 28, 20, 1):
        with pytest.raises(mp.MicrogradError, match=r"transpose\(0, 3, 1, 2\)"):
            nn.Conv2d(4, 3, padding="same")(np.ones(shape))
        assert nn.Conv2d(4, 3, padding="same", input_dim=shape[1])(np.ones(shape)).shape == (2, 4, *shape[2:])
    assert nn.Conv2d(4, 3)(np.ones((2, 32, 3, 3))).shape == (2, 4, 1, 1)  # deep in a network
    assert nn.Conv2d(4, (3, 1))(np.ones((2, 16, 50, 1))).shape == (2, 4, 48, 1)  # along a signal


def test_pytorchs_ways_that_would_run_wrongly_are_refused():
    for make in lambda: nn.Conv2d(3, 16, 3, padding=1), lambda: nn.Conv2d(1, 8, kernel_size=3):
        with pytest.raises(mp.MicrogradError, match=r"write Conv2d\(16, 5\)"):
            make()
    assert nn.Conv2d(3, 7, stride=2).stride == nn.Conv2d(3, 3, 2).stride == (2, 2)
    with pytest.raises(mp.MicrogradError, match="predicting"):
        nn.Dropout(0.5).training = False
