import threading
import weakref

import numpy as np
import pytest

from micrograd_plus import Tensor, Value, nn
from micrograd_plus.narration.folding import Folder
from micrograd_plus.narration.recording import Recording
from micrograd_plus.watching import calls


def calls_behind(root):
    return calls.calls_among(Recording(root).nodes)


def test_a_call_comes_before_those_inside_it():
    found = calls_behind(nn.MLP(2, [2, 1])([1, 2]))
    assert [call.level for call in found] == ["model", "layer", "neuron", "neuron", "layer", "neuron"]
    assert [len(call.nodes) for call in found] == [5, 4, 2, 2, 1, 1]
    found = calls_behind(nn.Sequential([nn.Dense(2, "ReLU")])(np.ones(3)))
    assert [(call.level, call.activation) for call in found] == [("model", ""), ("layer", "relu")]


def test_notes_go_with_their_graph_and_stay_with_it():
    model = nn.MLP(2, [2, 1])
    kept, dropped = model([1, 2]), weakref.ref(model([3, 4]))
    assert dropped() is None
    before = len(calls._notes)
    for _ in range(100):
        model([5, 6])
    assert len(calls._notes) <= before
    assert len(calls_behind(kept)) == 6


def test_a_call_in_another_thread_claims_nothing():
    began, done = threading.Event(), threading.Event()
    outputs = []

    class Slow(nn.Module):
        def forward(self, x):
            began.set()
            done.wait(10)
            return x * 2

    thread = threading.Thread(target=lambda: outputs.append(Slow()(Value(1.0))))
    thread.start()
    began.wait(10)
    ours = Value(2.0).exp()
    done.set()
    thread.join()
    assert calls_behind(ours) == []
    assert len(calls_behind(outputs[0])) == 1


@pytest.mark.parametrize("dense", [False, True])
def test_a_sigmoid_layer_whose_logits_the_loss_reads_is_still_a_layer(dense):
    model = nn.MLP(2, [3, 1], output="sigmoid")
    model = model.to_dense() if dense else model
    loss = nn.binary_cross_entropy(model(np.array([[1.0, 2.0]]) if dense else [1, 2]), [1] if dense else 1)
    recording = Recording(loss)
    assert all("⁽" in recording.name(parameter) for parameter in model.parameters())
    view = Folder(recording).view("neuron")
    assert [group.title[:7] for group in view.groups] == ["inputs", "layer 1", "layer 2"]
    assert sum(link.weight is not None for link in view.links) == 9


def test_a_learned_input_is_not_one_of_a_layers_parameters():
    code = Tensor(np.ones(3))
    code.is_parameter = True
    view = Folder(Recording(nn.Dense(2)(code).sum())).view("layer")
    assert [box.role for box in view.boxes] == ["parameter", "layer", "operation"]
