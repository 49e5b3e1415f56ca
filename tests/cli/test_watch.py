import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from micrograd_plus.cli import main
from tests.pictured import boxes

OWN_ENGINE = Path(__file__).parent.parent / "watching/programs/own_engine.py"
TRAINING = """\
import os, sys
from micrograd_plus import Value
from rate import RATE

os.chdir(os.pardir)
w = Value(float(sys.argv[2]))
for step in range(3):
    try:
        loss = (w - 1) ** 2
        loss.backward()
    except Exception:
        pass
    w.data, w.grad = w.data - RATE * w.grad, 0
    print("finished", step)
"""


@pytest.fixture
def watch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rate.py").write_text("RATE = 0.25")
    monkeypatch.delitem(sys.modules, "rate", raising=False)

    def run(source, *arguments):
        Path("script.py").write_text(source, encoding="utf-8")
        return CliRunner().invoke(main, ["watch", "script.py", *arguments])

    return run


def test_it_stops_at_the_pass_asked_for_and_writes_where_it_was_started(watch):
    result = watch(TRAINING, "--pass", "2", "-o", "pass.svg", "--", "--start", "5")
    assert result.exit_code == 0
    assert result.output.count("finished") == 1
    assert "loss = (w - 1) ** 2" in result.output
    assert boxes(Path("pass.svg").read_bytes())["w"] == ["3", "grad 4"]


def test_a_diagram_can_show_one_call_and_one_turn(watch):
    source = """\
from micrograd_plus import Value
def grow(x):
    for _ in range(3):
        x = x * 2
    return x
y = grow(Value(1.0))
(y * y).backward()
"""
    assert watch(source, "--inside", "grow", "--turn", "1", "-o", "in.svg").exit_code == 0
    assert boxes(Path("in.svg").read_bytes())["x"][-2:] == ["2", "grad 64"]
    assert watch(source, "--turn", "1", "--inside", "shrink").exit_code == 1


def test_a_script_with_its_own_engine(watch):
    result = watch(OWN_ENGINE.read_text(), "-o", "a.svg", "-o", "a.html")
    assert result.exit_code == 0
    assert "total = self.b + sum(" in result.output
    assert "hand_back" not in result.output
    assert "chain rule" not in result.output
    assert {"loss", "net.layers[0].neurons"} <= set(boxes(Path("a.svg").read_bytes()))
    assert Path("a.html").stat().st_size


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("x = 1", (), "without calling backward()"),
        ("x = 1\nx / 0", (), "line 2, before its pass. ZeroDivisionError"),
        ("x = (", (), "line 1, before its pass. SyntaxError"),
        ("raise SystemExit('no data')", (), "no data"),
        ("import micrograd_plus as mp\nmp.Value(0.0).sqrt().backward()", (), "line 2"),
        (TRAINING, ("--pass", "4", "--", "-", "1"), "3 calls of backward()"),
        ("print('ran')", ("-o", "a.txt"), "must end in"),
    ],
)
def test_a_script_that_has_no_such_pass_gets_one_clear_line(watch, source, arguments, message):
    result = watch(source, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert "ran" not in result.stdout
