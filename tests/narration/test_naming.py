import weakref
from enum import Enum
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.engine.support import copies
from micrograd_plus.narration.places import layer_numbers
from micrograd_plus.narration.recording import Recording
from micrograd_plus.nn.losses import cross_entropy


def names(_root, **options):  # with the underscore, this variable names nothing
    recording = Recording(_root, **options)
    return [recording.name(node) for node in recording.nodes]


def test_given_names_beat_labels_which_beat_variables():
    a, b, c = Value(1, label="first"), Value(2, label="second"), Value(3)
    assert names(a * b + c, names={a: "α"}) == ["α", "second", "c", "v₁", "out"]


def test_a_variable_cannot_take_a_label_in_use():
    x, other = Value(1), Value(2, label="x")
    assert names(x + other)[:2] == ["v₁", "x"]


@given(
    st.lists(
        st.sampled_from(["x", "x₁", "v₁", "out", "", " ", "x\n", "y" * 60, "y" * 61]) | st.text(), min_size=1
    )
)
def test_names_are_unique_printable_and_short(labels):
    found = names(sum(Value(1, label=label) for label in labels))
    assert len(set(found)) == len(found)
    assert all(name and name.isprintable() and len(name) < 45 for name in found)


def test_what_a_loop_leaves_behind_is_no_name():
    xs = [Value(1), Value(2)]
    total = 0
    for x in xs:
        total = total + x
    assert names(total) == ["xs[0]", "xs[1]", "v₁", "total"]


def test_a_variable_that_was_put_in_a_list_keeps_its_name():
    b = Value(2)
    everything = [Value(1), b]
    for each in everything:
        each.grad = 0
    assert names(everything[0] + b) == ["b", "everything[0]", "out"]


def test_inside_a_loop_its_variable_is_the_name():
    xs = [Value(1), Value(2)]
    for x in xs:
        assert names(x.exp()) == ["x", "out"]


def test_a_neuron():
    neuron = nn.Neuron(2)
    for p in neuron.parameters():
        p.grad = 0
    assert Recording(neuron([Value(1), Value(2)])).steps[0].text.startswith("z = w₁ · x₁ + w₂ · x₂ + b = ")


def test_places_in_a_network():
    model = nn.MLP(3, [12, 2, 1])
    recording = Recording(model([1, 2, 3]) + model([4, 5, 6]))
    first, second, _ = model.layers
    assert recording.name(second.neurons[0].w[2]) == "w⁽²⁾₁₃"
    assert recording.name(first.neurons[10].w[1]) == "w⁽¹⁾₁₁,₂"
    assert recording.name(second.neurons[1].b) == "b⁽²⁾₂"
    assert recording.formula(recording.root) == "z⁽³⁾#1 + z⁽³⁾#2"
    assert "w⁽³⁾₂ · a⁽²⁾₂#2" in recording.formula(recording.root.inputs[1])
    assert not recording.is_named(first.neurons[0].b)
    assert recording.role(first.neurons[0].b) == "parameter"


def test_one_output_of_a_layer_keeps_its_number():
    layer = nn.Layer(2, 3)
    assert names(layer([1, 2])[2]) == ["w₃₁", "w₃₂", "b₃", "z₃", "a₃"]


def test_neurons_under_a_softmax_are_one_layer():
    model = nn.MLP(2, [2, 3], output="softmax")
    assert {"z⁽²⁾₁", "z⁽²⁾₃", "w⁽²⁾₃₂"} < set(names(model([1, 2])[0]))


def test_dense_layers_and_their_constant_input():
    model = nn.Sequential([nn.Dense(3, "relu"), nn.Dense(1)], seed=0)
    X = np.linspace(0, 1, 8).reshape(4, 2)
    recording = Recording(model(X).sum())
    assert [recording.formula(node) for node in recording.operations] == [
        "X @ W⁽¹⁾ᵀ + b⁽¹⁾", "relu(z⁽¹⁾)", "a⁽¹⁾ @ W⁽²⁾ᵀ + b⁽²⁾", "sum(z⁽²⁾)",
    ]  # fmt: skip


def test_a_layer_whose_logits_the_loss_reads_is_still_a_layer():
    model = nn.Sequential([nn.Dense(3, "relu"), nn.Dense(2, "softmax")], seed=0)
    recording = Recording(cross_entropy(model(np.ones((4, 2))), [0, 1, 1, 0]))
    assert recording.name(model.layers[1].weight) == "W⁽²⁾"
    layers = layer_numbers(recording.nodes, recording.calls)
    assert {recording.name(node): layer for node, layer in layers.items()} == {"z⁽¹⁾": 1, "z⁽²⁾": 2}


