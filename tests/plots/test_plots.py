import io
import subprocess
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, datasets, nn, plots

AWKWARD = ["$x$", r"$\nonsense{$", "_hidden"]


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def svg(ax):
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file := io.StringIO(), format="svg")
    return file.getvalue()


def test_importing_loads_no_heavy_library():
    code = "from micrograd_plus import datasets, plots; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "pooch", "rich"} & set(loaded.split())


@pytest.mark.parametrize(
    "plot",
    [
        lambda ax: plots.loss_curves([3, 2, 1], ax),
        lambda ax: plots.gradient_sizes([0.1, 1], ax),
        lambda ax: plots.activation("relu", ax),
        lambda ax: plots.activations(["relu"], ax)[0],
        lambda ax: plots.loss_surface(lambda a, b: a * b, ax=ax),
        lambda ax: plots.weight_images(np.eye(4), ax),
        lambda ax: plots.decision_boundary(lambda X: X[:, 0] > 0.5, *datasets.xor(), ax),
        lambda ax: plots.confusion_matrix([0, 1], [1, 1], ax),
    ],
)
def test_draws_on_the_axes_given_and_no_other(plot):
    figure, (mine, other) = plt.subplots(1, 2)
    settings = dict(plt.rcParams)
    assert plot(mine) is mine
    assert mine.has_data() and not other.has_data()
    assert plt.get_fignums() == [figure.number] and dict(plt.rcParams) == settings


def test_loss_curves_of_a_history():
    ax = plots.loss_curves(SimpleNamespace(loss=[3, 2, 1], val_loss=[3, 2.5, 2.75]))
    assert lines(ax)["training"].get_xydata().tolist() == [[1, 3], [2, 2], [3, 1]]
    assert lines(ax)["validation"].get_ydata().tolist() == [3, 2.5, 2.75]
    assert "lowest validation loss (epoch 2)" in legend(ax)
    assert ax.get_yscale() == "linear"


def test_runs_differ_by_more_than_colour_even_over_several_calls():
    ax = plots.loss_curves([[1000, 1], np.array([3, 2, 1])])
    plots.loss_curves({"more": [Value(2), Value(1)]}, ax)
    assert legend(ax) == ["run 1", "run 2", "more"]
    assert len({line.get_marker() for line in ax.lines}) == 3
    assert ax.get_yscale() == "log"


def test_diverged_runs_still_draw():
    ax = plots.loss_curves([1, 1e50, 1e308, np.inf, np.nan])
    assert np.isfinite(ax.lines[0].get_ydata()).tolist() == [True, True, False, False, False]
    assert "epoch" in svg(ax)
    ax = plots.loss_surface(lambda a, b: a * a + b * b, [(1, 1), (-3, 2), (1e308, 0), (np.nan, 0)])
    assert ax.lines[0].get_xydata().tolist() == [[1, 1], [-3, 2]]


@pytest.mark.parametrize(
    "plot",
    [
        lambda: plots.loss_curves({name: [2, 1] for name in AWKWARD}),
        lambda: plots.gradient_sizes({name: [2, 1] for name in AWKWARD}),
        lambda: plots.loss_surface(lambda a, b: a + b, {name: [(0, 0), (1, 1)] for name in AWKWARD}),
        lambda: plots.confusion_matrix([0, 1, 2], [0, 1, 1], names=AWKWARD),
        lambda: plots.confusion_matrix(AWKWARD, AWKWARD),
        lambda: plots.decision_boundary(lambda X: np.full(len(X), "$x$"), np.eye(3, 2), AWKWARD),
    ],
)
def test_names_stay_text(plot):
    picture = svg(plot())
    assert all(f">{name}</text>" in picture for name in AWKWARD)


@pytest.mark.parametrize(
    ("function", "value", "slope"),
    [
        ("tanh", np.tanh, lambda x: np.cosh(x) ** -2),
        ("softmax", lambda x: 1 / (1 + np.exp(-x)), lambda x: 0.25 / np.cosh(x / 2) ** 2),
        ("linear", lambda x: x, np.ones_like),
        (lambda x: x * mp.sin(x), lambda x: x * np.sin(x), lambda x: np.sin(x) + x * np.cos(x)),
    ],
)
def test_activation_and_its_slope(function, value, slope):
    curves = lines(plots.activation(function))
    x = curves["value"].get_xdata()
    assert np.allclose(curves["value"].get_ydata(), value(x))
    assert np.allclose(curves["slope"].get_ydata(), slope(x))


