import gc
import random
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.errors import ArgumentError, LimitError
from micrograd_plus.narration.folding import ROAMING, STILL, Budget, Folder
from micrograd_plus.narration.folding.code import find_call
from micrograd_plus.narration.folding.timeline import Timeline
from micrograd_plus.narration.recording import Recording
from tests import pictured

FOLDS = ["auto", "neuron", "layer", "model"]


def fold(recording, detail="auto", budget=STILL):
    return Folder(recording).view(detail, budget)


def check(view, nodes):
    """Each node is in one box, and each link runs forwards and stands for real edges."""
    holders = {id(box.nodes): box for box in view.boxes}  # the neurons of a matrix layer share one list
    held = Counter(node for box in holders.values() for node in box.nodes)
    assert set(held) >= set(nodes)
    assert set(held.values()) == {1}
    assert len({box.id for box in view.boxes}) == len(view.boxes)
    for link in view.links:
        assert link.source in view.boxes
        assert link.source.column < link.target.column
        for node, position in link.edges:
            assert node in set(link.target.nodes)
            assert node.inputs[position] in set(link.source.nodes) or node.inputs[position].is_parameter


def titles(view):
    return [box.title for box in view.boxes]


@pytest.mark.parametrize("case", pictured.CASES)
def test_every_node_is_in_exactly_one_box_at_every_level(case):
    recording = Recording(case())
    for detail in FOLDS:
        view = fold(recording, detail)
        check(view, recording.nodes)
        assert len(view.boxes) <= 60


@given(pictured.tangles, st.sampled_from(FOLDS), st.sampled_from([STILL, ROAMING, Budget(4, 3)]))
def test_any_graph_folds_within_its_budget(recipe, detail, budget):
    recording = Recording(pictured.tangle(*recipe))
    view = fold(recording, detail, budget)
    check(view, recording.nodes)
    assert max(box.column for box in view.boxes) < budget.columns
    assert view.notes or not any(box.is_folded for box in view.boxes)


def test_a_small_graph_is_not_folded():
    view = fold(Recording(pictured.one_neuron()))
    assert (view.detail, len(view.boxes), view.notes) == ("op", 9, [])


def test_neurons_stand_in_order_with_their_own_weights():
    random.seed(0)
    model = nn.MLP(3, [4, 2])
    view = fold(Recording(sum(model([1, 2, 3]))), "neuron")
    assert [group.title for group in view.groups] == ["inputs", "layer 1 · relu", "layer 2"]
    assert [box.number for box in view.groups[0].boxes] == [1, 2, 3]
    weights = {(link.source, link.target): link.weight for link in view.links}
    for layer, before, group in zip(model.layers, view.groups, view.groups[1:]):
        for neuron, box in zip(layer.neurons, group.boxes, strict=True):
            assert box.bias is neuron.b
            assert [weights[source, box] for source in before.boxes] == neuron.w


def test_a_wide_layer_shows_its_ends_and_counts_the_rest():
    view = fold(Recording(pictured.digits()), "neuron", Budget(10, 5))
    assert [box.title for box in view.groups[0].boxes] == ["x₁", "x₂", "x₃", "780 more", "x₇₈₄"]
    assert [box.element for box in view.groups[3].boxes] == [(0, 0), (0, 1), (0, 2), None, (0, 9)]
    assert "Example 1 of 100" in " ".join(view.notes)


@pytest.mark.parametrize(
    ("case", "title"),
    [
        (pictured.four_examples, "3 more examples"),
        (pictured.hundred_examples, "99 more examples"),
        (pictured.hundred_examples, "from the parameters"),
        (pictured.softmax_batch, "4 more examples"),
        (pictured.recurrent, "2 more examples"),
        (pictured.written_by_hand, "14 more terms"),
    ],
)
def test_a_batch_shows_one_example(case, title):
    assert title in titles(fold(Recording(case())))


