"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"(?P<excuse><!-- not run: .*? -->\s*)?^```(?P<language>\w*)\n(?P<code>(?s:.*?))^```", re.M
)


def blocks(page, language):
    found = BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [block["code"] for block in found if block["language"] == language and not block["excuse"]]


def explain_commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    commands = [line.rpartition("&& ")[2] for line in lines]
    return [command for command in commands if command.startswith("micrograd-plus explain")]


def name(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)


@pytest.mark.parametrize("command", [command for page in PAGES for command in explain_commands(page)])
def test_explain_commands(command, tmp_path):
    words = shlex.split(command, comments=True)[1:]
    run = [sys.executable, "-m", "micrograd_plus", *words]
    finished = subprocess.run(run, cwd=tmp_path, input="", capture_output=True, encoding="utf-8")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert finished.stdout


@pytest.mark.parametrize("page", [*PAGES, ROOT / "lessons/README.md"], ids=name)
def test_links(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", prose)
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
