import io
import itertools
import os
import re
import subprocess
import sys

import graphviz
import numpy as np
import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.errors import ArgumentError, GradientError, LimitError
from micrograd_plus.narration.recording import Recording
from micrograd_plus.narration.text import number
from micrograd_plus.render.pictures.engines import run_graphviz
from micrograd_plus.render.pictures.fitting import legible
from micrograd_plus.render.pictures.theme import COLOURS
from tests import pictured
from tests.pictured import boxes, having, parse, smallest_text, words


def fork():
    x = Value(2.0, label="x")
    a = 3 * x
    b = a + x
    a.label, b.label = "a", "b"
    return b


def test_each_box_has_its_formula_value_and_gradient_and_each_edge_its_slope():
    svg = mp.draw(fork()).svg()
    assert boxes(svg) == {"x": ["2", "grad 4"], "a = 3 · x": ["6", "grad 1"], "b = a + x": ["8", "grad 1"]}
    assert sorted(words(parse(svg), "slope")) == ["× 1", "× 1", "× 3"]


def test_a_node_added_to_itself_has_two_edges():
    a = Value(1.0)
    drawing = mp.draw(a + a)
    assert len(having(parse(drawing.svg()), "edge")) == drawing.source.count("->") == 2


def heights(svg):
    """How far down each box is, by its name."""
    titles = [having(box, "title")[0] for box in having(parse(svg), "node")]
    return {title.text.partition(" = ")[0]: float(title.get("y")) for title in titles}


@pytest.mark.parametrize(
    "combine",
    [
        lambda xs: sum(mp.softmax(xs)),
        lambda xs: xs[1] * xs[0] + xs[2],
        lambda xs: xs[1] / (xs[0] + xs[1] + xs[2]),
    ],
)
def test_siblings_stand_in_order(combine):
    scores = [Value(2.0), Value(1.0), Value(0.3)]
    found = heights(mp.draw(combine(scores)).svg())
    assert found["scores[0]"] < found["scores[1]"] < found["scores[2]"]


def test_rounding_error_is_not_shown_as_a_gradient():
    x = Value(1.0)
    a = 5 * x
    y = 0.1 * a + 0.2 * a - 0.3 * a
    assert 0 < abs(mp.explain(y).why(x).total) < 1e-15
    drawing = mp.draw(y)
    assert [boxes(drawing.svg())[title][1] for title in ("x", "a = 5 · x")] == ["grad ≈ 0"] * 2
    assert drawing.source.count("grad ≈ 0") == 2

    z = Tensor([[2, 4, 0.6], [1, -2, 0.2]])
    assert set(boxes(mp.draw(mp.softmax(z).sum()).svg())["z"][-6:]) - {"0"} == {"≈ 0"}


@pytest.mark.parametrize(
    ("build", "shown"),
    [
        (lambda x: x * 1e-20, "1e−20"),
        (lambda x: (x + 49).sigmoid() * 1e-3 + x * 1e-10, "1e−10"),
        (lambda x: 2 * x + (1e16 * x - 1e16 * x), "2"),
        (lambda x: x - x, "0"),
    ],
)
def test_a_real_gradient_keeps_its_digits_however_small(build, shown):
    x = Value(1.0, label="x")
    assert boxes(mp.draw(build(x)).svg())["x"][1] == f"grad {shown}"


def test_the_forward_phase_shows_gradients_as_unknown():
    drawing = mp.draw(fork(), phase="forward")
    assert [lines[1] for lines in boxes(drawing.svg()).values()] == ["grad ?"] * 3
    assert not words(parse(drawing.svg()), "slope")
    assert drawing.source.count("grad ?") == 3


@pytest.mark.parametrize("case", [fork, pictured.four_examples])
def test_all_phases_share_one_layout(case):
    root = case()
    pictures = [parse(mp.draw(root, phase=phase).svg()) for phase in ("forward", "backward", "both")]
    first, *others = [[frame.attrib for frame in having(picture, "frame")] for picture in pictures]
    assert others == [first, first]


def test_a_forward_picture_needs_no_backward_pass():
    root = Value(0.0).sqrt()
    assert "grad ?" in mp.draw(root, phase="forward").svg()
    with pytest.raises(GradientError):
        mp.draw(root)


def test_a_picture_is_the_same_before_and_after_backward_and_an_update():
    model = nn.MLP(2, [3, 1], activation="tanh")
    loss = model([1, 2]) ** 2
    before = mp.draw(loss, detail="neuron").svg()
    assert all(p.grad == 0 for p in model.parameters())
    loss.backward()
    for p in model.parameters():
        p.data -= p.grad
    assert mp.draw(loss, detail="neuron").svg() == before


