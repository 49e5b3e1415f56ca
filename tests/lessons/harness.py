"""Runs a lesson once, for its own claim tests and for the checks that every lesson must pass."""

import re
import socket
from html.parser import HTMLParser
from typing import ClassVar
from unittest import mock

import nbformat
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from micrograd_plus.course.blocks import Output, Picture, Prediction, Prose, Task, TrainingRun, Walkthrough
from micrograd_plus.course.book import Book
from micrograd_plus.course.exercises import BLANK, exercises_of
from micrograd_plus.course.markup import as_rich
from micrograd_plus.course.scripts import all_lessons, find
from micrograd_plus.course.stage import Transcript


class Run:
    """`run.name` is the lesson's variable `name`, as it stood at the end."""

    def __init__(self, number, mnist_folder=None):
        refusal = AssertionError("A lesson must not use the network unasked.")
        with mock.patch.object(socket.socket, "connect", side_effect=refusal):
            self.transcript = Transcript(find(number), mnist_folder)

    def __getattr__(self, name):
        return self.transcript.namespace[name]

    def blocks_of(self, *kinds):
        return [block for block in self.transcript.blocks if isinstance(block, kinds)]

    @property
    def printed(self):
        return "\n".join(block.text for block in self.blocks_of(Output))

    @property
    def answers(self):
        """The answers to the predictions, in order."""
        return [block.answer for block in self.blocks_of(Prediction)]

    @property
    def passages(self):
        """Each piece of Markdown that a learner can come to read."""
        found = [block.markdown for block in self.blocks_of(Prose)]
        found += [block.caption for block in self.blocks_of(Picture, Walkthrough, TrainingRun)]
        for block in self.blocks_of(Prediction):
            found += [block.question, *block.choices, block.reveal, *block.mistakes.values()]
        for block in self.blocks_of(Task):
            found += [block.exercise.hint, block.exercise.reasoning]
        return found

    def says(self, phrase):
        """Tie a test to the words that make the claim, so that neither can change without the other."""
        text = " ".join(re.sub(r"(?m)^> ", "", "\n".join(self.passages)).split())
        assert phrase in text, f"The lesson no longer says {phrase!r}."


def edits(key, *changes):
    """An exercise's solution, once for each change, which is a piece of its text and what replaces it."""
    solution = exercises_of(find(key.partition(".")[0]))[key].solution
    assert all(solution.count(old) == 1 for old, _ in changes)
    return [solution.replace(old, new) for old, new in changes]


class Page(HTMLParser):
    """A page's links, and its text outside code and formulas."""

    def __init__(self, path):
        super().__init__()
        self.links, self.text, self.depth = [], "", 0
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("href", "src") and value != "data:,"]
        self.depth += tag in ("pre", "code", "math")

    def handle_endtag(self, tag):
        self.depth -= tag in ("pre", "code", "math")

    def handle_data(self, data):
        self.text += "" if self.depth else data


def save_roughly(figure, file, **_):
    """Draws all of a plot, but skips fitting its margins, which takes most of the time."""
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure).print_png(file)


class LessonChecks:
    """Subclass this in a lesson's test file, and give each exercise at least one plausible wrong answer."""

    wrong_answers: ClassVar[dict[str, list[str]]]
    right_answers: ClassVar[dict[str, list[str]]] = {}  # written otherwise than the solutions are

    def test_has_the_parts_of_a_lesson(self, lesson):
        script = lesson.transcript.lesson
        assert script.name.startswith(f"{script.number:02}_")
        assert script.question.endswith("?")
        assert [picture.is_main for picture in lesson.blocks_of(Picture)].count(True) == 1
        assert lesson.answers
        keys = [task.exercise.key for task in lesson.blocks_of(Task)]
        assert keys in ([f"{script.number}.{n}" for n in range(1, last + 1)] for last in (2, 3, 4))
        assert any(block.markdown.startswith("## Exercises") for block in lesson.blocks_of(Prose))
        lesson.says("**The idea.**")

    def test_no_code_follows_the_first_exercise(self, lesson):
        # The tests below try the exercises among the variables that the lesson ends with.
        roles = [cell.role for cell in lesson.transcript.lesson.cells if not cell.is_prose]
        assert set(roles[roles.index("exercise") :]) == {"exercise"}

    def test_its_new_words_are_new(self, lesson):
        script = lesson.transcript.lesson
        assert len(script.glossary) == script.cells[-1].source.count("\n- ") > 0
        earlier = {
            term.lower() for other in all_lessons() if other.name < script.name for term in other.glossary
        }
        assert not earlier & {term.lower() for term in script.glossary}

    def test_solutions_pass(self, lesson):
        scope = dict(lesson.transcript.namespace)
        for task in lesson.blocks_of(Task):
            verdict = task.exercise.attempt(task.exercise.solution, scope)
            exec(task.exercise.starter, scope)  # in a notebook, a skipped exercise leaves its blanks behind
            assert verdict.passed, f"{task.exercise.key}: {verdict.message}"

    def test_other_right_answers_pass(self, lesson):
        tasks = {task.exercise.key: task for task in lesson.blocks_of(Task)}
        for key, answers in self.right_answers.items():
            for code in answers:
                verdict = tasks[key].exercise.attempt(code, tasks[key].namespace)
                assert verdict.passed, f"{code}: {verdict.message}"

    def test_blanks_fail(self, lesson):
        for task in lesson.blocks_of(Task):
            scope = dict(task.namespace)
            exec(task.exercise.starter, scope)  # as a notebook does under "Run all"
            answers = {name: scope[name] for name in task.exercise.names}
            assert task.exercise.judge(answers, scope) is BLANK, task.exercise.key

    def test_wrong_answers_fail_with_a_reason(self, lesson):
        for task in lesson.blocks_of(Task):
            assert self.wrong_answers[task.exercise.key]
            for code in self.wrong_answers[task.exercise.key]:
                verdict = task.exercise.attempt(code, task.namespace)
                assert not verdict.passed, code
                assert re.match(r"Not yet\. \S", verdict.message), f"{code}: {verdict.message}"

    def test_it_suits_a_terminal(self, lesson):
        for cell in lesson.transcript.lesson.cells:
            if not cell.is_prose and not cell.role:
                assert max(map(len, cell.source.splitlines())) <= 76, cell.source
        for passage in lesson.passages:
            for block in as_rich(passage).parsed:
                for token in block.children or ():
                    assert token.type != "text" or not re.search(r"[$\\]", token.content), token.content

    def test_book_page(self, lesson, tmp_path, monkeypatch):
        monkeypatch.setattr("micrograd_plus.course.book.site.Transcript", lambda *_: lesson.transcript)
        monkeypatch.setattr(Figure, "savefig", save_roughly)
        script = lesson.transcript.lesson
        book = Book(tmp_path, [script])
        book.write_front()
        assert list(book.run_lessons(None)) == [script]
        for path in tmp_path.glob("*.html"):
            page = Page(path)
            assert not re.findall(r".{0,30}(?:[$\\`]|\*\*).{0,30}", page.text), path.name
            for link in page.links:
                assert (tmp_path / link.partition("#")[0]).stat().st_size, link
        nbformat.validate(nbformat.read(tmp_path / script.name / f"{script.name}.ipynb", as_version=4))