def test_no_line_is_drawn_across_a_jump():
    step, relu = map(lines, plots.activations(["step", "relu"]))
    gaps = [np.isnan(panel[name].get_ydata()).sum() for panel in (step, relu) for name in ("value", "slope")]
    assert gaps == [1, 0, 0, 1]


@pytest.mark.parametrize("no", [0, -1])
def test_decision_boundary_tints_each_side_and_rings_mistakes(no):
    X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [1, 0.5]], [no, no, 1, 1, 1]
    ax = plots.decision_boundary(SimpleNamespace(classify=lambda X: X[:, 0] > 2), X, y)
    assert legend(ax) == [f"class {no}", "class 1", "wrong (1)"]
    assert ax.lines[-1].get_xydata().tolist() == [[1, 0.5]]
    regions = [region for region in ax.collections if region.filled]
    for region, examples, inside, outside in zip(regions, ax.lines, [1.9, 2.1], [2.1, 1.9]):
        (outline,) = region.get_paths()
        assert outline.contains_point((inside, 0.5)) and not outline.contains_point((outside, 0.5))
        assert tuple(region.get_facecolor()[0][:3]) == to_rgb(examples.get_color())
    assert regions[0].hatches != regions[1].hatches


@pytest.mark.parametrize(
    "loss",
    [
        lambda a, b: (a - 1) ** 2 + (b + 2) ** 2,
        lambda a, b: np.mean((np.array([a, b]) - [1, -2]) ** 2),
        lambda a, b: abs(a - 1).tanh() + abs(b + 2).tanh(),
        lambda a, b: (a - 1) ** 2 + (b + 2) ** 2 + 0 * mp.log(a),
    ],
)
def test_the_lowest_band_of_a_surface_lies_at_its_minimum(loss):
    ax = plots.loss_surface(loss, {"path": [(Value(3), Value(1)), (1, -2)]}, xlim=(-1, 4), ylim=(-3, 2))
    assert np.allclose(ax.collections[0].get_paths()[0].vertices, [1, -2], atol=0.4)
    assert lines(ax)["path"].get_xydata().tolist() == [[3, 1], [1, -2]]
    assert (ax.get_xlim(), ax.get_ylim()) == ((-1, 4), (-3, 2))


def test_a_thin_region_is_followed_without_asking_about_every_point():
    asked = []

    def in_sliver(X):
        asked.append(len(X))
        return abs(X[:, 1] - 0.3 * X[:, 0] - 0.35) < 0.004

    (sliver,) = [r for r in plots.decision_boundary(in_sliver, *datasets.xor()).collections if r.filled][
        1
    ].get_paths()
    assert all(sliver.contains_point((x, 0.3 * x + 0.35)) for x in np.linspace(0, 1, 200))
    assert sum(asked) < 12_000


def test_plots_of_a_real_fit():
    X, y = datasets.xor()
    model = nn.Sequential([nn.Dense(16, "relu"), nn.Dense(1, "sigmoid")], seed=0)
    history = model.fit(X, y, epochs=200, lr=0.05, seed=0)
    assert history.plot().lines[0].get_ydata().tolist() == history.loss
    assert legend(plots.decision_boundary(model, X, y)) == ["class 0", "class 1"]


def test_a_flat_surface_draws():
    assert plots.loss_surface(lambda a, b: 3).collections[0].levels.tolist() == [0, 6]


def test_weight_images_keep_each_units_weights_together():
    image = plots.weight_images(Tensor(np.arange(12).reshape(2, 6)), shape=(2, 3)).images[0]
    assert image.get_array().filled(-1).tolist() == [[0, 1, 2, -1, 6, 7, 8], [3, 4, 5, -1, 9, 10, 11]]
    assert image.get_clim() == (-11, 11)


def test_scalar_and_matrix_models_give_the_same_plots():
    scalar = nn.MLP(4, [3, 1], activation="tanh")
    matrix = scalar.to_dense()
    scalar([1, 2, 3, 4]).backward()
    matrix(Tensor([[1, 2, 3, 4]])).sum().backward()
    expected = [np.sqrt(np.mean(layer.weight.grad**2)) for layer in matrix.layers]
    for model in scalar, matrix:
        assert np.allclose(plots.gradient_sizes(model).lines[0].get_ydata(), expected)
        sheet = plots.weight_images(model).images[0].get_array()
        assert np.array_equal(sheet[:2, :2].ravel(), matrix.layers[0].weight.data[0])


