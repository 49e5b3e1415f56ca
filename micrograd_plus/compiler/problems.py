"""The ways in which compiling can fall short."""

from os.path import basename
from types import CodeType

from ..errors import UnsupportedError


class CompileError(UnsupportedError, ValueError):
    """The function has a mistake that training would not survive."""


class EagerWarning(UserWarning):
    """A compiled step is calling its function in the ordinary way. Results are right, but no faster."""


class Untraceable(BaseException):
    """This call must run eagerly. It is no Exception, so that it passes the function's own `except`."""

    def __init__(self, cause: str, where: str, cure: str, may_pass: bool = False) -> None:
        super().__init__(f"{cause} ({where}). {cure}")
        self.parts = cause, where, cure
        self.may_pass = may_pass  # as when the first call fills a cache


def location(code: CodeType, line: int | None) -> str:
    return f"{basename(code.co_filename)}, line {line or code.co_firstlineno}"