def test_inputs_parameters_and_the_result_differ_by_more_than_colour():
    picture = parse(mp.draw(pictured.one_neuron()).svg())
    kinds = ("input", "parameter", "operation", "result")
    frames = [having(having(picture, kind)[0], "frame")[0] for kind in kinds]
    assert len({(frame.get("rx"), frame.get("stroke-width")) for frame in frames}) == 4
    assert set(kinds) <= set(words(picture, "key"))


@pytest.mark.parametrize("case", pictured.CASES)
def test_text_is_12_pixels_or_more_on_a_full_hd_screen(case):
    assert smallest_text(mp.draw(case()).svg()) >= 12


@pytest.mark.parametrize("case", pictured.NAMED_CASES)
def test_a_browser_finds_all_text_inside_its_box(case, browser):
    page = browser.new_page()
    page.set_content(mp.draw(case()).svg())
    overflow = page.evaluate(
        """[...document.querySelectorAll('.node text, .edge text')].map(text => {
            const inner = text.getBBox(), outer = text.parentNode.querySelector('.frame, .pill').getBBox();
            return Math.max(outer.x - inner.x, inner.x + inner.width - outer.x - outer.width);
        })"""
    )
    page.close()
    assert max(overflow) < 0


@settings(max_examples=25)
@given(pictured.tangles, st.sampled_from(["auto", "neuron", "layer"]))
def test_any_graph_is_legible_has_no_overlap_and_shows_the_numbers_of_backward(recipe, detail):
    root = pictured.tangle(*recipe)
    picture = legible(Recording(root), detail)
    svg = mp.draw(root, detail=detail).svg()
    assert smallest_text(svg) >= 12
    labels = [route.label for route in picture.layout.routes.values() if route.label]
    rects = [*picture.layout.boxes.values(), *labels]
    assert all(
        r.x >= 0 and r.y >= 0 and r.right <= picture.width and r.bottom <= picture.height for r in rects
    )
    for a, b in itertools.combinations(rects, 2):
        assert a.right <= b.x or b.right <= a.x or a.bottom <= b.y or b.bottom <= a.y
    root.backward()
    texts = {text.get("id"): text.text for text in parse(svg).iter()}
    for box in picture.view.boxes:
        if len(box.shows) == 1:
            assert texts[f"{box.id}-value"] == number(box.shows[0].data)
            shown = float(texts[f"{box.id}-grad"].removeprefix("grad ").replace("−", "-"))
            assert shown == pytest.approx(box.shows[0].grad, rel=1e-3, abs=1e-12)


def test_a_graph_too_long_for_one_row_wraps_and_keeps_every_box():
    picture = legible(Recording(pictured.chain(20)))
    assert len(picture.view.boxes) == 22
    lefts = [picture.layout.boxes[box.id].x for box in picture.view.boxes]
    assert lefts != sorted(lefts)


def test_an_illegible_graph_of_few_boxes_folds_to_neurons_before_it_loses_any():
    picture = parse(mp.draw(pictured.digits()).svg())
    assert len(having(picture, "neuron")) >= 15
    assert "shape (100, 10)." in " ".join(words(picture, "note"))  # the labels, which have no box


def test_a_folded_picture_says_what_it_left_out():
    note = " ".join(words(parse(mp.draw(pictured.hundred_examples()).svg()), "note"))
    assert all(part in note for part in ("Folded to neurons", "of 100", "Wide layers", "parameters alone"))


@pytest.mark.parametrize("phase", ["both", "backward"])
def test_dense_layers_show_the_numbers_of_the_same_scalar_network(phase):
    model = nn.MLP(3, [4, 2], activation="tanh")
    scalar = sum(y * y for y in model([1.0, -2.0, 0.5]))
    dense = (model.to_dense()(np.array([1.0, -2.0, 0.5])) ** 2).sum()

    def read(root):
        picture = parse(mp.draw(root, phase=phase, detail="neuron").svg())
        neurons = [words(box) for box in having(picture, "neuron")]
        weights = {
            edge[0].text: (words(edge), edge.get("class")) for edge in having(picture, "weight") if len(edge)
        }
        return neurons, weights

    neurons, weights = read(scalar)
    assert (len(neurons), len(weights)) == (6, 20)
    assert read(dense) == (neurons, weights)


def test_a_negative_weight_is_dashed_and_a_large_one_thick():
    neuron = nn.Neuron(2)
    neuron.w[0].data, neuron.w[1].data = -2.0, 0.5
    negative, positive = having(parse(mp.draw(neuron([1, 1]), detail="neuron").svg()), "line")
    assert "stroke-dasharray" in negative.attrib
    assert "stroke-dasharray" not in positive.attrib
    assert float(negative.get("stroke-width")) > float(positive.get("stroke-width"))