def test_array_constants_without_a_variable():
    t = Tensor(np.ones((3, 2)))
    text = str(mp.explain((t * np.array([1, 2]) + np.full((3, 2), 7)).sum()))
    assert "v₁ = t ⊙ [1, 2]\n" in text
    assert "v₂ = v₁ + C₁\n" in text
    assert "C₁ = [[7, 7], [7, 7], [7, 7]], constant of shape (3, 2)" in text


def test_names_the_wrong_way_round_are_refused():
    x = Value(1)
    with pytest.raises(ValueError, match="map each node to its name"):
        mp.explain(x, names={"x": x})


def test_a_leftover_never_names_a_weight_whichever_it_holds():
    layers = [[[Value(1.0), Value(2.0)], [Value(3.0), Value(4.0)]], [[Value(5.0)]]]
    params = []
    for layer in layers:
        for row in layer:
            params += row
    for p in params:
        if p.data == 2:
            break
    expected = ["layers[0][0][0]", "layers[0][0][1]", "layers[0][1][0]", "layers[0][1][1]", "layers[1][0][0]"]
    assert names(mp.dot(params, params))[:5] == expected


def test_a_list_that_gathers_weights_does_not_name_them():
    params = []
    weights = {"a": [Value(1.0), Value(2.0)], "b": [Value(3.0), Value(4.0)]}
    params += weights["a"] + weights["b"]
    assert names(mp.dot(params, params))[2] == 'weights["b"][0]'


def test_the_way_to_a_leaf_leads_through_objects_slots_and_arrays():
    class Unit:
        __slots__ = ("w",)

        def __init__(self):
            self.w = np.array([[Value(1.0), Value(2.0)]])

        def show(self):
            return names(self.w[0, 0] * self.w[0, 1])

    net = SimpleNamespace(data=[(1.0, 2.0)] * 100_000, units=[Unit()])
    assert names(net.units[0].w[0, 1].exp())[0] == "net.units[0].w[0][1]"
    assert net.units[0].show()[:2] == ["self.w[0][0]", "self.w[0][1]"]


Team = Enum("Team", "RED")


@pytest.mark.parametrize(
    "typed",
    ["3", '"a"', "0.5", "True", "None", "Team.RED", '"a",', "()", '("a", 1), 2'],
)
def test_a_dicts_key_is_spelled_as_it_is_typed(typed):
    table = {eval(typed): Value(1.0)}
    assert names(table[eval(typed)].exp())[0] == f"table[{typed}]"


def test_numpys_numbers_and_strings_are_keys_and_indices():
    table = {key: Value(1.0) for key in [*np.arange(2), *np.unique(["a"])]}
    squares = [None, None]
    with mp.watch():
        for i in np.arange(2):
            squares[i] = table[i] ** 2
        total = sum(squares, table["a"])
    del squares
    assert names(total)[:5] == ["table[0]", "table[1]", 'table["a"]', "squares[0]", "squares[1]"]


def constants(_root):
    return list(Recording(_root).names.constants)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, int])
@pytest.mark.parametrize("bias", [True, False])
def test_a_constant_keeps_its_name_through_a_layer_and_a_loss(dtype, bias):
    X, wanted = np.ones((6, 2), dtype), np.ones((6, 1), dtype)
    assert constants(nn.mse(nn.Dense(1, bias=bias)(X), wanted)) == ["X", "wanted"]


def test_notes_of_copies_keep_no_array_and_do_not_pile_up():
    t, data = Tensor(np.ones(5)), np.ones(5)
    out, original = t * data, weakref.ref(data)
    kept = [t * np.ones(5) for _ in range(copies._limit + 1)]
    assert len(copies._notes) < len(kept)
    assert copies.original_of(out.operands[1]) is data
    del data
    assert original() is None


def test_a_constant_does_not_take_the_name_of_an_equal_array():
    t, ones, first, second = Tensor(np.zeros(5)), np.ones(5), np.arange(5.0), np.arange(5.0)
    used = np.arange(1.0, 6.0)
    assert constants(t * np.ones(5)) == constants(t * np.arange(1.0, 6.0)) == ["C₁"]
    assert constants(t * used + used.copy()) == ["used", "C₁"]
    assert constants(t * second + first) == ["second", "first"]
    with mp.watch():
        a = t * second + ones
        b = a * first
        c = b * np.ones(5) + ones
    assert constants(c) == ["second", "ones", "first", "C₁"]


def test_weights_that_a_class_holds_are_named_through_it():
    class League:
        skill = SimpleNamespace(ann=Value(1.0))
        scale = Value(3.0)

    assert names(League().skill.ann * League.scale)[:2] == ["League.skill.ann", "League.scale"]
