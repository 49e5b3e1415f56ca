"""Watched programs, arrays, and the promise that every node can be reached. In Chromium."""

import base64
import re
import zlib

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.narration.causes import causes
from micrograd_plus.narration.text import number
from micrograd_plus.render.player import page
from tests import pictured

# Opens every box that opens, and reports what is wrong with any view on the way.
_SURVEY = """(drawn) => {
    const [faults, alone] = [new Set(), new Set()];
    let count = 0;
    const visit = (view, depth) => {
        if (depth > 12) return faults.add("a box opens for ever");
        if (view.links.some((link) => link.source.column >= link.target.column)) faults.add("backwards");
        if (depth && view.boxes.length > 110) faults.add("too many boxes");
        if (count++ < drawn) {
            player.showView(view, Infinity);
            const reaches = (a, b) => a.x + a.w > b.x && a.y + a.h > b.y;
            const overlap = (a, b) => reaches(a, b) && reaches(b, a);
            const rects = view.boxes.map((box) => box.rect);
            if (rects.some((a) => rects.some((b) => a !== b && overlap(a, b)))) faults.add("boxes overlap");
            const texts = [...document.querySelectorAll("#sheet text")].map((text) => text.textContent);
            const all = texts + view.links.map((link) => link.route.path);
            if (/NaN|undefined|Infinity/.test(all)) faults.add("something is not a number");
        }
        for (const box of view.boxes) {
            if (box.shows.length === 1) alone.add(box.shows[0]);
            if (box.opens) visit(view.inside(box), depth + 1);
            else if (box.nodes.length > 1) faults.add("a box stays shut");
        }
        for (const { weight } of view.links) alone.add(weight?.node);
    };
    visit(player.viewOf(player.view.level), 0);
    return [...faults, ...player.graph.names.filter((_, node) => !alone.has(node)).slice(0, 5)];
}"""


def watched_loop():
    def step(state, table):
        mixed = [sum(w * s for w, s in zip(row, state)) for row in table]
        return [each.tanh() for each in mixed]

    table = [[Value((3 * i - 2 * j + 1) / 20) for j in range(6)] for i in range(6)]
    state = [Value(i / 5) for i in range(6)]
    states = []
    with mp.watch():
        password = "not for sharing"  # noqa: F841
        for _ in range(4):
            state = step(state, table)
            states.append(state)
        total = sum(state)
        loss = total * total
    return mp.explain(loss), states, table


def lines(player, kind):
    return player.texts(f".line.{kind} code")


@pytest.mark.parametrize(
    "build",
    [
        lambda: watched_loop()[0],
        lambda: pictured.chain(700),
        pictured.four_examples,
        pictured.with_dropout,
        lambda: pictured.tangle(3, leaves=40, steps=300, reach=60, terms=30, has_modules=True),
        lambda: mp.dot([Value(i) for i in range(900)], [Value(1) for _ in range(900)]),
    ],
)
def test_opening_boxes_reaches_every_node(player, build):
    player.open(build())
    assert player.page.evaluate(_SURVEY, 4) == []


def test_the_running_line_is_lit_forward_and_back(player):
    player.open(watched_loop()[0], "step=0")
    running = []
    for _ in range(player.page.evaluate("player.end") - 1):
        player.press("ArrowRight")
        running.append((player.text(".phase"), *[text.split()[0] for text in lines(player, "running")]))
    forward = [("Forward", word) for word in ("for", "state", "total", "loss")]
    backward = [("Backward", word) for word in ("loss", "total", "state", "for")]
    assert list(dict.fromkeys(running)) == forward + backward


def test_numbers_stand_beside_their_lines_once_they_are_known(player):
    explanation = watched_loop()[0]
    total = explanation.why("total")
    player.open(explanation, "step=1")
    beside = ".line:has-text('total = sum') .numbers b"
    assert player.texts(beside) == ["?", "grad ?"]
    player.press("End")
    assert player.texts(beside) == [number(total.node.data), f"grad {number(total.total)}"]


def test_a_line_and_its_box_light_each_other_at_any_depth(player):
    player.open(watched_loop()[0])
    player.page.click(".line:has-text('total = sum')")
    assert player.texts(".node.selected .title") == ["total"]
    player.box("loss").click()
    assert lines(player, "chosen") == ["loss = total * total"]
    player.page.click(".line:has-text('mixed =')")
    assert player.texts("#trail button:not(.pill)") == ["state"]
    assert player.text(".node.selected .title").startswith("mixed")
    player.page.click(".line:has-text('total = sum')")
    assert player.texts(".node.selected .title") == ["total"]


def test_a_loop_is_shown_once_at_the_turn_that_is_picked(player):
    explanation, states, _ = watched_loop()
    player.open(explanation)
    player.page.select_option("#turns select", index=1)
    assert player.texts(".node.more .title") == ["1 earlier turn", "2 later turns"]
    player.page.wait_for_url("**turn=*")
    player.page.reload()
    player.page.locator(".node.statement .heat >> nth=0").hover(position={"x": 2, "y": 2})
    first = states[1][0]
    assert player.texts("#tip b") == [number(first.data), number(explanation.why(first).total)]


