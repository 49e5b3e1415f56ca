"""A pass as a worksheet: the steps with blanks to fill in, and the answers.

content.py says what is on it, and diagram.py gives its picture. markdown.py, latex.py and pages.py write it.
"""

from pathlib import Path

from ...files import StrPath, write_file
from ...narration.recording import Recording
from .content import Block, Break, Heading, answer_key, exercises
from .markdown import as_markdown


def save_worksheet(recording: Recording, path: StrPath, answers: bool = True) -> Path:
    """As Markdown, or as LaTeX if the name ends in .tex. That has a diagram too, if the graph is small."""
    blocks = exercises(recording, "Worksheet", " The answers are at the end." * answers)
    key = [Break(), Heading(2, "Answers"), *answer_key(recording)] if answers else []
    if Path(path).suffix.lower() == ".tex":
        from .diagram import diagrams

        blank, finished = diagrams(recording)
        blocks[2:2] = blank
        key[2:2] = finished * answers
    return save_blocks([*blocks, *key], path)


def save_blocks(blocks: list[Block], path: StrPath) -> Path:
    """In the format that the name ends in: .md, .tex or .pdf."""
    suffix = Path(path).suffix.lower()
    if suffix == ".pdf":
        from .pages import as_pdf

        return write_file(path, as_pdf(blocks))
    if suffix == ".tex":
        from .latex import as_latex

        return write_file(path, as_latex(blocks).encode())
    return write_file(path, as_markdown(blocks, Path(path)).encode())
