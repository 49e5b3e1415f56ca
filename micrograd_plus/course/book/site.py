"""The book's folder. Lessons can be added to it one at a time, and it keeps those that it has."""

import json
import os
import signal
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from pygments.formatters import HtmlFormatter

from ...files import write_file
from ..blocks import Task
from ..notebook import WHEEL
from ..scripts import Lesson, all_lessons
from ..stage import Transcript
from . import package, runtime
from .chapter import Chapter, Record
from .links import link_lessons
from .pages import render

_HERE = Path(__file__).parent
_LESSONS_A_PROCESS = 4  # at the least, since starting one costs about as much as a lesson
_STYLES = ("text", "navigation", "running", "print")
_SCRIPTS = (
    "dom", "store", "holding", "predictions", "place", "fitting", "search", "progress", "loader", "editor",
    "worker", "python", "outputs", "runner", "cells", "workbench", "main",
)  # fmt: skip


class Book:
    def __init__(self, folder: Path, lessons: list[Lesson]) -> None:
        """`lessons` are those to write. So are any in the folder that other code has made."""
        self.folder = folder
        self._records: dict[Lesson, Record] = {}
        self.to_write = list(lessons)
        for lesson in all_lessons():
            if (folder / f"{lesson.name}.html").exists():
                if record := self._saved_record(lesson):
                    self._records[lesson] = record
                elif lesson not in lessons:
                    self.to_write.append(lesson)

    @property
    def lessons(self) -> list[Lesson]:
        """Those that have a page."""
        return sorted(self._records, key=lambda lesson: lesson.number)

    def run_lessons(self, mnist_folder: Path | None) -> Iterator[Lesson]:
        """Run and write those in `to_write`, side by side if they are many. Yield each when it is done."""
        work = partial(_run_lesson, self.folder, mnist_folder)
        with _mapping(processes=min(os.cpu_count() or 1, len(self.to_write) // _LESSONS_A_PROCESS)) as each:
            for lesson, record in zip(self.to_write, each(work, self.to_write)):
                self._records[lesson] = record
                yield lesson
        self._write_pages()

    def write_front(self) -> None:
        """Write all that needs no lesson to be run."""
        formatter: Any = HtmlFormatter
        colours = [
            f"@media {media} {{\n" + "\n".join(formatter(style=style).get_token_style_defs("pre")) + "\n}"
            for media, style in (("all", "xcode"), ("screen and (prefers-color-scheme: dark)", "github-dark"))
        ]
        self._write("book.css", "\n".join([*(_read(f"web/{name}.css") for name in _STYLES), *colours]))
        self._write(".nojekyll", "")  # or GitHub Pages would take the folder for a Jekyll site
        write_file(self.folder / WHEEL, package.wheel())
        write_file(self.folder / "runtime/package.js", runtime.as_script(package.wheel()))
        write_file(self.folder / "runtime/libraries.js", runtime.as_script(package.libraries()))
        self._write("workbench.html", render("workbench.html", modes=tomllib.loads(_read("examples.toml"))))
        self._write_pages()

    def _write_pages(self) -> None:
        lessons, records = self.lessons, self._records
        for place, lesson in enumerate(lessons):
            neighbours = {"before": lessons[:place][-1:], "after": lessons[place + 1 :][:1]}
            others = [other for other in lessons if other != lesson]
            stretches = [(held_by, link_lessons(html, others)) for held_by, html in records[lesson].stretches]
            page = render(
                "lesson.html", lesson=lesson, record=records[lesson], stretches=stretches, **neighbours
            )
            self._write(f"{lesson.name}.html", page)
        self._write("index.html", render("contents.html", lessons=lessons, records=records))
        terms = [
            (term, meaning, lesson, records[lesson].terms[term])
            for lesson in lessons
            for term, meaning in lesson.glossary.items()
        ]
        self._write("glossary.html", render("glossary.html", terms=sorted(terms, key=lambda t: t[0].lower())))
        self._write("search.js", _as_script({lesson.name: records[lesson].passages for lesson in lessons}))
        scripts = "\n".join(_read(f"web/{name}.js") for name in _SCRIPTS)
        self._write("book.js", f'"use strict";\nconst BOOK = {json.dumps(self._settings())};\n{scripts}')

    def _settings(self) -> dict[str, Any]:
        bundled = runtime.is_bundled(self.folder)
        own = {name: {"script": f"runtime/{name}.js", "megabytes": 1} for name in ("package", "libraries")}
        return {
            "python": runtime.sources(runtime.PYTHON, bundled) | own,
            "editor": runtime.sources(runtime.EDITOR, bundled),
            "pyodideFolder": runtime.PYODIDE_FOLDER,
            "isBundled": bundled,
            "lessons": {
                lesson.name: {
                    "title": f"{lesson.number}. {lesson.title}",
                    "predictions": self._records[lesson].predictions,
                    "exercises": self._records[lesson].exercises,
                }
                for lesson in self.lessons
            },
        }

    def _saved_record(self, lesson: Lesson) -> Record | None:
        try:
            record = Record(**json.loads((self.folder / lesson.name / "record.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return record if record.edition == package.edition(lesson) else None

    def _write(self, name: str, text: str) -> None:
        write_file(self.folder / name, text.encode())


def _run_lesson(folder: Path, mnist_folder: Path | None, lesson: Lesson) -> Record:
    """Write a lesson's figures, code, notebook and solutions."""
    transcript = Transcript(lesson, mnist_folder)
    chapter = Chapter(transcript, folder)
    chapter.record.edition = package.edition(lesson)
    code = {"cells": chapter.cells, "exercises": chapter.exercises, "notebook": chapter.notebook}
    exercises = [block.exercise for block in transcript.blocks if isinstance(block, Task)]
    for name, text in {
        f"{lesson.name}/code.js": _as_script(code),
        f"{lesson.name}_solutions.html": render("solutions.html", lesson=lesson, exercises=exercises),
        f"{lesson.name}/record.json": json.dumps(asdict(chapter.record)),
    }.items():
        write_file(folder / name, text.encode())
    return chapter.record


def _as_script(data: Any) -> str:
    return f"document.currentScript.content = {json.dumps(data)};\n"


@contextmanager
def _mapping(processes: int) -> Iterator[Callable[..., Iterator[Record]]]:
    if processes < 2:
        yield map
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers have a core each
    # Ctrl-C ends a worker at once, with no traceback of its own.
    pool = ProcessPoolExecutor(
        processes, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
    )
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")
