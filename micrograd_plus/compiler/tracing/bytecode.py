"""Reads from a function's bytecode which variables and attributes it mentions, and on which lines."""

import dis
from collections.abc import Iterator
from itertools import pairwise, takewhile
from types import CodeType
from typing import NamedTuple

_EDITS = {"append", "extend", "insert", "pop", "add", "update", "setdefault", "clear", "remove"}
_GETTERS = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
_MATCHES = ("CHECK_EXC_MATCH", "CHECK_EG_MATCH")


class Mention(NamedTuple):
    kind: str  # "global", "local", "import", "attribute", "try", "identity" for `is`, "class" for a pattern
    name: str
    code: CodeType
    line: int
    edits: bool  # whether its line seems to change something. This only chooses the line for a message.
    path: tuple[str, ...] = ()  # the attributes that follow at once, as in np.linalg.norm
    is_stored: bool = False


def mentions(code: CodeType) -> Iterator[Mention]:
    listed = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    lines = [(each.positions and each.positions.lineno) or code.co_firstlineno for each in listed]
    editing = {
        line
        for line, each in zip(lines, listed)
        if (each.opname.startswith("STORE") and "FAST" not in each.opname) or str(each.argval) in _EDITS
    }
    for line in _lines_under_except(code, listed):
        yield Mention("try", "try", code, line, False)
    reads_by_name = not {"getattr", "hasattr"}.isdisjoint(code.co_names)
    skip = 0
    for at, (line, each) in enumerate(zip(lines, listed)):
        opname, name, path = each.opname, each.argval, ()
        if skip:
            skip -= 1
            continue
        if "GLOBAL" in opname or opname in ("LOAD_NAME", "IMPORT_NAME"):
            kind = "import" if opname == "IMPORT_NAME" else "global"
            following = takewhile(lambda later: later.opname in _GETTERS[:2], listed[at + 1 : at + 9])
            path = tuple([later.argval for later in following])
            skip = len(path)
        elif opname == "LOAD_DEREF" and name == "__class__" and listed[at - 1].argval == "super":
            continue  # Python 3.12 adds this to super(), which makes no new object of the class
        elif "DEREF" in opname or "FAST" in opname:
            kind = "local"
        elif "ATTR" in opname or opname in _GETTERS or (reads_by_name and type(name) is str):
            kind = "attribute"
        elif opname == "IS_OP" and listed[at - 1].argval is not None:
            kind = "class" if type(listed[at - 1].argval) is bool else "identity"
        elif opname == "MATCH_CLASS":
            kind = "class"
        else:
            if isinstance(name, CodeType):
                yield from mentions(name)
            continue
        for one in name if type(name) is tuple else [name]:  # some instructions load two variables
            yield Mention(kind, str(one), code, line, line in editing, path, opname == "STORE_ATTR")


def _lines_under_except(code: CodeType, listed: list[dis.Instruction]) -> set[int]:
    """Those in a `try` whose errors are caught, and not only passed on by a `with` or a `finally`."""
    catching, handler = set(), -1
    for each, after in pairwise(listed):
        if each.opname == "PUSH_EXC_INFO":
            handler = each.offset
        if after.opname in _MATCHES or (each.offset == handler and after.opname == "POP_TOP"):  # or `except:`
            catching.add(handler)
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    spans = [range(entry.start, entry.end) for entry in entries if entry.target in catching]
    return {line for start, _, line in code.co_lines() if line and any(start in span for span in spans)}
