import dataclasses
import enum
import os
import pickle
from collections import defaultdict, deque, namedtuple
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save_file

import micrograd_plus as mp
from micrograd_plus import Tensor, datasets, nn

X, Y = datasets.moons(20, seed=0)


class Shift(nn.Module):
    def __init__(self):
        self.offset = Tensor(np.zeros(2))
        self.centre = np.zeros(2)

    def forward(self, x):
        return x - self.centre + self.offset


def dense():
    return nn.Sequential([nn.Dense(3, "tanh", 2), nn.Dropout(0.1), nn.Sequential([nn.Dense(1)])])


def with_bare_activations():
    return nn.Sequential([nn.Dense(3), mp.relu, nn.Dense(1), mp.tanh])


@pytest.mark.parametrize(
    "make", [dense, with_bare_activations, lambda: nn.MLP(2, [3, 1]), lambda: nn.Neuron(2, nonlin=False)]
)
def test_files_and_pickles_keep_everything(make, tmp_path):
    model, labels = make(), 2 * Y - 1
    model.fit(X, labels, "hinge", epochs=2)
    model.save(tmp_path / "a")
    for again in (
        nn.load(tmp_path / "a"),
        nn.load(tmp_path / "a", into=make()),
        pickle.loads(pickle.dumps(model)),
    ):
        assert repr(again) == repr(model) and again.evaluate(X, labels) == model.evaluate(X, labels)
        assert np.array_equal(again.classify(X), model.classify(X))
        again.save(tmp_path / "b")
        assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_version_1_file_still_loads():
    model = nn.load(Path(__file__).with_name("version_1.safetensors"))
    assert model.classify(datasets.xor()[0]).tolist() == [0, 1, 1, 0]
    assert model.predict([1, 0]) == pytest.approx(1 / (1 + np.exp(-5)))


def test_a_version_1_file_with_state_still_loads():
    model = nn.load(Path(__file__).with_name("version_1_with_state.safetensors"))
    assert model.predict(3).tolist() == [3, 6] and model.fitted_task.target_columns == ("u", "v")
    assert model.stats["mean"].tolist() == [0.5] and model.stats[3] == (2, [None, "a", 1.5])


def test_transposed_weights_are_written_in_order(tmp_path):
    layer = nn.Dense(2, input_dim=3)
    layer.weight.data = np.arange(6, dtype=np.float32).reshape(3, 2).T
    layer.save(tmp_path / "m")
    assert nn.load(tmp_path / "m").weight.data.tolist() == [[0, 2, 4], [1, 3, 5]]


def test_users_parts_load_into_a_model_made_again(tmp_path):
    def make():
        return nn.Sequential([Shift(), nn.Dense(3, lambda z: z * z), mp.tanh, nn.Dense(1)])

    model = make()
    model[0].centre = X.mean(0)
    model.fit(X, Y, lambda out, y: abs(out - y), epochs=2)
    model.save(tmp_path / "m")
    with pytest.raises(nn.ModelFileError, match=r"'Shift'.*into=model"):
        nn.load(tmp_path / "m")
    again = nn.load(tmp_path / "m", into=make())
    assert np.array_equal(again.predict(X), model.predict(X))
    for use in again.evaluate, again.fit:
        with pytest.raises(mp.MicrogradError, match="loss="):
            use(X, Y)
    with pytest.raises(nn.ModelFileError, match="another kind"):
        nn.load(tmp_path / "m", into=dense())


def test_shared_weights_stay_shared(tmp_path):
    def make():
        return nn.Sequential([nn.Dense(2, input_dim=2)] * 2)

    model = make()
    model.save(tmp_path / "m")
    with pytest.raises(nn.ModelFileError, match="into=model"):
        nn.load(tmp_path / "m")
    assert np.array_equal(nn.load(tmp_path / "m", into=make()).predict(X), model.predict(X))


def test_a_lambda_loss_does_not_stop_pickling():
    model = dense()
    model.fit(X, Y, lambda out, y: abs(out - y), epochs=1)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_cut_and_foreign_files_are_refused(tmp_path):
    path = tmp_path / "m"
    with pytest.raises(FileNotFoundError, match="Cannot load"):
        nn.load(path)
    dense().save(path)
    whole = path.read_bytes()
    for content, words in [
        (b"", "cut short"),
        (whole[:40], "cut short"),
        (whole[:-1], "cut short"),
        (pickle.dumps([1] * 9), "another kind"),
        (whole.replace(b'"version":"2"', b'"version":"3"'), "version '3'"),
        (whole.replace(b"Dropout", b"Dropoff"), "damaged"),
        (whole.replace(b"0.bias", b"0.bios"), "damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(nn.ModelFileError, match=words):
            nn.load(path)
    save_file({"w": np.ones(2)}, path)
    with pytest.raises(nn.ModelFileError, match="did not write it"):
        nn.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "m"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(mp.MicrogradError, match="No space"):
        dense().save(path)
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]


def test_the_documented_pytorch_example(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    page = (Path(__file__).parents[2] / "docs" / "saving.md").read_text(encoding="utf-8")
    blocks = [block.partition("```")[0] for block in page.split("```python")[1:]]
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks), names)
    np.testing.assert_allclose(names["outputs"].detach(), names["model"].predict(names["X"]), atol=1e-6)