def test_small_arrays_are_grids_and_large_ones_summaries():
    small, large = Tensor([[1, 2], [3, 4]]), Tensor(np.arange(100))
    found = boxes(mp.draw((small * small).sum() + large.sum()).svg())
    assert found["small"] == ["shape (2, 2)", "grad", "1", "2", "3", "4", "2", "4", "6", "8"]
    assert found["large"] == ["shape (100,)", "mean 49.5", "0 to 99", "grad all 1"]


@pytest.mark.parametrize("shape", [(), (0,), (1,), (9,), (0, 3), (1, 1), (7, 2), (2, 3, 4)])
def test_every_shape_is_drawn_and_an_array_result_says_why_it_has_no_gradient(shape):
    t = Tensor(np.full(shape, 1e300))
    svg = mp.draw(-t).svg()
    assert boxes(svg)["t"][0] == (f"shape {shape}" if shape else "1e+300")
    assert ("draw its sum()" in svg) == (t.data.size != 1)


def test_a_mask_of_infinities_is_drawn():
    scores = Tensor(np.where(np.tri(8), 1.0, -np.inf))
    assert "−∞ to 1" in boxes(mp.draw(mp.softmax(scores)[1, 0]).svg())["scores"]


@pytest.mark.parametrize(
    "label",
    [
        "<b>x</b>",
        "<x>",
        "a &lt; b & c",
        r"\N \l \nabla",
        "end\\",
        "{a|b}",
        "a:b",
        '"q"',
        "$x_1$",
        "]]>",
        "ῶ→∑",
    ],
)
def test_a_label_stays_text(label):
    drawing = mp.draw(Value(1.0, label=label))
    assert label in boxes(drawing.svg())
    assert label in pypdf.PdfReader(io.BytesIO(drawing.pipe(format="pdf"))).pages[0].extract_text()
    by_graphviz = parse(run_graphviz(drawing.source, "svg"))
    assert label in [text.text for text in by_graphviz.iter(f"{pictured.SVG}text")]


@settings(max_examples=15)
@given(
    st.text(st.characters(exclude_categories=()), min_size=1)
    | st.just("\0\x1b[31m\ud800\uffff" + "x" * 20_000)
)
def test_any_label_gives_valid_svg_and_dot(label):
    drawing = mp.draw(Value(1.0, label=label) * 2)
    assert len(having(parse(drawing.svg()), "node")) == 2
    assert len(having(parse(run_graphviz(drawing.source, "svg")), "node")) == 2


def test_each_format_is_written_with_no_dot_on_path(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    folder = tmp_path / "new"
    for name in ("b.svg", "b.PNG", "b.pdf", "b.dot"):
        drawing = mp.draw(fork(), folder / name)
    assert isinstance(drawing, graphviz.Digraph)
    assert (folder / "b.dot").read_text(encoding="utf-8") == drawing.source
    assert "b = a + x" in boxes((folder / "b.svg").read_bytes())
    assert "b = a + x" in pypdf.PdfReader(folder / "b.pdf").pages[0].extract_text()
    pixels = np.asarray(Image.open(folder / "b.PNG").convert("RGB"))
    assert (pixels == (0xBD, 0x44, 0x00)).all(axis=-1).sum() > 200  # only the gradients' text has this colour
    assert capfd.readouterr() == ("", "")


def test_render_pipe_and_notebooks_give_the_same_picture(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    drawing = mp.draw(fork())
    svg = drawing.svg()
    assert drawing.pipe(format="svg", encoding="utf-8") == drawing.copy().pipe(format="svg").decode() == svg
    assert drawing._repr_mimebundle_()["image/svg+xml"] == svg
    assert drawing.render(tmp_path / "one", format="svg", cleanup=True) == str(tmp_path / "one.svg")
    drawing.render(outfile=tmp_path / "two.png", cleanup=True)
    assert sorted(os.listdir(tmp_path)) == ["one.svg", "two.png"]
    assert (tmp_path / "one.svg").read_bytes() == svg.encode()


def test_an_edited_drawing_shows_the_edit():
    drawing = mp.draw(fork())
    drawing.node("extra", "my remark")
    assert "my remark" in drawing.pipe(format="svg", encoding="utf-8")


def test_with_no_graphviz_at_all_dot_works_and_pictures_name_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert "b = a + x" in mp.draw(fork(), tmp_path / "b.dot").source
    with pytest.raises(mp.MicrogradError, match="install graphviz"):
        mp.draw(fork(), tmp_path / "b.svg")
    assert os.listdir(tmp_path) == ["b.dot"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"path": "b.gif"}, "explain"), ({"phase": "back"}, "'back'"), ({"detail": "all"}, "'all'")],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(ArgumentError, match=message):
        mp.draw(fork(), **arguments)