def test_only_statements_that_made_nodes_are_in_the_page():
    packed = re.search(r'octet-stream">(.*?)<', page(watched_loop()[0].recording))[1]
    data = zlib.decompress(base64.b64decode(packed)).decode()
    assert "total = sum(state)" in data
    assert "sharing" not in data and "states.append" not in data


def test_search_finds_any_weight_and_shows_its_paths(player):
    explanation, _, table = watched_loop()
    player.open(explanation)
    player.find("table[3][4]")
    why = explanation.why(table[3][4], top=8)
    assert player.text(".total b") == number(why.total)
    assert player.texts(".path .amount b") == [number(path.product) for path in why.paths]
    assert player.page.locator(".node.selected").count() == 1
    player.page.fill("#search", "no such thing")
    assert player.page.locator("#matches [role=option]").count() == 0


def test_search_opens_the_boxes_of_an_unwatched_graph(player):
    recording = player.open(pictured.chain(700)).recording
    node = recording.operations[333]
    player.find(recording.name(node))
    assert player.text(".node.selected .value") == number(node.data)


def test_other_examples_keep_their_numbers(player):
    player.open(pictured.four_examples())
    player.box("3 more examples").locator(".opener").dispatch_event("click")
    assert player.texts(".node.call .subtitle") == [f"call {at} of 4" for at in (2, 3, 4)]


@pytest.mark.parametrize("shape", [(50,), (40, 70), (5, 9, 11), (2, 3, 8, 8)])
def test_any_cell_of_an_array_tells_its_number(player, shape):
    x = Tensor(np.random.default_rng(0).random(shape) * 1e-60, label="x")
    player.open(mp.explain((x * x).sum()))
    place = tuple(size - 2 for size in shape)
    player.find(f"x{list(place)}")
    expected = [number(x.data[place]), number(2 * x.data[place])]
    assert player.text(".total b") == expected[1]
    player.page.locator(".outline >> nth=0").hover(force=True)
    assert player.texts("#tip b") == expected
    assert player.page.locator(".inspector > canvas").count() == (shape[-3:] == (3, 8, 8))


def test_a_page_holds_a_bounded_number_of_cells_and_says_so(player, monkeypatch):
    monkeypatch.setattr("micrograd_plus.render.player.tape.MOST_CELLS", 1000)
    x, b = Tensor(np.ones((100, 30)), label="x"), Tensor(np.arange(30.0), label="b")
    player.open(mp.explain((x + b).sum()), "tab=paths&node=x")
    assert "only its first" in player.text(".inspector")
    player.find("b")
    assert "only its first" not in player.text(".inspector")


def test_an_array_that_is_cut_short_keeps_its_range_and_the_weights_that_are_drawn(player, monkeypatch):
    monkeypatch.setattr("micrograd_plus.render.player.tape.MOST_CELLS", 1000)
    layer, rows = nn.Dense(40, "linear", 30), np.linspace(0, 1, 1500).reshape(50, 30)
    z = layer(rows)
    player.open(mp.explain((z * z).sum()), "tab=paths&node=z")
    assert f"{number(z.data.min())} to {number(z.data.max())}" in player.text(".inspector")
    assert f"up to {number(2 * np.abs(z.data).max())}" in player.text(".inspector")
    player.page.click("#tabs [name=matrix]")
    uses = player.texts("[name=use-0] option")
    assert 1 < len(uses) < 50 and uses[0] == "use 1 of 50"
    player.page.select_option("[name=use-0]", index=len(uses) - 1)
    assert "no value" not in player.text(".matrices") and "no value" not in player.picture()
    assert player.texts("figure.parameter >> nth=0 >> .cell")[-1] == number(layer.weight.data[-1, -1])
    ends = rows[len(uses) - 1, [0, 1, 2, 3, 4, -2, -1]]
    assert player.texts("figure.value >> nth=0 >> .cell") == list(map(number, ends))


def test_a_line_that_makes_weights_shows_them_all(player):
    class Model:
        def __init__(self):
            self.w, self.b = [Value(float(k)) for k in range(1, 40)], Value(-5.0)

    with mp.watch():
        model = Model()
        total = sum(model.w) + model.b
    player.open(mp.explain(total), "step=end&tab=code")
    assert "(40,) −5 to 39" in player.text(".line:has-text('model = Model()')")


def test_each_path_through_arrays_has_its_size(player):
    x = Tensor([[1.0, -2.0], [0.5, 3.0]], label="x")
    explanation = player.open(mp.explain(((x @ x).tanh() + 3 * x).sum()), "tab=paths&node=x")
    sizes = [number(np.abs(path.product).max()) for path in explanation.why(x).paths]
    assert player.texts(".path .amount b") == sizes and len(sizes) == 3