class Centre:
    def __init__(self):
        self.mean = np.zeros(2)

    def __call__(self, x):
        return x - self.mean


Range = namedtuple("Range", "low high")


class Keeper(nn.Module):
    def __init__(self, activation="tanh"):
        self.blocks = [(nn.Dense(1, activation, 2), 1.0)]
        self.weights = {1: Tensor(0.0), "1": Tensor(0.0), "a.b": Tensor(0.0), "a": {"b": Tensor(0.0)}}
        self.centre, self.range = Centre(), Range(0, 1)
        self.counts, self.recent = defaultdict(int), deque(maxlen=2)
        self.stats = self.late = None


def test_numbers_come_back_from_wherever_a_module_keeps_them(tmp_path):
    model = Keeper()
    for number, parameter in enumerate(model.parameters()):
        parameter.data += number
    model.blocks = [(model.blocks[0][0], 0.5)]
    model.centre.mean += 3
    model.range = Range(-1.5, np.float32(2))
    model.counts["a"] += 1
    model.counts[1, 2] += 2**70
    model.recent += [1, 2, 3]
    model.stats = {"spread": [np.arange(2), None], "name": "z"}
    model.late = Tensor([7.0])
    model.save(tmp_path / "m")

    again = nn.load(tmp_path / "m", into=Keeper())
    assert repr(again.parameters()) == repr(model.parameters()) and len(again.parameters()) == 7
    for name in "blocks", "range", "counts", "recent", "stats":
        assert repr(getattr(again, name)) == repr(getattr(model, name))
    assert again.centre.mean.tolist() == [3, 3]


def test_numbers_set_on_a_built_in_model_come_back(tmp_path):
    model = nn.MLP(2, [2])
    model.threshold, model.mean = 0.7, np.ones(2)
    for neuron in model.layers[0].neurons:
        neuron.b = 0.5
    model.save(tmp_path / "m")
    again = nn.load(tmp_path / "m")
    assert (again.threshold, again.mean.tolist()) == (0.7, [1, 1])
    assert np.array_equal(again.predict(X), model.predict(X))


def test_a_model_that_would_answer_differently_is_not_loaded_into(tmp_path):
    Keeper().save(tmp_path / "m")
    with pytest.raises(nn.ModelFileError, match="another kind"):
        nn.load(tmp_path / "m", into=Keeper("relu"))
    nn.Layer(2, 2).save(tmp_path / "m")
    tied = nn.Layer(2, 2)
    tied.neurons[1].w[0] = tied.neurons[0].w[0]
    before = tied.predict(X)
    with pytest.raises(nn.ModelFileError, match="ties"):
        nn.load(tmp_path / "m", into=tied)
    assert np.array_equal(tied.predict(X), before)


