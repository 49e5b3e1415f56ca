"""After a slider moves, every number is the one that Python would give, or the page says why not."""

import random
import re
from collections import Counter
from functools import partial
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn, optim
from micrograd_plus.narration.recording import Recording
from micrograd_plus.narration.text import number
from micrograd_plus.render.pictures.fitting import legible
from micrograd_plus.render.pictures.shapes import Scene
from micrograd_plus.render.player.replay import Replay
from micrograd_plus.render.player.switches import ACTIVATIONS
from micrograd_plus.rules import OPERATIONS, Variadic

SCALAR_OPERATIONS = [name for name, operation in OPERATIONS.items() if operation.on_floats]
START = (1.0, 1.25, 2.0)
OTHER_STARTS = {"arcsin": [0.25], "arccos": [0.25], "arctanh": [0.25], "arccosh": [2.0]}
# Ordinary numbers, kinks and ties, the outside of domains, and sizes that overflow.
POINTS = [(0.5, -1.5, 3), (-1, 2, 2.5), (0, 0, 1), (1, 1, 1), (2.75, 0.25, 0.5), (800, 400, -3), (-800, 0, 0)]

# Types each point into the sliders, and reads the whole page after each.
_TRY_POINTS = """(points) => points.map((point) => {
    document.querySelectorAll(".slider .number").forEach((field, i) => {
        field.value = point[i];
        field.dispatchEvent(new Event("change"));
    });
    const all = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent.trim());
    const told = player.view.steps.map((_, at) => {
        player.moveTo(at + 1);
        return all("#caption .clause").join("; ");
    });
    player.moveTo(player.end);
    const { graph, tape } = player;
    const exact = graph.names.map((name, node) => [name, tape.numbers[graph.gradient(node)]]);
    const result = player.tape.numbers[player.result.row];
    return { told, exact, result, picture: all("#sheet text"), warning: all("#warning")[0] };
})"""


def graph_of(name, point):
    operation = OPERATIONS[name]
    count = 3 if isinstance(operation, Variadic) else len(operation.rules)
    leaves = [Value(float(x), label=label) for x, label in zip(point[:count], "abc")]
    settings = [0.5] if name == "as_recorded" else []
    inner = operation(*leaves, *settings)
    return mp.explain(inner * 1.5 + leaves[0], names={inner: "f"})


