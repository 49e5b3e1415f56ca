"""The learner's engine, from lesson 5 to lesson 9."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from micrograd_plus.checking import check_engine
from micrograd_plus.cli import main
from micrograd_plus.course import check
from micrograd_plus.course.blocks import Picture
from micrograd_plus.course.exercises import BLANK, exercises_of
from micrograd_plus.course.scripts import find
from micrograd_plus.course.stage import Stage, running_on

KEYS = ["5.4", "6.4", "7.3", "8.4", "9.3"]
VARIABLES = {"check_engine": check_engine}


def part(key):
    return exercises_of(find(key[0]))[key]


def solve(exercise, path):
    blanks, answer = exercise.own_part(exercise.starter), exercise.own_part(exercise.solution)
    assert blanks in path.read_text()
    path.write_text(path.read_text().replace(blanks, answer))


def test_the_file_grows_until_it_learns_xor_with_no_library(tmp_path):
    written = "# Mine.\n"
    (tmp_path / "engine.py").write_text(written)
    for exercise in map(part, KEYS):
        path = exercise.file_in(tmp_path)
        assert path.read_text().startswith(written)
        assert exercise.attempt(path.read_bytes() + b"mine = 1", VARIABLES) is BLANK
        solve(exercise, path)
        written = path.read_text()
        assert exercise.file_in(tmp_path).read_text() == written

    assert CliRunner().invoke(main, ["check", str(path)]).exit_code == 0
    alone = [
        sys.executable,
        "-S",
        "-I",
        "-c",
        "import random; random.seed(0); exec(open('engine.py').read())",
    ]
    printed = subprocess.run(alone, cwd=tmp_path, capture_output=True, check=True).stdout
    assert eval(printed) == pytest.approx([0, 1, 1, 0], abs=0.2)


def test_our_solutions_stand_in_for_lessons_that_were_skipped(tmp_path):
    assert part("8.4").file_in(tmp_path).read_text().strip() == part("8.4").starter


def test_a_file_from_windows_keeps_its_bytes_and_its_line_ends(tmp_path):
    written = f"\ufeff# é\n{part('5.4').solution}".replace("\n", "\r\n").encode()
    (tmp_path / "engine.py").write_bytes(written)
    grown = part("6.4").file_in(tmp_path).read_bytes()
    assert grown.startswith(written) and grown.count(b"\n") == grown.count(b"\r\n")
    assert part("5.4").attempt(grown, VARIABLES).passed  # whatever blanks a later lesson has added


def test_blanks_from_an_earlier_lesson_are_named(tmp_path):
    part("5.4").file_in(tmp_path)
    path = part("6.4").file_in(tmp_path)
    solve(part("6.4"), path)
    assert "exercise 5.4" in part("6.4").attempt(path.read_bytes(), {}).message


def test_the_engine_cannot_lean_on_the_lessons_variables():
    code = part("5.4").solution + "\nmp.Value(1)"
    assert "NameError" in part("5.4").attempt(code, {"mp": sys.modules["micrograd_plus"]}).message


def test_a_notebook_checks_the_file_and_draws_its_mistake(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    stage, shown = Stage(), []
    stage.present = shown.append
    path = tmp_path / "lesson-files" / "engine.py"
    token = running_on.set(stage)
    try:
        check("6.4")
        assert BLANK.message in capsys.readouterr().out
        solve(part("6.4"), path)
        check("6.4")
        assert capsys.readouterr().out.endswith("Right.\n")
        path.write_text(path.read_text().replace("1 - a**2", "1 - a"))
        check("6.4")
    finally:
        running_on.reset(token)
    assert "local derivative in tanh" in capsys.readouterr().out
    (picture,) = [block for block in shown if isinstance(block, Picture)]
    assert "yours" in picture.drawing.svg()
