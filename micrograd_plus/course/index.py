"""The index that people browsing the repository see: lessons/README.md, with each lesson's main figure."""

from itertools import groupby
from pathlib import Path

from ..files import write_file
from .scripts import Lesson, all_lessons
from .stage import Transcript

_OPENING = """\
# The course

Backpropagation from the first neuron on, for anyone who knows Python and school algebra. Each lesson asks one
question, takes 10 to 15 minutes, and ends with exercises that check your answers. In lessons 5 to 9 you
write an engine of your own, and it learns XOR.

```sh
micrograd-plus lesson 1      # in the terminal
micrograd-plus book my-book  # as a website, where the code runs in your browser
```

The keys, the notebooks and how to write a lesson are in [docs/course.md](../docs/course.md).
"""


def write_index(repository: Path, mnist_folder: Path | None = None) -> None:
    """Run every lesson, save its main figure in figures/lessons/, and write lessons/README.md."""
    figures = repository / "figures" / "lessons"
    for lesson in all_lessons():
        write_file(figures / f"{lesson.name}.png", Transcript(lesson, mnist_folder).main_picture.image())
    write_file(repository / "lessons" / "README.md", index_text(all_lessons()).encode())


def index_text(lessons: list[Lesson]) -> str:
    text = _OPENING
    for part, members in groupby(lessons, lambda lesson: lesson.part):
        text += f"\n## {part}\n\n| Lesson | Main figure |\n|---|---|\n"
        for lesson in members:
            about = f"**[{lesson.number}. {lesson.title}]({lesson.path.name})**<br>{lesson.question}"
            source = f"../figures/lessons/{lesson.name}.png"
            figure = f'<img src="{source}" width="440" alt="Main figure of lesson {lesson.number}">'
            text += f"| {about} | {figure} |\n"
    return text