def texts_drawn(explanation):
    svg = ElementTree.fromstring(Scene(0, 0, legible(explanation.recording).finished("both")).svg)
    return [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("name", SCALAR_OPERATIONS)
def test_every_number_equals_pythons(player, name):
    player.open(graph_of(name, OTHER_STARTS.get(name, START)), "tab=sliders")
    compared = 0
    for point, seen in zip(POINTS, player.page.evaluate(_TRY_POINTS, POINTS)):
        try:
            expected = graph_of(name, point)
        except mp.MicrogradError:
            assert "Python would stop" in seen["warning"], point
            continue
        compared += 1
        recording = expected.recording
        assert seen["warning"] == "", point
        assert seen["told"] == [step.text for step in expected.steps], point
        assert sorted(seen["picture"]) == sorted(texts_drawn(expected)), point
        assert seen["result"] == pytest.approx(recording.value(recording.root), rel=1e-12)
        gradients = {recording.name(node): recording.gradient(node) for node in recording.nodes}
        assert dict(seen["exact"]) == pytest.approx(gradients, rel=1e-12, abs=1e-300)
    assert compared >= 2


def test_numbers_are_written_as_python_writes_them(player, neuron):
    player.open(neuron(), "tab=sliders")
    generator = random.Random(0)
    numbers = [generator.uniform(-1, 1) * 10 ** generator.randint(-9, 9) for _ in range(150)]
    numbers += [
        0.0,
        1.0625,
        1.1875,
        0.15625,
        1000.5,
        1001.5,
        999.96,
        9999999.6,
        9.9996e-5,
        1.2345e7,
        1e300,
        5e-324,
    ]
    written = player.page.evaluate(
        """(numbers) => numbers.map((x) => {
            player.tape.numbers[0] = x;
            return player.tape.text(0);
        })""",
        numbers,
    )
    assert written == [number(x) for x in numbers]


def test_dragging_a_slider_refills_the_picture_the_list_and_the_paths(player, neuron):
    player.open(neuron(), "tab=sliders")
    player.page.fill("[data-name=w] [type=range]", "-0.25")
    expected = neuron(w=-0.25)
    assert sorted(player.picture()) == sorted(texts_drawn(expected))
    player.page.click("#tabs [name=steps]")
    assert player.texts(".step .full")[0] == expected.steps[0].text
    player.box("x").click()
    assert player.texts(".path .amount b") == [number(expected.why("x").total)]
    player.page.click("#tabs [name=sliders]")
    player.page.click("#reset")
    assert sorted(player.picture()) == sorted(texts_drawn(neuron()))


def test_a_remark_on_the_recorded_numbers_goes_when_they_change(player, neuron):
    note = player.open(neuron(w=-1, activation=mp.relu), "step=5&tab=sliders").steps[4].note
    assert player.texts("#caption .note") == [note]
    player.type_number("w", 1)
    assert player.texts("#caption .note") == []


def test_numbers_may_be_typed_as_people_type_them(player, neuron):
    player.open(neuron(), "tab=sliders")
    for typed, shown in [
        ("−1/4", "−0.25"),
        (" 1e3 ", "1000"),
        ("13,002", "13002"),
        ("2,5", "13002"),
        ("", "13002"),
    ]:
        player.type_number("x", typed)
        assert player.numbers_in("x")[0] == shown
    assert "with a point" in player.page.eval_on_selector("[data-name=x] .number", "e => e.validationMessage")


def test_a_nudge_compares_the_predicted_change_with_the_real_one(player, neuron):
    before = player.open(neuron(), "tab=sliders")
    player.box("w").click()
    player.page.click("[name='nudge-0.01']")
    real = neuron(w=0.76).steps[2].value - before.steps[2].value
    assert player.texts(".compare b") == [number(0.01 * before.why("w").total), number(real)]


def test_descent_moves_the_parameters_as_sgd_does(player, network):
    model, loss = network()
    player.open(loss, "tab=sliders")
    player.page.fill("#rate", "0.5")
    optimizer = optim.SGD(model.parameters(), lr=0.5)
    for _ in range(3):
        player.page.click("#descend")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss = network(model)[1]
    assert player.text(".outcome").endswith(f"→ {number(loss.data)}")
    moved = player.picture()
    player.open(loss, "tab=sliders")
    assert moved == player.picture()


def test_no_view_of_a_network_goes_stale(player):
    def build(seed):
        random.seed(seed)
        model = nn.MLP(2, [2, 2], activation="tanh", output="softmax")
        return mp.explain(model([Value(random.random()), Value(random.random())])[0].log())

    tour = """() => {
        const insides = (view) => view.boxes.filter((box) => box.opens).map((box) => view.inside(box));
        const within = (view) => [view, ...insides(view).flatMap(within)];
        const views = player.levels.flatMap((level) => within(player.viewOf(level)));
        return views.flatMap((view) => [view.steps.at(-3), Infinity].map((step) => {
            player.showView(view, step);
            const shown = document.querySelectorAll("#sheet text, #sheet title, #caption .maths");
            return [...shown].map((element) => element.textContent);
        }));
    }"""
    recording = player.open(build(1)).recording
    expected = player.page.evaluate(tour)
    player.open(build(2))
    assert player.page.evaluate(tour) != expected
    change = "(xs) => player.change(player.graph.leaves.map((leaf, i) => [player.graph.values[leaf], xs[i]]))"
    player.page.evaluate(change, [recording.value(leaf) for leaf in recording.leaves])
    assert player.page.evaluate(tour) == expected


def test_descent_asks_what_learns_where_the_program_does_not_say(player):
    x, w, b, y = Value(2.0), Value(0.5), Value(-1.0), Value(1.0)
    player.open(((w * x + b).sigmoid() - y) ** 2, "tab=sliders")
    player.page.click("#descend")
    assert player.page.is_visible(".outcome .cause")
    assert [player.numbers_in(name)[0] for name in "xwby"] == ["2", "0.5", "−1", "1"]
    player.page.check("#all-learn")
    for name in "xy":
        player.page.uncheck(f"[data-name={name}] [type=checkbox]")
    player.page.click("#descend")
    assert [player.numbers_in(name)[0] for name in "xwby"] == ["2", "0.55", "−0.975", "1"]


def test_every_activation_can_be_switched_in(player, neuron):
    player.open(neuron(w=0.1, activation=mp.leaky_relu), "tab=sliders")
    for name, (operation, settings) in ACTIVATIONS.items():
        player.page.select_option(".switches select", name)
        expected = neuron(w=0.1, activation=lambda z: operation(z, *settings))  # noqa: B023
        assert player.narration() == [step.text for step in expected.steps]
        assert player.text(".result .title") == f"y = {expected.recording.formula(expected.recording.root)}"


def test_a_neurons_switch_holds_for_every_example(player, network):
    player.open(network()[1], "tab=matrix")
    player.page.click("#tabs [name=sliders]")
    player.page.select_option(".switches select >> nth=1", "relu")
    assert "layer 1 · mixed" in player.texts(".cluster .heading")
    player.page.select_option(".switches [data-name='layer 1'] select", "softplus")
    random.seed(1)
    loss = network(nn.MLP(2, [3, 1], activation="softplus", output="sigmoid"))[1]
    assert player.text(".fact b") == number(loss.data)
    assert "layer 1 · softplus" in player.texts(".cluster .heading")


def test_sliders_start_from_the_pass_as_it_ran(player):
    x = Value(3.0, label="x")
    y = x * x
    x.data = 100.0
    player.open(y, "tab=sliders")
    assert player.numbers_in("x") == ["3", "grad 6"]
    player.type_number("x", 4)
    assert player.numbers_in("x") == ["4", "grad 8"]


def cube_as_closure(x):
    out = Value(x.data**3, (x,), "cube")

    def backward():
        x.grad += 3 * x.data**2 * out.grad

    out._backward = backward
    return out


def cube_of_edited(x):
    square = x * x
    square.data = 2.0
    return square * (x * 2)


@pytest.mark.parametrize(
    ("cube", "reason", "slope"),
    [
        (cube_as_closure, "cube, a _backward closure", 12),
        (
            mp.define_operation("tanh", lambda x: x**3, lambda grad, out, x: grad * 3 * x * x),
            "of your own",
            12,
        ),
        (cube_of_edited, "edit of its .data", 20),
    ],
)
def test_what_only_python_can_run_locks_just_the_sliders_that_feed_it(player, cube, reason, slope):
    u, w = Value(2.0, label="u"), Value(1.0, label="w")
    player.open(cube(u) * w, "tab=sliders")
    assert reason in player.text("[data-name=u] .caveat")
    assert player.page.is_disabled("[data-name=u] [type=range]")
    player.type_number("w", 10)
    assert player.numbers_in("u") == ["2", f"grad {10 * slope}"]
    assert player.text(".fact b") == "80"
    player.page.check("#all-learn")
    player.page.click("#descend")
    assert [player.numbers_in(name)[0] for name in "uw"] == ["2", "9.2"]


def test_a_python_branch_is_declared_once_its_number_changes(player):
    x, w = Value(2.0), Value(1.0)
    z = x - 1
    player.open(w * (z if z > 0 else -z), "tab=sliders")
    assert "Python compared z" in player.text("[data-name=x] .caveat")
    player.type_number("w", 3)
    assert player.page.is_hidden("#warning")
    player.type_number("x", -3)
    assert "Python compared z" in player.page.inner_text("#warning")


def test_outside_a_domain_no_gradient_is_shown_until_the_slider_comes_back(player):
    x = Value(2.0)
    y = x.log().relu()
    player.open(y, "tab=sliders")
    player.type_number("x", -1)
    assert player.page.inner_text("#warning").startswith("log(−1) has no finite real value")
    assert player.numbers_in("x") == ["−1", "grad no value"]
    assert player.numbers_in("y") == ["no value", "grad no value"]
    assert player.page.is_disabled("#descend")
    player.type_number("x", 4)
    assert player.numbers_in("x") == ["4", "grad 0.25"]
    assert player.page.is_hidden("#warning")


def test_an_infinite_constant_is_no_fault(player):
    x = Value(2.0)
    y = mp.clip(x, low=1)
    player.open(y, "tab=sliders")
    player.type_number("x", 0)
    assert player.numbers_in("y")[0] == "1" and player.page.is_hidden("#warning")


def test_graphs_with_no_sliders_say_why(player, monkeypatch):
    player.open(Tensor([1.0, 2.0]).sum(), "tab=sliders")
    assert "holds Tensors" in player.text("#panel")
    player.open(mp.explain(Value(2.0) * 3, grad=5), "tab=sliders")
    assert "a gradient that you gave" in player.text("#panel")
    monkeypatch.setattr("micrograd_plus.render.player.replay.MAX_OPERANDS", 3)
    x = Value(3.0)
    explanation = player.open(mp.dot([x, x], [x, 2]), "tab=sliders")
    assert "over 3 operands" in player.text("#panel")
    assert player.narration() == [step.text for step in explanation.steps]
    player.box("x").click()
    assert player.texts(".path .amount b") == ["3", "3", "2"]


@pytest.mark.parametrize(
    ("has_bias", "given"), [(True, Value), (False, float), (False, partial(Value, requires_grad=False))]
)
def test_a_hand_written_neurons_switch_holds_for_every_example_and_no_other_neuron(player, has_bias, given):
    def build(first):
        weights = [[Value(0.5), Value(-1.0)], [Value(0.25), Value(2.0)]]
        biases = [Value(0.1), Value(-0.2)] if has_bias else [0, 0]
        examples = [[given(a), given(b)] for a, b in [(1, 2), (3, -1), (0.5, 0.5)]]
        return sum(
            activation(sum((x * w for w, x in zip(row, xs)), bias))
            for xs in examples
            for activation, row, bias in zip([first, mp.tanh], weights, biases)
        )

    player.open(build(mp.tanh), "tab=sliders")
    player.page.evaluate("player.showView(player.viewOf(player.levels.find(({ rank }) => rank === 4)))")
    assert len(player.texts(".switches select")) == 3  # all, and each of the two
    player.page.select_option(".switches select >> nth=1", "relu")
    assert player.text(".readout b") == number(build(mp.relu).data)


@pytest.mark.parametrize("weight_first", [True, False])
@pytest.mark.parametrize(
    ("fact", "calls"), [("attribute", [3, 3]), ("next layer", [3, 3]), ("none", [1] * 6)]
)
def test_the_order_of_factors_never_decides_which_is_the_weight(weight_first, fact, calls):
    weights, xs = [Value(0.5), Value(-1.0)], [Value(1.0), Value(2.0), Value(3.0)]
    after = [Value(2.0), Value(3.0)] if fact == "next layer" else [2, 3]
    total = sum((w * x if weight_first else x * w).tanh() * v for x in xs for w, v in zip(weights, after))
    if fact == "attribute":
        weights = SimpleNamespace(w=weights)
    assert list(Counter(Replay(Recording(total)).switches.values()).values()) == calls


def test_a_link_keeps_the_sliders_and_switches(player, neuron):
    player.open(neuron(), "tab=sliders")
    player.type_number("w", "1/3")
    player.page.select_option(".switches select", "sigmoid")
    player.page.wait_for_url("**use=*")
    link = player.page.url
    player.page.goto("about:blank")
    player.page.goto(link)
    player.page.wait_for_selector(".node")
    expected = neuron(w=1 / 3, activation=mp.sigmoid)
    assert sorted(player.picture()) == sorted(texts_drawn(expected))
    assert player.page.evaluate("player.tape.numbers[player.result.row]") == expected.recording.root.data


def test_the_first_click_after_typing_counts_and_reset_restores_the_range(player, neuron):
    player.open(neuron(), "tab=sliders&node=w")
    usual = player.page.get_attribute("[data-name=w] [type=range]", "max")
    field = player.page.locator("[data-name=w] .number")
    field.fill("")
    field.press_sequentially("500")
    player.page.click("[name='nudge-0.01']", delay=30)
    assert player.text(".nudge [aria-pressed=true]") == "+0.01"
    assert float(player.page.get_attribute("[data-name=w] [type=range]", "max")) >= 500
    player.page.click("#reset")
    assert player.page.get_attribute("[data-name=w] [type=range]", "max") == usual
    field.fill("")
    field.press_sequentially("2,5\n")
    assert player.numbers_in("w")[0] == "0.75"


def test_a_field_has_room_for_any_number(player, neuron):
    player.open(neuron(w=-1.234e-105), "tab=sliders", size=(390, 700))
    assert player.page.eval_on_selector("[data-name=w] .number", "e => e.scrollWidth <= e.clientWidth")


def test_a_pole_does_not_flatten_the_nudge_plot(player):
    x = Value(1.0)
    player.open(1 / (x - 0.1), "tab=sliders")
    curve = player.page.get_attribute(".curve", "d")
    heights = sorted(float(y) for y in re.findall(r" (-?[\d.]+)", curve))
    assert heights[-12] - heights[12] > 15  # of the 90 pixels that the plot has
    assert curve.count("M") == 2


CAUSES = {
    "relu": lambda x, w: (w * x).relu() + 0 * x,
    "saturated": lambda x, w: (w * x).tanh().sigmoid(),
    "cancel": lambda x, w: w * x - x * w * 0.999 + mp.maximum(x, 5),
    "vanishing": lambda x, w: (((w * x) * 0.1).sin() * 0.1).sigmoid(),
    "mean": lambda x, w: ((w * x).tanh() + x) / 512,
    "average": lambda x, w: sum([(w * x).tanh(), *[x * k for k in range(149)]]) / 150,
    "steers": lambda x, w: mp.where(w, x, 0) + mp.dot([x, x], [x, 0.001]),
}


@pytest.mark.parametrize("name", CAUSES)
def test_causes_follow_the_sliders_and_are_pythons(player, name):
    def build(x, w):
        x, w = Value(x, label="x"), Value(w, label="w")
        return mp.explain(CAUSES[name](x, w))

    read = """([x, w]) => {
        const { graph } = player;
        player.change(graph.leaves.map((leaf, at) => [graph.values[leaf], [x, w][at]]));
        return graph.names.slice(0, 12).map((_, node) => {
            player.select({ node });
            return [...document.querySelectorAll(".cause")].map((cause) => cause.textContent);
        });
    }"""
    player.open(build(1.0, 1.0), "tab=paths")
    found = 0
    for point in (2.0, -1.0), (0.0, 1.0), (4.0, 3.0), (1.0, 1.0):
        expected = build(*point)
        for node, texts in zip(expected.recording.nodes[:12], player.page.evaluate(read, point), strict=True):
            causes = expected.why(node).causes
            assert len(texts) == len(causes)
            assert all(cause.text.startswith(text) for cause, text in zip(causes, texts))
            found += len(causes)
    assert found


def test_a_constant_has_no_gradient_and_the_rest_learn(player):
    x, w = Value(2.0, requires_grad=False), Value(0.5)
    b = Value(1.0)
    player.open(w * x + b, "tab=sliders")
    player.page.click("#descend")
    assert [player.numbers_in(name) for name in "xwb"] == [
        ["2", "no grad"],
        ["0.3", "grad 2"],
        ["0.9", "grad 1"],
    ]