def test_op_detail_of_a_large_graph_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(Recording, "__init__", None)
    with pytest.raises(LimitError, match='detail="auto"'):
        mp.draw(pictured.chain(), detail="op")


def test_every_process_writes_the_same_bytes():
    program = (
        "import hashlib, micrograd_plus as mp; from tests import pictured\n"
        "for case in pictured.four_examples, pictured.written_by_hand:\n"
        "    d = mp.draw(case()); print(hashlib.sha256((d.source + d.svg()).encode()).hexdigest())"
    )
    root = os.path.dirname(os.path.dirname(pictured.__file__))
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], cwd=root, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_an_unnamed_result_is_called_out():
    assert "out = 2 · x" in boxes(mp.draw(2 * Value(1.0, label="x")).svg())


def test_arrays_shrink_to_their_range_before_an_operation_is_left_out():
    root = pictured.attention()
    found = boxes(mp.draw(root).svg())
    recording = Recording(root)
    assert len(found) == len(recording.nodes)
    x, grad = recording.value(recording.leaves[0]), recording.gradient(recording.leaves[0])
    spans = [f"{number(x.min())} to {number(x.max())}", f"grad {number(grad.min())} to {number(grad.max())}"]
    assert ["shape (3, 4)", *spans] in found.values()
    assert " to " not in " ".join(words(parse(mp.draw(root, detail="op").svg()), "value"))


def test_no_arrow_of_a_classifier_is_cut_short_and_its_constants_say_what_they_are():
    picture = parse(mp.draw(pictured.digits()).svg())
    assert any(label.endswith("keepdims=True)") for label in words(picture, "slope"))
    assert "Constants: targets, shape (100, 10)." in " ".join(words(picture, "note"))
    assert "a⁽¹⁾ ⊙ mask" in str(mp.explain(pictured.with_dropout()))


def test_a_short_folded_sum_shows_its_formula():
    w, u, b, h = Value(0.5), Value(-0.8), Value(0.1), Value(0.0, label="start")
    for _ in range(40):
        h = (w * 2 + u * h + b).tanh()
    assert boxes(mp.draw(h).svg())["v₄ = w · 2 + u · start + b"][0] == "1.1"


@pytest.mark.parametrize("function", [mp.tanh, lambda x: x + 1, lambda x: x * x.sigmoid(), nn.Flatten()])
def test_weights_are_drawn_into_a_dense_layer_after_a_function(function, tmp_path):
    model = nn.Sequential([nn.Dense(3), function, nn.Dense(2)], seed=0)
    loss = model(np.array([[1.0, 2.0]])).sum()
    written = set(words(parse(mp.draw(loss, detail="neuron").svg())))
    assert {number(float(weight)) for weight in model.layers[2].weight.data.flat} <= written
    mp.explain(loss).save(tmp_path / "same_view.html")


def test_a_flat_picture_wraps_to_suit_a_page():
    w1, w2, b = Value(1.0), Value(-0.5), Value(0.25)
    assert int(parse(mp.draw(((2 * w1 + 1 * w2 + b).relu() - 1) ** 2).svg()).get("width")) < 1200


@pytest.mark.parametrize("phase", ["forward", "backward", "both"])
@pytest.mark.parametrize(
    "case",
    [
        pictured.four_examples,
        pictured.digits,
        pictured.attention,
        lambda: (Tensor(np.eye(5)) @ Tensor(range(5))).sum(),
    ],
)
def test_dot_says_what_the_picture_says(case, phase):
    drawing = mp.draw(case(), phase=phase)
    ours, plain = parse(drawing.svg()), parse(run_graphviz(drawing.source, "svg"))
    by_id = {part.get("id"): " ".join(words(part)).split() for part in plain.iter(f"{pictured.SVG}g")}
    for part in having(ours, "node") + having(ours, "edge"):
        said = " ".join(words(part)).removeprefix("⋮ ").split()
        if not said and part in having(ours, "edge"):  # a weight with no room for its number has a tooltip
            said = part.findtext(f"{pictured.SVG}title").partition(": ")[2].split()
        assert sorted(said) == sorted(by_id[part.get("id")])


