import base64
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import micrograd_plus as mp
from micrograd_plus.cli import main
from micrograd_plus.course.blocks import Walkthrough
from micrograd_plus.course.descriptions import describe_plot
from micrograd_plus.course.screen import Screen
from micrograd_plus.course.scripts import Lesson, all_lessons, find
from micrograd_plus.course.terminal import Prompt, Terminal
from micrograd_plus.course.viewing import graph_as_text, inline_image, open_in_viewer

pexpect = pytest.importorskip("pexpect")
needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

SLOW = "time.sleep(2.5)"


class Learner:
    """Sits at a pseudo-terminal in which a lesson script is running."""

    def __init__(self, number, folder, *options, **variables):
        arguments = [
            str(find(number).path if isinstance(number, int) else number),
            "--out",
            str(folder),
            *options,
        ]
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "PYTHONUTF8": "1"} | variables
        self.child = pexpect.spawn(
            sys.executable, arguments, env=environment, encoding="utf-8", timeout=60, dimensions=(100, 100)
        )

    def sees(self, text):
        self.child.expect_exact(text)
        return self.child.before

    def presses(self, key, at="[q] quit"):
        self.sees(at)
        self.child.waitnoecho()  # a key pressed before the program listens would be dropped
        self.child.send(key)

    def types(self, text, at):
        self.sees(at)
        self.child.sendline(text)

    def leaves(self):
        rest = self.child.read()
        assert self.child.wait() == 0
        assert "Traceback" not in rest
        return rest


