"""Building and serving the book, with no browser."""

import os
import re
import shutil
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from click.testing import CliRunner

from micrograd_plus.cli import main
from micrograd_plus.course.book import package, runtime
from micrograd_plus.course.book.links import link_lessons
from micrograd_plus.course.notebook import WHEEL
from micrograd_plus.course.scripts import all_lessons
from tests.course.book.reader import LESSONS, build


def cards(folder):
    return re.findall(r'class="card" href="(\d+)', (folder / "index.html").read_text("utf-8"))


def test_a_lesson_is_added_to_the_book_that_is_there(tmp_path):
    build(tmp_path, "--lesson=4")
    assert "03_chain_rule.html" not in (tmp_path / "04_forks.html").read_text("utf-8")
    assert "Forks" not in build(tmp_path, "--lesson=3")
    assert cards(tmp_path) == ["03", "04"]
    page = (tmp_path / "04_forks.html").read_text("utf-8")
    assert '<a href="03_chain_rule.html">lesson 3</a>' in page and 'rel="prev" href="03_' in page
    assert "topological" in (tmp_path / "glossary.html").read_text("utf-8")

    (tmp_path / "04_forks" / "record.json").unlink()  # as another version would have left it
    assert "Forks" in build(tmp_path, "--lesson=3")
    assert cards(tmp_path) == ["03", "04"]


def test_lessons_that_are_run_side_by_side_make_the_same_pages(tmp_path, site, monkeypatch):
    monkeypatch.setattr("micrograd_plus.course.book.site._LESSONS_A_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    build(tmp_path, "--lesson=3", "--lesson=4")
    assert cards(tmp_path) == ["03", "04"]
    assert (tmp_path / "04_forks/record.json").read_bytes() == (site / "04_forks/record.json").read_bytes()


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ("In Lesson\n8, 2 is the answer.", ["Lesson\n8"]),
        ("lessons 3, 4 and 12.", ["3", "4", "12"]),
        ("exercise 4.2, lesson 99, exercise 3", ["exercise 4.2"]),
        ('<code>lesson 1</code><img alt="lesson 1"><a href="">lesson 1</a>', []),
    ],
)
def test_which_mentions_become_links(html, links):
    assert re.findall(r'<a href="\d[^"]*">([^<]*)</a>', link_lessons(html, all_lessons())) == links


def test_the_wheel_installs_and_holds_the_lessons(tmp_path):
    pytest.importorskip("pip")
    (tmp_path / WHEEL).write_bytes(package.wheel())
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--target=here", WHEEL]
    subprocess.run([sys.executable, "-m", "pip", *install], cwd=tmp_path, check=True)
    code = "from micrograd_plus.course.scripts import find; print(find(4).path)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "here")}
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert found.startswith(str(tmp_path / "here"))


def test_serve_serves_the_book_that_is_there_on_loopback(site):
    command = [sys.executable, "-m", "micrograd_plus", "book", site, "--serve", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            contents = build_opener(ProxyHandler({})).open(address).read().decode()
        finally:
            process.terminate()
    assert contents.count('class="card"') == len(LESSONS)


def test_a_port_in_use_is_refused_before_any_work(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = CliRunner().invoke(
            main, ["book", str(tmp_path), "--serve", f"--port={other.getsockname()[1]}"]
        )
    assert result.exit_code == 1 and "in use" in result.stderr and not os.listdir(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="npm is acted by a shell script")
@pytest.mark.parametrize(("has_npm", "cause"), [(False, "Node.js"), (True, "SELF_SIGNED_CERT")])
def test_a_bundle_that_cannot_be_fetched_says_why(tmp_path, monkeypatch, has_npm, cause):
    npm = tmp_path / "npm"
    npm.write_text("#!/bin/sh\necho SELF_SIGNED_CERT >&2; exit 1\n")
    npm.chmod(0o755)
    monkeypatch.setattr(shutil, "which", lambda name: str(npm) if has_npm else None)
    result = CliRunner().invoke(main, ["book", str(tmp_path / "book"), "--offline"])
    assert result.exit_code == 1 and cause in result.stderr and not runtime.is_bundled(tmp_path / "book")
