import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from micrograd_plus.cli import main

FORK = ["a = 3*x; b = a + x", "x=2"]
COMMAND = [sys.executable, "-m", "micrograd_plus"]


@pytest.fixture
def explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, **options):
        return CliRunner().invoke(main, ["explain", *words], catch_exceptions=False, **options)

    return run


def assert_refused(result, words):
    assert result.exit_code != 0 and result.stdout == ""
    assert result.stderr.count("\n") == 1 and words in result.stderr


def test_narrates_both_passes(explain):
    result = explain(*FORK)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.index("b = a + x = 6 + 2 = 8") < result.stdout.index("∂b/∂x += 1 × 3 = 3 (1 → 4)")
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    "words",
    [
        ["-x^2", "x=-2"],
        ["x=-2", "-x^2"],
        ["-x^2", "x", "=", "-2"],
        ["x=", "-2", "--no-pause", "-x^2"],
        ["--", "-x^2", "x", "=-2"],
        ["y", "=", "3x", "+", "x", "x=2"],
        ["-cos(0)x^2", "x=-2"],
        ["-omega*x", "omega=-4,", "x=1"],
        ["-h*x", "h=-4", "x=1"],
        ["q=-4x", "-q", "x=1"],
        ["--x*4", "x=1"],
        ["a=3*x", "x+a", "x=2"],
        ["“x^2”", "x=2"],
        ["'y", "=", "x^2'", "x=2"],
        ["x^2", "x=2", "-no-pause"],
        ["x^2", "x=2", "—no-pause"],
    ],
)
def test_shell_words(explain, words):
    assert "/∂x = 4\n" in explain(*words).stdout.partition("Gradients")[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no formula"),
        (["x + y", "x=1"], "y has no value"),
        (["x", "x=2,5"], "comma"),
        (["sqrt(x)", "x=0", "-o", "b.svg"], "no slope"),
        (["(" * 5000 + "x" + ")" * 5000, "x=1"], "100 levels"),
        ([*FORK, "--why", "q\x1b[2J"], r'named "q\x1b[2J"'),
        ([*FORK, "-o", "b.svg", "-o", "b.jpg"], "must end in"),
        ([*FORK, "-o", "b.svg", "-o", "file/b.svg"], "file is a file, not a folder"),
        ([*FORK, "-o", "b.svg", "--frames", "file/frames"], "file is a file, not a folder"),
        ([*FORK, "-o", "b" * 300 + ".svg"], "Cannot use"),
        ([*FORK, "b.svg"], "put -o before"),
        (["“x^2", "x=2"], "plain double quotes"),
        ([*FORK, "-o"], "requires an argument"),
        ([*FORK, "--quizz"], "--quiz"),
        ([*FORK, "-q"], "Did you mean --quiz?"),
        ([*FORK, "-w", "x"], "Did you mean --why?"),
    ],
)
def test_failures_are_one_line_and_write_nothing(explain, tmp_path, words, cause):
    (tmp_path / "file").touch()
    assert_refused(explain(*words), cause)
    assert os.listdir(tmp_path) == ["file"]


def test_a_folder_without_permission(explain, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # chmod would not stop a test run as root
    assert_refused(explain(*FORK, "-o", "b.svg"), "no permission")


@pytest.mark.parametrize(
    ("suffix", "mark"),
    [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("dot", b"digraph"), ("html", b"<script"), ("gif", b"GIF89a"),
     ("md", "∂b/∂x".encode())],
)  # fmt: skip
def test_files(explain, tmp_path, suffix, mark):
    result = explain(*FORK, "-o", f"new/b.{suffix}")
    assert result.stdout.endswith(f"Wrote {os.path.join('new', 'b.' + suffix)}.\n")
    assert mark in (tmp_path / "new" / f"b.{suffix}").read_bytes()


def test_slides_and_frames_have_a_picture_a_step(explain, tmp_path):
    pypdf = pytest.importorskip("pypdf")
    explain(*FORK, "-o=b.pdf", "--frames=frames")
    frames = [ElementTree.parse(path) for path in (tmp_path / "frames").iterdir()]
    assert len(pypdf.PdfReader(tmp_path / "b.pdf").pages) == len(frames) == 6


def test_why(explain, tmp_path):
    result = explain(*FORK, "--why", "x", "-o", "why.svg", "-o", "b.md")
    assert "b → a → x" in result.stdout and "Forward pass" not in result.stdout
    explain(*FORK, "-o", "plain.svg")
    assert (tmp_path / "why.svg").read_bytes() != (tmp_path / "plain.svg").read_bytes()


def test_why_takes_made_up_and_unused_names(explain):
    assert "∂y/∂v₁ = 3" in explain("y = 3(x + 1)", "x=1", "--why", "v1").stdout
    unused = explain("y = 3x", "x=1", "q=2", "--why", "q").stdout
    assert "∂y/∂q = 0" in unused and "does not use them: q" in unused


def test_quiz(explain):
    assert "7 of 8 questions right" in explain(*FORK, "--quiz", input="6\n8\n1\n1\n1\n1\n3\n3\n4\n").stdout


@pytest.mark.parametrize("words", [["lesson", "999"], ["lesson", "one"], ["explian"], ["--verbose"]])
def test_other_commands_fail_in_one_line_too(words):
    assert_refused(CliRunner().invoke(main, words, catch_exceptions=False), words[-1])


@pytest.mark.parametrize(
    ("words", "example"),
    [
        (["lesson"], "micrograd-plus lesson 1"),
        (["lessons", "1"], "micrograd-plus lesson 1"),
        (["book"], "micrograd-plus book my-book"),
        (["x^2", "x=3"], 'micrograd-plus explain "x^2" x=3'),
        (["explain", "x", "x=1", "-o"], "x=2 -o b.svg"),
    ],
)
def test_a_wrong_command_is_shown_a_right_one(words, example):
    assert_refused(CliRunner().invoke(main, words, catch_exceptions=False), example)


def test_version():
    assert CliRunner().invoke(main, ["--version"]).stdout.startswith("micrograd-plus 0.")


@pytest.mark.parametrize("encoding", ["ascii", "latin-1", "cp1252"])
def test_terminals_without_unicode(encoding):
    def run(*words):
        if encoding != "cp1252":  # one real process is enough to show that its streams are set up alike
            return CliRunner(charset=encoding).invoke(main, words)
        environment = os.environ | {"PYTHONIOENCODING": encoding}
        return subprocess.run([*COMMAND, *words], capture_output=True, encoding=encoding, env=environment)

    assert "dy/dtheta = 6" in run("explain", "y = θ²", "θ=3").stdout
    assert '"sqrt(x)" has no value' in run("explain", "√(x)", "x=-1").stderr


def test_a_closed_pipe_is_quiet():
    words = [*COMMAND, "explain", "+x" * 2000, "x=1"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_waits_for_keys_in_a_terminal_unless_told_not_to():
    pexpect = pytest.importorskip("pexpect")
    python, *words = [*COMMAND, "explain", *FORK]
    paused = pexpect.spawn(python, words, encoding="utf-8")
    paused.expect("q: quit")
    assert "Forward" not in paused.before
    paused.send("a")
    paused.expect("Gradients")
    text, status = pexpect.run(" ".join([*COMMAND, "explain x x=1 --no-pause"]), withexitstatus=True)
    assert status == 0 and b"Gradients" in text and b"quit" not in text


def test_help_loads_neither_the_course_nor_a_drawing_library():
    code = (
        "import sys, micrograd_plus.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "graphviz", "pygraphviz", "rich", "micrograd_plus.course"} & set(loaded.split())
