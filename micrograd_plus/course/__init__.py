"""The course: what a lesson calls. One script serves the terminal, the notebook and the book."""

from .calls import begin, check, hint, mnist, predict, quiz, say, show, solution, table, words

__all__ = ["begin", "check", "hint", "mnist", "predict", "quiz", "say", "show", "solution", "table", "words"]