def test_an_unknown_loss_is_found_out_at_loading(tmp_path):
    path, model = tmp_path / "m", dense()
    model.fit(X, Y, "hinge", epochs=1)
    model.save(path)
    model.fitted_task = dataclasses.replace(model.fitted_task, loss_name="hinje")
    model.save(path)
    with pytest.raises(nn.ModelFileError, match="hinje"):
        nn.load(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_saving_does_not_replace_what_is_no_ordinary_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(mp.MicrogradError, match="device"):
        dense().save(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("names", [["u", "v"], [0, 1]])
def test_columns_of_inputs_and_targets_are_matched_by_name(names, tmp_path):
    pandas = pytest.importorskip("pandas")
    inputs, targets = pandas.DataFrame(X, columns=names), pandas.DataFrame(X * [3, -1], columns=names)
    swapped = inputs[names[::-1]], targets[names[::-1]]
    model = nn.Sequential([nn.Dense(2)], seed=0)
    history = model.fit(inputs, targets, epochs=2, validation=swapped)
    model.save(tmp_path / "m")
    again = nn.load(tmp_path / "m")
    assert again.evaluate(*swapped) == model.evaluate(X, X * [3, -1]) == {"loss": history.val_loss[-1]}
    assert again.fit(*swapped, epochs=1).loss == model.fit(inputs, targets, epochs=1).loss


class Tokenizer:
    def __init__(self, words):
        self.words = words


class Words(nn.Module):
    def __init__(self, words):
        self.table = Tensor(np.arange(2.0))
        self.words, self.first, self.known = list(words), words[0], set(words[:1])
        self.array, self.spelled = np.array(words), {word.encode(): word for word in words}
        self.tokenizer = Tokenizer(tuple(words))


def test_text_is_loaded_with_the_numbers(tmp_path):
    Words(["cat", "dog"]).save(tmp_path / "m")
    model = nn.load(tmp_path / "m", into=Words(["dog", "eel"]))
    assert model.words == model.array.tolist() == list(model.tokenizer.words) == ["cat", "dog"]
    assert (model.first, model.known, model.spelled[b"cat"]) == ("cat", {"cat"}, "cat")


def test_no_flipped_bit_goes_unnoticed(tmp_path):
    path, model = tmp_path / "m", nn.Sequential([nn.Dense(1)], seed=0)
    model.fit(X, Y, epochs=1)
    model.save(path)
    whole = path.read_bytes()
    for place in range(len(whole)):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        with pytest.raises(nn.ModelFileError):
            nn.load(path)


def test_a_version_1_file_opens_into_a_model_with_leaves_that_it_did_not_look_for(tmp_path):
    model = Words(["cat", "dog"])
    model.tokenizer.scale = Tensor([2.0])
    architecture = '{"type": "own", "name": "Words", "activations": {}}'
    metadata = {"format": "micrograd_plus", "version": "1", "architecture": architecture}
    save_file({"table": np.array([5.0, 6.0])}, tmp_path / "m", metadata)
    nn.load(tmp_path / "m", into=model)
    assert (model.table.data.tolist(), model.tokenizer.scale.item()) == ([5, 6], 2)


def test_a_series_keeps_its_index_and_an_encoder_its_classes(tmp_path):
    pandas = pytest.importorskip("pandas")
    encoder = type("Encoder", (), {"fit_transform": print, "__module__": "json"})  # as from a library

    def make(words):
        model = Words(words)
        model.numbers, model.encoder = pandas.Series(range(2), words), encoder()
        model.encoder.classes_ = np.array(words, object)
        return model

    make(["cat", "dog"]).save(tmp_path / "m")
    model = nn.load(tmp_path / "m", into=make(["dog", "cat"]))
    assert (model.numbers["cat"], model.encoder.classes_[0]) == (0, "cat")


def test_a_version_1_file_holds_the_state_of_a_librarys_callable_object(tmp_path):
    model = Shift()
    model.curve, model.mode = np.polynomial.Polynomial([0.0, 0.0]), enum.Enum("Mode", "SLOW").SLOW
    architecture = '{"type": "own", "name": "Shift", "activations": {}}'
    state = '{"curve": {"coef": {"array": "curve.coef"}}, "mode.__objclass__": {"_boundary_": 1}}'
    metadata = {"format": "micrograd_plus", "version": "1", "architecture": architecture, "state": state}
    save_file({"offset": np.ones(2), "curve.coef": np.array([1.0, 2.0])}, tmp_path / "m", metadata)
    assert nn.load(tmp_path / "m", into=model).curve(3) == 7
    model.save(tmp_path / "m")
    model.curve = np.polynomial.Polynomial([0.0, 0.0])
    assert nn.load(tmp_path / "m", into=model).curve(3) == 7


@pytest.mark.parametrize(
    "data",
    [
        1 + 2j, Fraction(1, 3), Decimal("0.1"), Path("a/b"), date(2020, 1, 2), datetime(2020, 1, 2, 3),
        np.array([[1j, 2], [3, 4]]).T, np.complex64(1j), np.array(["2020-01-02"], "M8[D]"),
    ],
)  # fmt: skip
def test_data_that_json_has_no_form_for_comes_back(data, tmp_path):
    saved, fresh = nn.Dense(1, input_dim=1), nn.Dense(1, input_dim=1)
    saved.notes, fresh.notes = {"kept": data}, {}
    saved.save(tmp_path / "m")
    found = nn.load(tmp_path / "m", into=fresh).notes["kept"]
    assert type(found) is type(data) and np.array_equal(found, data)


@pytest.mark.parametrize("kept", [None, [], {}, (), slice(1, None), slice(np.int64(2)), range(0, 6, 2)])
def test_what_is_empty_or_a_span_replaces_the_data_of_a_new_model(kept, tmp_path):
    def make(setting, extra):
        model = Settable()
        model.setting, model.config, model.extra = setting, SimpleNamespace(rate=1, setting=setting), extra
        return model

    make(kept, None).save(tmp_path / "model")
    loaded = nn.load(tmp_path / "model", into=make([5.0], np.tanh))
    assert loaded.setting == loaded.config.setting == kept
    assert loaded.extra is np.tanh  # code is the new model's own


class Settable(nn.Module):
    def __init__(self):
        self.w = Tensor([1.0])
