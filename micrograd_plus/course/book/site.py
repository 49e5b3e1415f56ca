"""The book's folder. Lessons can be added to it one at a time, and it keeps those that it has."""

import json
import tomllib
from dataclasses import asdict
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

    def write_lesson(self, transcript: Transcript) -> None:
        """Write a lesson's figures, code, notebook and solutions, and then every page that lists lessons."""
        lesson, chapter = transcript.lesson, Chapter(transcript, self.folder)
        chapter.record.edition = package.edition(lesson)
        code = {"cells": chapter.cells, "exercises": chapter.exercises, "notebook": chapter.notebook}
        self._write_data(f"{lesson.name}/code.js", code)
        exercises = [block.exercise for block in transcript.blocks if isinstance(block, Task)]
        self._write(
            f"{lesson.name}_solutions.html", render("solutions.html", lesson=lesson, exercises=exercises)
        )
        self._write(f"{lesson.name}/record.json", json.dumps(asdict(chapter.record)))
        self._records[lesson] = chapter.record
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
        self._write_data("search.js", {lesson.name: records[lesson].passages for lesson in lessons})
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

    def _write_data(self, name: str, data: Any) -> None:
        self._write(name, f"document.currentScript.content = {json.dumps(data)};\n")

    def _write(self, name: str, text: str) -> None:
        write_file(self.folder / name, text.encode())


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")