def test_the_example_shown_is_one_that_a_gradient_reaches():
    model = nn.MLP(1, [2, 1], activation="tanh")
    view = fold(Recording(0 * model([1]) + 0 * model([2]) + model([3])), "neuron")
    assert view.groups[0].boxes[0].number == 3
    assert "Example 3 of 3" in " ".join(view.notes)


def test_two_different_networks_are_not_a_batch():
    view = fold(Recording(nn.MLP(1, [2, 1])([1]) + nn.MLP(1, [2, 1])([2])), "neuron")
    assert sum(box.role == "neuron" for box in view.boxes) == 6


def test_a_long_chain_keeps_its_ends_and_counts_its_middle():
    view = fold(Recording(pictured.chain(2000)))
    shown = sum(box.role == "operation" for box in view.boxes)
    assert f"{2000 - shown:,} more operations" in titles(view)
    assert [box.role for box in view.boxes[:3]] == ["input", "input", "operation"]


def test_a_deep_network_folds_to_layers_and_not_to_one_box():
    view = fold(Recording(nn.MLP(2, [3] * 20 + [1])([1, 2])))
    assert view.detail == "layer"
    assert [titles(view)[0], titles(view)[-1]] == ["layer 1 · relu", "layer 21"]
    assert "12 more layers" in titles(view)


def test_a_block_of_a_model_is_one_layer_and_is_not_drawn_as_neurons():
    class Residual(nn.Module):
        def __init__(self):
            self.dense = nn.Dense(4, "relu")

        def forward(self, x):
            return self.dense(x) + x

    recording = Recording(nn.Sequential([nn.Dense(4), Residual(), nn.Dense(2)])(np.ones(3)).sum())
    assert titles(fold(recording, "layer"))[:3] == ["layer 1", "Residual", "layer 3"]
    assert "Residual" in titles(fold(recording, "neuron"))


def test_a_sum_counts_its_terms_without_the_zero_that_it_starts_from():
    total = sum(Value(i) for i in range(40))
    assert titles(fold(Recording(total)))[-1] == "total = sum of 40 terms"


def test_a_layer_opens_to_neurons_and_a_neuron_to_operations():
    recording = Recording(nn.MLP(2, [2, 2, 1])([1, 2]))
    neurons = Folder(recording, span=find_call(recording, "Layer#2")).view("neuron")
    assert Counter(box.role for box in neurons.boxes) == {"outside": 2, "neuron": 2}
    operations = Folder(recording, span=find_call(recording, "Neuron#4")).view("auto")
    assert Counter(box.role for box in operations.boxes) == {"outside": 2, "parameter": 3, "operation": 2}


def test_op_detail_is_refused_past_its_limit():
    assert len(fold(Recording(pictured.chain(998)), "op").boxes) == 1000
    with pytest.raises(LimitError, match="1,000 boxes"):
        fold(Recording(pictured.chain(1000)), "op")
    with pytest.raises(LimitError, match="3,000 arrows"):
        fold(Recording(mp.stack([Value(1.0)] * 3001).sum()), "op")


def test_an_unknown_detail_is_refused():
    with pytest.raises(ArgumentError, match="'neurons'"):
        fold(Recording(Value(1.0)), "neurons")


def test_a_timeline_lights_the_edge_of_each_step():
    x = Tensor(np.ones(2))
    recording = Recording((x + x).sum())
    view = fold(recording)
    timeline = Timeline(recording, view)
    assert timeline.steps == list(range(6))
    assert [timeline.lit(step) for step in (2, 4, 5)] == [{"n2"}, {"n0", "e0", "n1"}, {"n0", "e1", "n1"}]
    assert timeline.grad_steps(x) == [4, 5]


def test_folding_does_not_keep_a_graph_alive():
    def fold_and_forget():
        recording = Recording(pictured.four_examples())
        Timeline(recording, fold(recording))
        return weakref.ref(recording.root)

    alive = fold_and_forget()
    gc.collect()
    assert alive() is None