def test_another_engines_wrong_gradient_is_shown_as_it_holds_it(player):
    class Theirs:
        def __init__(self, data, grad, children=(), slopes=(), label=""):
            self.data, self.grad, self.label = data, grad, label
            self._children, self._local_grads = children, slopes

    a = Theirs(3.0, 1.0, label="a")
    player.open(mp.explain(Theirs(6.0, 1.0, (a, a), (1.0, 1.0))), "step=end")
    assert player.numbers_in("a") == ["3", "grad 1"]
    assert "gives 2" in player.text("#warning")


def test_one_weights_cause_is_its_own_and_not_its_matrixs(player):
    inputs = np.array([[1.0, 0.0], [-2.0, 0.0]])
    layer = nn.Dense(3, "relu", 2)
    layer.weight.data = np.array([[1.0, 1.0], [-1.0, 1.0], [0.5, 1.0]])
    explanation = player.open(layer(inputs).sum())
    player.find(f"{explanation.recording.name(layer.weight)}[0, 1]")
    (cause,) = causes(explanation.recording, layer.weight, element=(0, 1))
    assert cause.kind == "zero factor" and player.texts(".cause") == [cause.text]


def test_a_long_function_fits_the_screen_when_a_double_click_opens_it(player):
    def block(x):
        normed = x * 2
        query, keys, values = normed @ W[0], normed @ W[1], normed @ W[2]
        scores = query * keys
        attended = scores * values
        stream = x + attended @ W[3]
        hidden = (stream @ W[4]).relu()
        stream = stream + hidden @ W[5]
        normed = stream * 2
        return normed @ W[6]

    W = [Tensor(np.eye(16) / size) for size in range(1, 8)]
    with mp.watch():
        logits = block(Tensor(np.ones(16)))
        loss = logits.sum()
    player.open(mp.explain(loss), size=(1440, 860))
    player.page.locator(".node", has_text="block(").dblclick()
    assert player.page.evaluate("player.tab") == "code"
    assert player.page.evaluate("(({scale, fitted}) => scale - fitted)(player.stage.camera)") == 0
    sizes = player.page.eval_on_selector_all(
        "#sheet text", "all => all.map((text) => text.getAttribute('font-size') * text.getScreenCTM().a)"
    )
    assert min(sizes) >= 12
    assert {"normed", "attended", "hidden", "W[6]"} <= set(player.picture())


def test_many_calls_in_one_statement_are_a_loop(player):
    def model(x):
        return (w * x).tanh()

    def cost(guess, x):
        return (guess - x) ** 2

    w = Value(0.5)
    with mp.watch():
        loss = sum(cost(model(x), x) for x in range(20))
    player.open(mp.explain(loss))
    assert {"19 earlier turns", "model", "cost"} <= {title.split("  ")[0] for title in player.texts(".title")}
    player.find("v₃")
    assert player.page.evaluate("player.view.trail()[0].loops[0].shown") == 0
    assert player.page.evaluate(_SURVEY, 10) == []


def test_a_line_that_assigns_two_arrays_shows_the_steeper_and_says_which(player):
    x = Tensor([1.0, 2.0])
    with mp.watch():
        faint, steep = 2 * x, 3 * x
        loss = (faint + 50 * steep).sum()
    explanation = mp.explain(loss)
    assert next(row for row in explanation.outline().splitlines() if "faint, steep" in row).endswith(" 50")
    player.open(explanation, "step=end&tab=code")
    player.page.click("#levels :text('Code')")
    assert player.texts(".line:has-text('faint, steep') .numbers > *")[:2] == [
        "steep (2,) 3 to 6",
        "grad all 50",
    ]
    assert "faint, steep · shows steep  (2,)" in player.texts(".node .title")


def test_the_constant_that_another_engine_wraps_is_inside_its_statement(player):
    class Theirs:
        def __init__(self, data, children=(), slopes=()):
            self.data, self.grad, self._children, self._local_grads = data, 0, children, slopes

        def __mul__(self, number):
            return Theirs(self.data * number, (self, Theirs(number)), (number, self.data))

    with mp.watch():
        w = Theirs(2.0)
        scaled = w * 3
        loss = scaled * 5
    player.open(mp.explain(loss), "step=end")
    player.page.click("#levels :text('Code')")
    assert player.texts(".node .title") == ["w", "scaled", "loss"]
    assert player.page.evaluate(_SURVEY, 10) == []
    player.find("v₁")
    assert player.text(".total b") == "10"


def test_one_operation_that_is_shown_in_a_list_opens(player):
    w, squares = Value(2.0), []
    with mp.watch():
        squares += [w * w]
        squares += [w * 3]
        loss = sum(squares)
    player.open(mp.explain(loss))
    player.page.click("#levels :text('Code')")
    assert player.page.evaluate(_SURVEY, 10) == []