def test_gradient_sizes_skip_dropout_and_show_zeros():
    model = nn.Sequential([nn.Dense(2, input_dim=2), nn.Dropout(0.5), nn.Dense(1, input_dim=2)])
    model.layers[2].weight.grad = np.full((1, 2), -4.0)
    ax = plots.gradient_sizes(model)
    assert np.allclose(ax.lines[0].get_ydata(), [np.nan, 4], equal_nan=True)
    assert [(text.get_text(), text.get_position()[0]) for text in ax.texts] == [("0", 1)]


@pytest.mark.parametrize("true", [[0, 0, 0, 2], np.eye(3)[[0, 0, 0, 2]], [[0.0], [0.0], [0.0], [2.0]]])
def test_confusion_matrix_has_true_rows_and_predicted_columns(true):
    ax = plots.confusion_matrix(true, [2, 2, 0, 2], names=["a", "b", "c"])
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "1",
        (1, 0): "2",
        (1, 1): "1",
    }
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "c"]
    assert ax.get_title() == "2 of 4 right"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: plots.loss_curves([]), "one or more"),
        (lambda: plots.loss_curves({}), "at least one"),
        (lambda: plots.loss_curves([1, None]), "must be numbers"),
        (lambda: plots.gradient_sizes(nn.MLP(2, [2, 1])), "backward"),
        (lambda: plots.activation("rulu"), "relu"),
        (lambda: plots.activations(["relu", "tanh"], [None]), "needs 2 axes"),
        (lambda: plots.weight_images(np.ones((2, 6)), shape=(2, 2)), "6 weights"),
        (lambda: plots.weight_images(nn.Dense(3)), "no weights yet"),
        (lambda: plots.loss_surface(lambda a, b: [a, b]), "one number"),
        (lambda: plots.loss_surface(lambda a, b: np.nan), "no finite value"),
        (lambda: plots.loss_surface(max, [(1, 2, 3)]), "points"),
        (lambda: plots.decision_boundary(len, *datasets.parity(3)), "two inputs"),
        (lambda: plots.decision_boundary(lambda X: X[:, 0], *datasets.xor()), "not whole"),
        (lambda: plots.confusion_matrix([0, 1], [0]), "2 true classes but 1"),
        (lambda: plots.confusion_matrix([0, 1], ["a", "b"]), "both"),
        (lambda: plots.confusion_matrix([0, 5], [0, 1], names="ab"), "2 names"),
        (lambda: plots.confusion_matrix(range(101), range(101)), "100 at most"),
    ],
)
def test_refusals_leave_no_empty_figure(call, words):
    with pytest.raises(mp.MicrogradError, match=words):
        call()
    assert not plt.get_fignums()


@pytest.mark.parametrize("size", [(6.4, 4.2), (3.2, 2.4), (2.4, 2)])
@pytest.mark.parametrize("validation", [np.linspace(1, 3, 50), np.geomspace(3, 1e-4, 50), np.full(50, 3)])
def test_the_legend_covers_no_loss_curve(size, validation):
    run = SimpleNamespace(loss=np.linspace(3, 0.1, 50), val_loss=validation)
    ax = plots.loss_curves(run, plots.new_axes(*size))
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    for curve in ax.lines[:2]:
        assert not box.count_contains(ax.transData.transform(curve.get_xydata()))


def test_a_boundary_matches_a_data_frames_columns_to_the_models():
    frame = pytest.importorskip("pandas").DataFrame({"a": [0.0, 1.0], "b": [1.0, 0.0]})
    model = nn.Perceptron(2)
    model.fit(frame, [0, 1])
    ax = plots.decision_boundary(model, frame[["b", "a"]], [0, 1])
    assert (ax.get_xlabel(), ax.get_ylabel(), legend(ax)) == ("a", "b", ["class 0", "class 1"])


def test_an_activation_may_branch_on_its_input():
    x, slope = plots.activation(lambda x: x if x > 0 else 0.1 * x).lines[-1].get_data()
    assert set(slope[x < -1]) == {0.1} and set(slope[x > 1]) == {1}


def test_the_layers_inside_a_users_module_are_told_apart():
    model = nn.Module()
    model.first, model.second = nn.Dense(1, input_dim=1), nn.Dense(1, input_dim=1)
    (2 * model.first.weight + 3 * model.second.weight).backward()
    ax = plots.gradient_sizes(model)
    assert ax.lines[0].get_ydata().tolist() == [2, 3]
    assert ax.get_ylim()[1] > 10 * ax.get_ylim()[0]
