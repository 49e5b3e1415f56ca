"""Programs as learners write them. A reader must be able to name the stages, and find the gradient."""

from collections import Counter

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import nn
from micrograd_plus.errors import ArgumentError
from micrograd_plus.narration.finding import find
from micrograd_plus.narration.folding import Folder
from micrograd_plus.narration.folding.code import find_call
from micrograd_plus.narration.recording import Recording
from micrograd_plus.narration.text import number
from micrograd_plus.render.drawing import draw_recording
from micrograd_plus.render.explanation import Explanation
from tests.pictured import boxes, having, parse, smallest_text, words


@pytest.fixture(scope="module")
def gpt(watched):
    program, loss = watched("gpt")
    return program, Explanation(Recording(loss))


def inside(recording, name):
    return draw_recording(recording, folder=Folder(recording, span=find_call(recording, name))).svg()


def row(outline, start):
    (found,) = [line for line in outline.splitlines() if line.strip().startswith(start)]
    return found


def test_the_gpt_opens_to_its_stages(gpt):
    recording = gpt[1].recording
    first, second = draw_recording(recording, detail="code").svg(), inside(recording, "predict")
    assert set(boxes(first)) == {"weights", "7 earlier turns", "logits", "chances", "surprises", "loss"}
    stages = {"embedded", "normed", "query", "keys", "values", "attended", "stream", "hidden", "logits"}
    assert stages | {'weights["query"]'} <= set(boxes(second))
    assert min(map(smallest_text, (first, second))) >= 12


def test_calls_of_one_of_our_modules_are_repeats_and_calls_of_several_are_not():
    model, layers = nn.MLP(2, [3, 1]), [nn.Dense(4, "tanh") for _ in range(3)]
    with mp.watch():
        guesses = [model([k, 1.0]) for k in range(20)]
        loss = sum(guesses)
        x = np.ones((1, 2))
        for layer in layers:
            x = layer(x)
        total = x.sum()
    assert {"1 earlier call", "18 later calls", "Layer"} <= set(boxes(mp.draw(loss, turn=2).svg()))
    assert len(having(parse(mp.draw(total, detail="code").svg()), "call")) == 3


def test_repeated_calls_are_a_loop_however_they_are_written():
    def model(x):
        return (w * x).tanh()

    def cost(guess):
        return guess * guess

    w = mp.Value(0.5)
    with mp.watch():
        mapped = mp.dot(list(map(model, range(1, 9))), [1] * 8)
        paired = sum(cost(model(x)) for x in range(1, 9))
        written_out = model(1) + model(2)
    assert {"2 earlier calls", "5 later calls"} <= set(boxes(mp.draw(mapped, turn=3).svg()))
    assert {"2 earlier turns", "model", "cost", "5 later turns"} <= set(boxes(mp.draw(paired, turn=3).svg()))
    assert row(mp.explain(paired).outline(), "cost").split()[1] == "×8"
    with pytest.raises(ArgumentError, match="0 loops"):
        mp.draw(written_out, turn=1)


def test_a_recursion_has_a_bar_for_each_call_and_counts_in_the_outline():
    def settle(x, n):
        if not n:
            return x
        halved = x / 2
        return settle(halved, n - 1)

    with mp.watch():
        error = settle(mp.Value(1.0), 40) + 1
    svg = mp.draw(error).svg()
    assert {"halved", "39 deeper calls"} <= set(boxes(svg))
    bars = [float(bar.get("height")) for bar in having(having(parse(svg), "more")[0], "gauge")]
    assert len(bars) == 39
    assert bars == sorted(bars) != bars[::-1]
    assert "×40" in row(mp.explain(error).outline(), "halved")


def test_the_outline_has_a_row_for_each_layer_and_fits_its_width():
    model = nn.Sequential([nn.Dense(7), nn.Dropout(0.1), nn.Dense(5), nn.Dropout(0.1), nn.Dense(3)], seed=0)
    with mp.watch():
        the_sum_of_all_the_outputs_of_the_model_on_two_examples = model(np.ones((2, 4))).sum()
    lines = mp.explain(the_sum_of_all_the_outputs_of_the_model_on_two_examples).outline(70).splitlines()
    assert [line.split()[3] for line in lines[-5:]] == ["7)", "7)", "5)", "5)", "3)"]
    assert max(map(len, lines)) == 70


def test_a_box_that_would_hide_the_whole_model_is_opened():
    model = nn.Sequential([nn.Conv2d(2, 3), nn.Flatten(), *(nn.Dense(9, "tanh") for _ in range(3))], seed=0)
    with mp.watch():
        scores = model(np.ones((2, 1, 8, 8)))
        shallow = sum(scores.tanh().sum() for _ in range(30))
    assert "Conv2d" not in boxes(mp.draw(shallow).svg())  # here the model is not most of the work
    with mp.watch():
        scores = model(np.ones((2, 1, 8, 8)))
        loss = scores.sum()
    assert {"Conv2d", "Flatten", "Dense", "model.layers[0]", "loss"} <= set(boxes(mp.draw(loss).svg()))
    assert "scores" in boxes(mp.draw(loss, detail="code").svg())
    head = nn.Dense(2)
    with mp.watch():
        b = head(np.ones((1, 3))).tanh()
        loss = b.sum()
    assert set(boxes(mp.draw(loss, detail="code").svg())) == {"head.weight", "head.bias", "b", "loss"}


