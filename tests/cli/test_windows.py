"""What Windows does differently, acted out on any system."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from micrograd_plus.cli import main


def test_a_product_is_not_taken_for_a_pattern_of_file_names(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor.py").touch()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["micrograd-plus", "explain", "x*y", "x=6", "y=7"])
    main(standalone_mode=False)
    assert "42" in capsys.readouterr().out


@pytest.mark.parametrize("words", [["explain", "x", "x=1", "-o"], ["book"], ["lesson", "1", "--out"]])
def test_a_missing_drive_is_one_line(words, tmp_path, monkeypatch):
    place = tmp_path / "out.svg"
    monkeypatch.setattr(Path, "exists", lambda path: not place.is_relative_to(path))
    result = CliRunner().invoke(main, [*words, str(place)], catch_exceptions=False)
    assert result.exit_code == 1 and result.stderr.count("\n") == 1 and "no drive" in result.stderr
