import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from micrograd_plus.cli import main

ROOT = Path(__file__).parents[2]
RIGHT = (ROOT / "tests" / "checking" / "engines" / "recursive.py").read_text()


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, *words):
        Path("engine.py").write_bytes(source if isinstance(source, bytes) else source.encode())
        return CliRunner().invoke(main, ["check", "engine.py", *words])

    return run


def test_a_right_engine_gives_status_0_and_no_picture(check):
    assert check(RIGHT, "-o", "x.svg").exit_code == 0
    assert not Path("x.svg").exists()


@pytest.mark.parametrize(
    ("old", "new", "line", "theirs"),
    [("self.d +=", "self.d =", 19, "✗"), ("self.number * other.number,", "17,", 16, "yours 17")],
)
def test_a_mistake_gives_status_1_its_line_and_a_picture(check, old, new, line, theirs):
    result = check(RIGHT.replace(old, new), "-o", "x.svg")
    assert result.exit_code == 1 and f"engine.py, line {line}" in result.output
    assert theirs in Path("x.svg").read_text(encoding="utf-8")


def test_the_class_may_come_from_a_neighbour(check, monkeypatch):
    monkeypatch.delitem(sys.modules, "my_parts", raising=False)
    Path("my_parts.py").write_text(RIGHT.replace("self.d +=", "self.d ="))
    assert "my_parts.py, line 19" in check("from my_parts import Var as Value").output


@pytest.mark.parametrize("source", [b"", b"\xff\xfe\x00", b"x = (", b"class Value: pass", b"\x00"])
def test_a_file_with_no_engine_gets_a_sentence(check, source):
    result = check(source)
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit) and result.output


def test_an_engine_that_sleeps_is_stopped(tmp_path):
    (tmp_path / "engine.py").write_text(RIGHT.replace("self.d += share", "import time; time.sleep(600)"))
    program = "import sys, micrograd_plus.cli as c; sys.modules[c.__name__ + '.check'].SECONDS = 2; c.main()"
    command = [sys.executable, "-c", program, "check", tmp_path / "engine.py"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=ROOT)
    assert run.returncode == 1 and "line 19" in run.stdout