def program(folder, name, body):
    path = folder / name
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@needs_pty
def test_pauses_predictions_and_opening_a_picture(tmp_path):
    for viewer in "xdg-open", "open":
        program(tmp_path, viewer, 'echo "viewing $1"')
    learner = Learner(1, tmp_path, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert "One ingredient" not in learner.sees("[Enter] go on")
    learner.presses("\r")
    learner.presses(" ")
    learner.presses("o", at="[o] open the figure")
    learner.sees(f"viewing {tmp_path / 'figure_1_1.png'}")
    learner.child.waitnoecho()
    learner.child.send("\r")
    assert "The answer" not in learner.sees("Your guess")
    learner.child.sendline("6,0")
    learner.types("600%", at="with a point for decimals")
    learner.sees("Right.")
    learner.presses("\r")
    learner.presses("\r")
    learner.types("−6", at="Your guess")
    learner.sees("Not this time.")
    learner.presses("q")
    assert f'Come back with: micrograd-plus lesson "{find(1).path}" --out "{tmp_path}"' in learner.leaves()


@needs_pty
def test_exercises_at_the_prompt_and_in_a_file(tmp_path):
    editor = program(tmp_path, "editor", """sed -i.bak 's/z = \\.\\.\\./z = bias/' "$1" """)
    learner = Learner(1, tmp_path, VISUAL=editor)
    learner.presses("x")
    learner.types("7 grams", at="q quit.")
    learner.sees("Type a bare number")
    learner.types("4\x1b[D2*", at="output = ")  # the left arrow, so this is 2*4
    learner.types("h", at="That is the weighted sum alone")
    learner.types("4×sqrt(25) − 6×2 − 1", at="Go in three steps")
    learner.sees("Right.")
    learner.presses("\r")
    learner.types("s", at="q quit.")
    learner.sees("the bar to clear")
    learner.presses("\r")
    learner.presses("\r", at="[Enter] check the file")
    learner.sees("Not answered yet")
    learner.presses("e")
    learner.sees("should give 5, and yours gives 0")
    answer = tmp_path / "exercise_1_3.py"
    answer.write_text(answer.read_text().replace("z = bias", "z = np.dot(inputs, weights) + bias"))
    learner.presses("\r")
    learner.sees("Right.")
    learner.presses("\r")
    assert "micrograd-plus lesson 2" in learner.leaves()
    assert "np.dot" in answer.read_text()


@needs_pty
def test_ctrl_c_stops_an_endless_answer_and_not_the_lesson(tmp_path):
    answer = tmp_path / "exercise_3_2.py"
    answer.write_text("def neuron_gradients(w, x, b):\n    while True: print('again')\n")
    learner = Learner(3, tmp_path)
    learner.presses("x")
    learner.types("skip", at="q quit.")
    learner.sees("again")
    learner.child.sendintr()
    learner.sees("You stopped your answer at line 2")
    learner.presses("q", at="[Enter] check the file")
    assert "Stopped." in learner.leaves()


@needs_pty
def test_enter_gives_nothing_up_and_there_is_a_way_back(tmp_path):
    learner = Learner(4, tmp_path)
    learner.presses("\r")
    assert re.search(r"b = a \+ x\S* +8\b.* a, x", learner.sees("[o] open the figure"))  # the graph, as text
    learner.presses("p")
    learner.types("b = b.data * 1000; b", at=">>> ")
    learner.types("back", at="8000")
    learner.presses("\r")
    learner.types("", at="Your guess")
    assert "The answer" not in learner.sees("Your guess")
    learner.child.sendline("4")
    learner.sees("Right.")
    learner.presses("b")
    assert "4. Forks" not in learner.sees("Two ways to the result")
    learner.presses("\r")
    learner.types("", at="earlier answer: 4")
    learner.sees("Right.")
    learner.presses("x")
    assert learner.sees("Exercises").count("\n") < 5
    learner.types("", at="q quit.")
    learner.types("q", at="q quit.")
    assert "4.2" not in learner.leaves()


@needs_pty
def test_the_place_and_each_field_of_an_answer_are_remembered(tmp_path):
    script = tmp_path / "short.py"
    text = find(19).path.read_text(encoding="utf-8")
    opening, exercises = text.partition("# %% hidden")[0], text[text.index("# ## Exercises") :]
    slow = "import time\nimport numpy as np\nimport micrograd_plus as mp\nfrom micrograd_plus.course import *"
    script.write_text(
        f"{opening}# %% hidden\n{slow}\nbegin()\n{SLOW}\n\n# %% [markdown]\n{exercises}", "utf-8"
    )

    learner = Learner(script, tmp_path)
    learner.sees("Working, ")
    learner.presses("\r")
    learner.types("3", at="q quit.")
    learner.types("5", at="reverse_passes = ")
    learner.types("q", at="earlier answer: 3")
    learner.leaves()

    script.write_text(script.read_text("utf-8").replace(SLOW, ""), "utf-8")
    learner = Learner(script, tmp_path)
    learner.presses("\r", at="continue there")
    assert find(19).question not in learner.sees("earlier answer: 3")
    learner.child.sendline("")
    learner.types("500", at="earlier answer: 5")
    learner.sees("Right.")
    learner.child.close()


@pytest.mark.skipif(sys.platform != "linux", reason="xdg-open is Linux's")
def test_a_viewer_that_fails_does_so_quietly(tmp_path, monkeypatch, capfd):
    program(tmp_path, "xdg-open", "echo 'www-browser: not found' >&2; exit 3")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not open_in_viewer(tmp_path / "figure.png") and capfd.readouterr() == ("", "")


def test_an_array_in_a_graph_keeps_its_rows(capsys):
    table = graph_as_text(mp.draw(mp.Tensor([[1, 2], [3, 4]]).sum()))
    Screen(pause=False, when_full=lambda: None).write(table)
    assert re.search(r"\n +1 +2\n +3 +4\n", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("variables", "pattern"),
    [({"TERM": "xterm-kitty"}, "\x1b_G[^;]*;(.*?)\x1b"), ({"LC_TERMINAL": "iTerm2"}, "\x1b]1337;.*?:(.*)\a"),
     ({"TERM": "tmux-256color", "LC_TERMINAL": "iTerm2"}, None), ({}, None)],
)  # fmt: skip
def test_a_picture_is_drawn_only_in_a_terminal_that_can(monkeypatch, variables, pattern):
    png = mp.draw(mp.Value(2) * 3).pipe(format="png")
    monkeypatch.setattr(os, "environ", variables)
    codes = inline_image(png, 80)
    assert base64.b64decode("".join(re.findall(pattern, codes))) == png if pattern else codes == ""


@needs_pty
def test_a_quiz_and_ctrl_c(tmp_path):
    learner = Learner(3, tmp_path)
    prompts = {"[q] quit": "\r", "Your guess": "s\n", "a: all": "a", "  > ": None}
    while (reply := list(prompts.values())[learner.child.expect_exact(list(prompts))]) is not None:
        if reply != "s\n":
            learner.child.waitnoecho()
        learner.child.send(reply)
    learner.child.sendline("-2")
    learner.types("2", at="check the sign")
    learner.sees("Right.")
    learner.sees("  > ")
    learner.child.sendintr()
    assert "Stopped." in learner.leaves()


@needs_pty
def test_no_pause_never_waits_and_an_ascii_terminal_gets_spelt_maths(tmp_path):
    text = Learner(4, tmp_path, "--no-pause", PYTHONIOENCODING="ascii").leaves()
    assert text.isascii()
    assert "db/dx = 1 + 3 = 4" in text
    assert not re.search(r"\\u[0-9a-f]{4}", text)
    assert "New words" in text


def test_piped_it_is_plain_and_an_earlier_answer_is_checked_and_kept(tmp_path):
    answer = "def centred_slope(f, x, h):  # é\r\n    return (f(x + h) - f(x - h)) / (2 * h)\r\n".encode(
        "utf-8-sig"
    )
    (tmp_path / "exercise_2_3.py").write_bytes(answer)
    result = CliRunner().invoke(main, ["lesson", "2", "--out", str(tmp_path)])
    assert result.exit_code == 0
    assert "∂y/∂x = 2x" in result.output
    assert not re.search(r"[\x1b$\\]|\[Enter\]|plt\.", result.output.replace(str(tmp_path), ""))
    assert "Right." in result.output
    assert (tmp_path / "exercise_2_3.py").read_bytes() == answer
    pictures = sorted(tmp_path.glob("*.png"))
    assert len(pictures) == 4
    assert all(str(path) in result.output and path.read_bytes()[1:4] == b"PNG" for path in pictures)


def test_answers_written_into_a_copy_of_the_script_are_checked(tmp_path, capsys):
    script = find(3).path.read_text(encoding="utf-8").replace("slope = ...", "slope = -20")
    copy = tmp_path / "mine.py"
    copy.write_text(script.replace(" = ...", " = [1][0]"), encoding="utf-8")
    Terminal(Lesson(copy), tmp_path, pause=False, mnist_folder=None).teach()
    assert re.search(r"\nRight\..*\nNot yet\. For w, x, b.*\nHint\.", capsys.readouterr().out, re.DOTALL)


def test_a_narrow_terminal_keeps_formulas_whole_and_control_characters_out(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "20")
    screen = Screen(pause=False, when_full=lambda: None)
    screen.prose("So the gradient $1 + 3 = 4$ wins.")
    screen.note("[red]\x1b[2J")
    assert capsys.readouterr().out == "\nSo the gradient\n1 + 3 = 4 wins.\n[red]\\x1b[2J\n"


def test_a_long_line_of_code_goes_on_further_in(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "30")
    Screen(pause=False, when_full=lambda: None).code(
        "if a:\n    total = first + second + third\nprint(total)"
    )
    depths = [len(line) - len(line.lstrip()) for line in capsys.readouterr().out.splitlines() if line]
    assert depths == [4, 8, 16, 4]


def test_a_long_pass_is_told_by_its_outline(tmp_path, capsys):
    with mp.watch():
        total = mp.Value(1)
        for _ in range(500):
            total = total.tanh()
    Prompt(tmp_path, 0, False, None).present(Walkthrough(mp.explain(total), "", is_quiz=False))
    shown = capsys.readouterr().out
    assert "total = total.tanh()" in shown and shown.count("\n") < 20


def test_a_narrow_terminal_loses_no_digit_of_a_table(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "20")
    Screen(pause=False, when_full=lambda: None).prose("| a | b |\n|-|-|\n| 111111111111 | 222222222222 |")
    shown = capsys.readouterr().out
    assert shown.count("1") == shown.count("2") == 12


def test_a_closed_pipe_is_quiet(tmp_path):
    command = [sys.executable, find(1).path, "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_list_of_lessons():
    output = CliRunner().invoke(main, ["lessons"]).output
    assert all(f"{lesson.number}  {lesson.title}" in output for lesson in all_lessons())


def test_a_tilde_means_home_and_the_next_lesson_keeps_the_folder(tmp_path):
    runner = CliRunner(env={"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)})
    output = runner.invoke(main, ["lesson", "1", "--out=~/mine"]).output
    assert (tmp_path / "mine" / "exercise_1_3.py").exists()
    assert output.endswith(f'micrograd-plus lesson 2 --out "{tmp_path / "mine"}"\n')


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["99"], "There is no lesson 99"),
        (["one"], "Give a number from 1 to"),
        (["empty.py"], "empty.py is not a lesson"),
        (["1", "--out", "empty.py/below"], "Name another place with --out"),
    ],
)
def test_mistakes_get_one_sentence(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.py").touch()
    result = CliRunner().invoke(main, ["lesson", *arguments])
    assert result.exit_code == 1
    assert cause in result.output
    assert result.output.count("\n") == 1


@pytest.mark.parametrize("damaged", [b'{"exercise 4.1, x": "12', b"[]", b"\xff\x00"])
def test_a_damaged_bookmark_is_kept_and_reported(damaged, tmp_path, capsys):
    for _ in range(2):
        (tmp_path / "bookmark_4.json").write_bytes(damaged)
        Prompt(tmp_path, 4, False, None).bookmark["place"] = "Forks"
        assert "cannot be read" in capsys.readouterr().out
    assert [file.read_bytes() for file in tmp_path.glob("bookmark_4.damaged-*")] == [damaged] * 2
    assert Prompt(tmp_path, 4, False, None).bookmark["place"] == "Forks"


def test_two_terminals_keep_each_others_answers(tmp_path):
    one, other = (Prompt(tmp_path, 4, False, None).bookmark for _ in range(2))
    one["first"], other["second"] = "1", "2"
    assert (other["first"], one["second"]) == ("1", "2")


def test_a_description_keeps_the_numbers_that_repeat():
    figure = Figure()
    axes = figure.subplots()
    for at, number in enumerate("1020"):
        axes.text(at, 0, number)
    assert "labelled 1; 0; 2; 0." in describe_plot(figure)