def test_the_gpts_outline_has_each_statement_once_with_its_repeats_shape_and_gradient(gpt):
    program, explanation = gpt
    outline = explanation.outline()
    assert len(outline.splitlines()) < 45
    assert row(outline, "head =").split()[-4:-1] == ["×4", "(4,)", "64"]
    assert row(outline, "logits =").split()[-4:-2] == ["×8", "(27,)"]
    assert "×1" in row(outline, "total =")  # softmax has two callers
    explanation.recording.root.backward()
    largest = max(abs(weight.grad) for each in program.weights["key"] for weight in each)
    assert row(outline, 'weights["key"]').endswith(number(largest))


def test_a_weight_is_named_for_its_matrix_and_found_by_any_way_to_it(gpt):
    program, explanation = gpt
    weight = program.weights["query"][4][0]
    assert explanation.recording.name(weight) == 'weights["query"][4][0]'
    for text in ("weights['query'][ 4 ][-16]", f"params[{program.params.index(weight)}]"):
        assert find(explanation.recording, text)[0] is weight
    with pytest.raises(ArgumentError, match=r'weights\["query"\]\[0\]\[0\]'):
        explanation.why('weights["query"]')


def test_a_recurrent_net_shows_its_gradient_dying_through_time(watched):
    svg = mp.draw(watched("recurrent")[1]).svg()
    assert {"state", "29 earlier turns", "cell.from_state", "answer", "error"} <= set(boxes(svg))
    (earlier,) = having(parse(svg), "more")
    bars = [float(bar.get("height")) for bar in having(earlier, "gauge")]
    assert len(bars) == 29
    assert bars[0] < bars[14] < bars[-1]


def test_inside_a_method_its_own_names_are_used(watched):
    found = boxes(mp.draw(watched("recurrent")[1], inside="Cell").svg())
    assert {"self.from_state", "self.bias", "state", "recalled", "drive"} <= set(found)


def test_a_transformer_shows_each_head_as_an_image(watched):
    program, loss = watched("transformer")
    svg = mp.draw(loss, inside="attention").svg()
    (pattern,) = [box for box in having(parse(svg), "node") if words(box)[0] == "pattern"]
    assert len(having(pattern, "map")) == 2 * program.HEADS
    assert smallest_text(svg) >= 12
    assert {"normed", "mixed", "hidden", "output", "loss"} <= set(boxes(mp.draw(loss, detail="code").svg()))


def test_any_turn_of_a_simulation_can_be_picked(watched):
    program, miss = watched("cannon")
    first = boxes(mp.draw(miss, turn=1).svg())
    assert "22" in first["pace"]
    assert {"246 later turns", "angle", "speed", "drag"} <= set(first)
    assert {"99 earlier turns", "147 later turns"} <= set(boxes(mp.draw(miss, turn=100).svg()))
    for turn, message in (300, "247"), ((1, 1), "1 loop"), ("last", "counts from 1"):
        with pytest.raises(ArgumentError, match=message):
            mp.draw(miss, turn=turn)
    miss.backward()
    assert f"grad {number(program.angle.grad)}" in first["angle"]


def test_a_hand_written_network_has_layers_and_neurons(watched):
    loss = watched("own_engine")[1]
    network, layer = (parse(mp.draw(loss, inside=name).svg()) for name in ("Network", "Layer"))
    assert len(having(network, "call")) == 3
    assert [words(box)[0] for box in having(layer, "call")] == ["Neuron"] * 4
    assert {"self.w", "self.b", "total"} <= set(boxes(mp.draw(loss, inside="Neuron#2").svg()))
    for name, message in ("Nueron", "Neuron"), ("Neuron#37", "36 calls"):
        with pytest.raises(ArgumentError, match=message):
            mp.draw(loss, inside=name)


@pytest.mark.parametrize("name", ["recurrent", "transformer", "cannon", "own_engine"])
def test_each_node_is_in_one_box_and_each_box_shows_the_gradient_of_backward(watched, name):
    program, root = watched(name)
    recording = Recording(root)
    view = Folder(recording).view("code")
    assert Counter(node for box in view.boxes for node in box.nodes) == Counter(recording.nodes)
    assert all(link.source.column < link.target.column for link in view.links)
    for phase in "forward", "backward":
        assert smallest_text(mp.draw(root, phase=phase).svg()) >= 12
    if name == "recurrent":
        for leaf in recording.leaves:
            leaf.grad = 0
        root.backward()
        bundle = recording.names.bundles["cell.from_state"]
        expected = [[weight.grad for weight in each] for each in program.cell.from_state]
        np.testing.assert_allclose(bundle.array(recording.gradient), expected)


def test_slides_of_a_program_are_few(watched, tmp_path):
    paths = mp.explain(watched("recurrent")[1]).frames(tmp_path)
    assert 5 < len(paths) < 30
    assert smallest_text(paths[0].read_bytes()) >= 12


def test_without_watch_a_large_picture_says_how_to_fold_it():
    from tests.watching.programs import recurrent

    error = recurrent.forward()
    assert "mp.watch()" in mp.draw(error).svg()
    assert "mp.watch()" in mp.explain(error).outline()
    for options in {"detail": "code"}, {"inside": "Cell"}:
        with pytest.raises(ArgumentError, match=r"mp\.watch"):
            mp.draw(error, **options)
