import re
from itertools import islice

import numpy as np
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

from micrograd_plus import MicrogradError
from micrograd_plus.cli import main, practice
from micrograd_plus.narration.quiz import questions
from micrograd_plus.practice.session import read_array
from micrograd_plus.practice.topics import TOPICS, problems
from micrograd_plus.practice.variants import variants_of


def run(*words, typed=None):
    return CliRunner().invoke(main, list(map(str, words)), input=typed)


def told(recording):
    return tuple(step.text for step in recording.steps) + tuple(str(leaf.result) for leaf in recording.leaves)


def inputs(recording):
    return {leaf.label: leaf.data for leaf in recording.leaves}


def test_the_command_lists_every_topic():
    assert tuple(TOPICS) == practice.TOPICS


@pytest.mark.parametrize("topic", TOPICS)
def test_graphs_differ_are_easy_and_have_no_zero_gradient(topic):
    graphs = list(islice(problems(topic, 3), 30))
    assert len(set(map(told, graphs))) == 30
    assert told(next(problems(topic, 3))) == told(graphs[0]) != told(next(problems(topic, 4)))
    for graph in graphs:
        graph.root.backward()
        assert all(np.all(leaf.grad) for leaf in graph.leaves)
        for node in graph.nodes:
            for numbers in node.data, node.grad:
                assert np.all(np.abs(numbers) <= 100) and np.all(4 * numbers % 1 == 0)
        if topic in ("chain", "fork"):
            assert any(len(arriving) > 1 for arriving in graph.edges_into.values()) == (topic == "fork")


@pytest.mark.parametrize("topic", TOPICS)
def test_right_answers_score_in_full(topic):
    answers = []
    for graph in islice(problems(topic, 7), 2):
        for step in graph.steps:
            if topic != "matrices":
                answers += [asked.answer for asked in questions(step)]
            elif step.phase != "seed":
                answers.append(np.asarray(step.value if step.phase == "forward" else step.total).tolist())
    command = "practice", "--topic", topic, "--seed", 7, "--graphs", 2
    result = run(*command, typed="".join(f"{answer}\n" for answer in answers))
    assert result.exit_code == 0 and f"In all: {len(answers)} of {len(answers)} " in result.output
    assert f"In all: 0 of {len(answers)} " in run(*command, typed="\n" * len(answers)).output


def test_a_wrong_array_gets_a_hint_and_the_end_of_input_quits():
    first = next(problems("matrices", 1)).steps[0].value
    slipped = first.copy()
    slipped.flat[-1] += 50
    typed = f"{(-first).tolist()}\nwhat\n{slipped.tolist()}\n{first.tolist()}\n"
    result = run("practice", "--topic", "matrices", "--seed", 1, typed=typed)
    assert result.exit_code == 0 and "sign" in result.output and "0 of 1 " in result.output
    assert f"1 of {first.size} places" in result.output


@pytest.mark.parametrize("typed", ["1 -2; .5 4", "[[1, −2], [1/2, 4]]", "1,-2,0.5,4", "[1 -2; 0.5 4]"])
def test_ways_to_type_a_matrix(typed):
    assert read_array(typed, (2, 2)).tolist() == [[1, -2], [0.5, 4]]
    assert read_array(typed + " 7", (2, 2)) is None


@pytest.mark.parametrize("maths", ["L = (w*x + b - y)^2", "x^3; x=2", "-ln(p) - ln(1 - q)"])
def test_thirty_variants_of_a_formula(maths):
    variants = variants_of(maths, 30, seed=0)
    assert len({tuple(inputs(each).values()) for each in variants}) == 30
    assert all(each.gradient(leaf) for each in variants for leaf in each.leaves)


def test_given_values_set_the_size_and_can_be_kept():
    for variant in variants_of("rate * x + y; rate=0.03; x=-2000; y=1", 10, seed=0, keep=["y"]):
        given = inputs(variant)
        assert 0.01 <= given["rate"] < 0.1 and -10_000 < given["x"] <= -1000 and given["y"] == 1


def test_gradients_that_are_often_tiny_are_no_obstacle():
    assert len(variants_of("tanh(w * tanh(w * tanh(w * tanh(w * tanh(w * x)))))", 60, seed=0)) == 60


def test_a_gradient_that_is_always_zero_is_no_obstacle():
    assert len(variants_of("max(a, b)", 5, seed=0)) == 5


@pytest.mark.parametrize(
    ("maths", "keep", "words"),
    [
        ("wx + b", [], "wx may be one name or several"),
        ("w_1x_1 + b", [], "w_1x_1 may be"),
        ("w1x1 + b", [], "w1x1 may be"),
        ("Wh_t + b", [], "Wh_t may be"),
        (r"\sin\pi x + b", [], "sinπx may be"),
        ("p logp", [], "logp may be"),
        ("sqrt(-1 - x^2)", [], "no value"),
        ("2 + 3", [], "no formula"),
        ("x * y", ["x"], "x=1"),
        ("x^2; x=1", ["x"], "nothing to vary"),
    ],
)
def test_formulas_that_cannot_be_varied(maths, keep, words):
    with pytest.raises(MicrogradError, match=words):
        variants_of(maths, 3, 0, keep)


@pytest.mark.parametrize("format", ["pdf", "tex", "md"])
def test_sheets_hide_what_keys_show(tmp_path, format):
    def text(file):
        if file.suffix == ".pdf":
            return "".join(page.extract_text() for page in PdfReader(file).pages)
        return re.sub(r"\([-\d.]+,[-\d.]+\)|\w+=\"[^\"]*\"", "", file.read_text(encoding="utf-8"))

    assert run("homework", tmp_path, "--variants", 2, "--format", format, "L = 1777x^2", "x=3").exit_code == 0
    for number, variant in enumerate(variants_of("L = 1777x^2; x=3", 2, 0), start=1):
        answer = f"{variant.gradient(variant.leaves[0]):.0f}"
        sheets, keys = (list((tmp_path / part).glob(f"formula-0{number}.*")) for part in ("sheets", "keys"))
        assert len(sheets) == len(keys) == (2 if format == "md" else 1)
        assert all("1777" in text(file) and answer not in text(file) for file in sheets)
        assert all(answer in text(file) for file in keys)


def test_the_same_seed_writes_the_same_files(tmp_path):
    def written(name, seed):
        run(
            "homework", tmp_path / name, "--variants", 2, "--topic", "fork", "--format", "tex", "--seed", seed
        )
        return [file.read_bytes() for file in sorted((tmp_path / name / "sheets").iterdir())]

    assert written("a", 5) == written("b", 5) != written("c", 6)


@pytest.mark.parametrize(
    "words", [["--variants", 0], ["--variants", 1, "--topic", "fork", "x^2"], ["--variants", 1, "x +"]]
)
def test_a_bad_request_writes_nothing(tmp_path, words):
    result = run("homework", tmp_path, *words)
    assert result.exit_code and result.output.startswith("Error") and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name",
    [
        "w_1",
        "w₁₂",
        "w_{ij}",
        "w_1_2",
        "y_true",
        r"\hat{y}_1",
        r"\hat{p}",
        "mu",
        r"\theta_0",
        "bias",
        "layer2",
    ],
)
def test_a_letter_or_a_word_needs_no_value(name):
    (variant,) = variants_of(f"x * {name}", 1, seed=0)
    assert len(inputs(variant)) == 2