@pytest.mark.parametrize("case", [pictured.four_examples, pictured.with_dropout])
def test_graphviz_keeps_the_neurons_in_order(case):
    root = case()
    plain = run_graphviz(mp.draw(root, detail="neuron").source, "plain").decode()
    rows = [line.split() for line in plain.splitlines()]
    heights = {row[1]: float(row[3]) for row in rows if row[0] == "node"}
    groups = legible(Recording(root), "neuron").view.groups
    columns = [[heights[box.id] for box in group.boxes] for group in groups]
    assert len(columns) > 2
    assert columns == [sorted(column, reverse=True) for column in columns]


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    mp.draw(fork(), "~/b.svg")
    mp.explain(fork()).frames("~/frames")
    assert mp.explain(fork()).save("~/b.md") == tmp_path / "home" / "b.md"
    assert sorted(os.listdir("home")) == ["b.md", "b.svg", "frames"]


def test_the_links_into_dropout_show_its_mask():
    model = nn.Sequential([nn.Dense(4, "tanh"), nn.Dropout(0.5), nn.Dense(1)], seed=1)
    svg = mp.draw(model(np.ones((1, 2))).sum(), detail="neuron").svg()
    found = boxes(svg)
    ratios = [
        float(found[f"kept⁽¹⁾{at}"][0].replace("−", "-")) / float(found[f"a⁽¹⁾{at}"][0].replace("−", "-"))
        for at in "₁₂₃₄"
    ]
    assert {round(ratio) for ratio in ratios} == {0, 2}
    assert words(parse(svg), "slope")[:4] == [f"× {round(ratio)}" for ratio in ratios]


def test_a_negative_term_of_a_folded_sum_has_brackets():
    w, b, h = Value(0.5), Value(0.1), Value(0.0, label="start")
    for _ in range(40):
        h = (w * h + -2 * b + w).tanh()
    assert "v₄ = w · start + (−2 · b) + w" in boxes(mp.draw(h).svg())


def test_a_small_constant_is_written_out_under_the_picture():
    picture = parse(mp.draw((Tensor(np.zeros(5)) + np.arange(5)).sum()).svg())
    assert words(picture, "note") == ["Constants: C₁ = [0, 1, 2, 3, 4]."]


@pytest.mark.parametrize("column", [600, 2400])
def test_in_a_notebook_a_picture_shrinks_to_the_column_and_never_grows(browser, column):
    shown = mp.draw(pictured.four_examples())._repr_mimebundle_()
    with browser.new_page() as page:
        page.set_content(f'<div style="width: {column}px">{shown["text/html"]}</div>')
        width = page.locator("img").bounding_box()["width"]
    assert round(width) == min(column, int(parse(shown["image/svg+xml"]).get("width")))


def shades(svg, title):
    """The strength of each cell of a box's first heat map, by row and column. Negative ones are negated."""
    (box,) = [box for box in having(parse(svg), "node") if words(box)[0] == title]
    first = having(box, "heat")[0].get("transform")
    return {
        (int(row), int(column)): float(path.get("opacity", 1))
        * (-1 if path.get("fill") == COLOURS["module"] else 1)
        for path in having(box, "heat")
        if path.get("transform") == first
        for column, row in re.findall(r"M(\d+) (\d+)", path.get("d"))
    }


def test_a_heat_map_puts_each_number_in_its_place_and_loses_no_spike():
    numbers = np.zeros((10, 640))
    numbers[2, 639], numbers[7, 21] = 4, -2
    t = Tensor(numbers)
    drawing = mp.draw(t.sum())
    assert shades(drawing.svg(), "t") == {(2, 31): 1, (7, 1): -0.5}
    assert drawing.pipe(format="pdf").startswith(b"%PDF")


def test_each_channel_of_an_image_is_a_tile_with_square_pixels():
    images = Tensor(np.ones((5, 12, 14, 28)))
    box = having(parse(mp.draw(images.sum()).svg()), "input")[0]
    maps = having(box, "map")
    assert len(maps) == 2 * 8
    assert float(maps[0].get("width")) == pytest.approx(2 * float(maps[0].get("height")), abs=0.2)
    assert "8 of 12" in words(box)[-1]


def test_a_constant_has_no_gradient_to_show():
    c, w, table = Value(2.0, requires_grad=False), Value(3.0), Tensor(np.ones((9, 9)), requires_grad=False)
    twice = 2 * c
    y = twice * w * table.sum()
    found = boxes(mp.draw(y).svg())
    assert [found[title][-1] for title in ("c", "twice = 2 · c", "table", "w")] == [
        *["no grad"] * 3,
        "grad 324",
    ]
    assert "∂y/∂c" not in str(mp.explain(y))
    assert "requires_grad" in str(mp.explain(y).why(c))
