"""The terminal, piped and through a pseudo-terminal."""

import io
import os
import re
import subprocess
import sys

import pytest

import micrograd_plus as mp
from micrograd_plus import Value
from micrograd_plus.render import terminal
from micrograd_plus.render.spelling import spelled

PROGRAM = """
import micrograd_plus as mp
x = mp.Value(2, label={label!r}); a = 3 * x; b = a + x
print("returned", mp.explain(b).{call})
"""
ESCAPES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


@pytest.fixture
def start():
    pexpect = pytest.importorskip("pexpect")
    if not hasattr(pexpect, "spawn"):
        pytest.skip("needs a pseudo-terminal")
    children = []

    def start(call, label="x", columns=100, encoding="utf-8"):
        env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS")}
        env |= {"TERM": "xterm", "PYTHONIOENCODING": encoding}
        arguments = ["-c", PROGRAM.format(call=call, label=label)]
        child = pexpect.spawn(
            sys.executable, arguments, env=env, encoding="utf-8", dimensions=(40, columns), timeout=60
        )
        child.logfile_read = io.StringIO()
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)


def press(child, at_step, key):
    child.expect_exact(f"[step {at_step} of 6]")
    child.waitnoecho()  # it is now reading a key; one sent sooner would be discarded
    child.send(key)


def shown(child):
    return ESCAPES.sub("", child.logfile_read.getvalue())


def test_keys_step_forward_and_back_and_quit(start):
    child = start("show()")
    for at_step, key in [
        (0, "b"),
        (0, "\r"),
        (1, " "),
        (2, "\x1b[C"),
        (3, "\x1b[D"),
        (2, "b"),
        (1, "?"),
        (1, "q"),
    ]:
        press(child, at_step, key)
    child.expect("returned False")
    assert "Start from" in shown(child)
    assert "∂b/∂a" not in shown(child)
    assert re.search(r"\x1b\[[\d;]*m6\x1b\[0m", child.logfile_read.getvalue()), "the value 6 is coloured"


def test_the_last_step_waits_too_so_that_one_can_go_back_from_it(start):
    child = start("show()")
    for at_step, key in [*enumerate("nnnnnn"), (6, "b"), (5, "n"), (6, "n")]:
        press(child, at_step, key)
    child.expect("Gradients")
    child.expect("returned True")


def test_all_runs_to_the_end(start):
    child = start("show()")
    press(child, 0, "a")
    child.expect("returned True")
    assert "∂b/∂x += 1 × 3 = 3 (1 → 4)" in shown(child)


@pytest.mark.parametrize("key", ["\x03", "\x04"])
def test_ctrl_c_and_ctrl_d_quit_quietly(start, key):
    child = start("show()")
    press(child, 0, key)
    child.expect("returned False")


def test_a_narrow_ascii_terminal_without_pauses(start):
    child = start("show(pause=False)", columns=32, encoding="ascii")
    child.expect("returned True")
    assert max(map(len, shown(child).splitlines())) <= 32
    assert "db/dx += 1 * 3 = 3 (1 -> 4)" in " ".join(shown(child).split())


def test_a_label_stays_text(start):
    child = start("show(pause=False)", label="[red]:smile:\x1b[2J")
    child.expect("returned True")
    assert r"[red]:smile:\x1b[2J = 2" in shown(child)
    assert "\x1b[2J" not in child.logfile_read.getvalue()


def test_the_quiz(start):
    child = start("quiz()")
    talk = [("6", "Right"), ("eight", "Type a number"), ("8", "Right"), ("", "upstream")]
    talk += [("1", "Right"), ("1", "Right"), ("1", "Right"), ("3", "Right")]
    for typed, reply in [*talk, ("3", "+=, not ="), ("-4", "sign"), ("4", "Right")]:
        child.expect_exact("  > ")
        child.sendline(typed)
        child.expect_exact(reply)
    child.expect_exact("6 of 8 questions right")
    child.expect("returned True")


def test_raised_and_lowered_letters_are_spelt_too():
    assert spelled("ŷ = ∑ a⁽ᴸ⁾ᵢ hₜ₋₁", "ascii") == "y_hat = sum a(L)_i h_t-1"


def test_piped_it_is_plain_and_never_waits():
    program = [sys.executable, "-c", PROGRAM.format(call="show()", label="x")]
    env = os.environ | {"PYTHONIOENCODING": "utf-8", "FORCE_COLOR": "1"}
    # Its input stays open and silent, so waiting for a key would hang.
    with subprocess.Popen(
        program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, encoding="utf-8"
    ) as child:
        assert child.wait(60) == 0
        output = child.stdout.read()
    x = Value(2)
    a = 3 * x
    b = a + x
    assert output == f"{mp.explain(b)}\nreturned True\n"


@pytest.mark.parametrize(
    ("typed", "finished", "words"),
    [
        ("6\n3\n3\n", True, "3 of 3"),
        ("\n\n3\n", True, "1 of 3"),
        ("6\n", False, "1 of 1"),
        ("q\n", False, "= ?"),
        ("1\n1\n1\n3\n3\n", True, "2 of 3"),
    ],
)
def test_a_piped_quiz_reads_lines_until_they_end(monkeypatch, capsys, typed, finished, words):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert mp.explain(3 * Value(2)).quiz() is finished
    assert words in capsys.readouterr().out


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("ascii", r"dy/dw(2)_13 = -x^-2 * W.T * sigma\u4e2d"),
        ("latin-1", r"dy/dw(2)_13 = -x^-2 · W.T × sigma\u4e2d"),
    ],
)
def test_only_what_the_encoding_lacks_is_spelt_out(encoding, text):
    assert spelled("∂y/∂w⁽²⁾₁₃ = −x⁻² · Wᵀ × σ中", encoding) == text


def test_an_answer_can_be_edited_with_the_arrow_keys(start):
    pytest.importorskip("readline")
    child = start("quiz()")
    child.expect_exact("  > ")
    child.send("/2\x1b[D\x1b[D12\r")
    child.expect_exact("b = a + x")
    child.expect_exact("  > ")
    child.sendline("q")
    child.expect("returned False")
    assert "1 of 1" in shown(child)


@pytest.mark.parametrize("prefix", ["\x00", "\xe0"])
def test_windows_has_two_prefixes_for_an_arrow(monkeypatch, prefix):
    for letter, meaning in zip("MPKH", ["next", "next", "back", "back"]):
        monkeypatch.setattr("click.getchar", lambda key=prefix + letter: key)
        assert terminal.read_key() == meaning
