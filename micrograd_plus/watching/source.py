"""Finds the statement that each line of the user's code belongs to, and what that statement assigns."""

import ast
import dis
import linecache
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from types import CodeType
from typing import Any

_LIBRARIES = tuple(
    os.path.join(folder, "")
    for folder in (os.path.dirname(os.path.dirname(__file__)), os.path.dirname(ast.__file__))
)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_REPEATERS = (*_LOOPS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_STORES = ("STORE_NAME", "STORE_FAST", "STORE_DEREF", "STORE_GLOBAL")


@dataclass(eq=False, slots=True)
class Statement:
    """One statement, or all those that share a line. Of a statement with a body, only the header."""

    file: str
    function: str
    line: int
    last_line: int
    text: str
    targets: tuple[ast.expr, ...] = ()  # where its results go
    value: str = ""  # the text of what it computes
    depth: int = 0  # how many loops of its function are round it
    is_loop: bool = False
    is_return: bool = False
    calls: int = 0  # that are written in it, outside its comprehensions
    parts: tuple["Statement", ...] = ()  # those that share its line

    @property
    def is_divisible(self) -> bool:
        """Python reports only the line, so its parts can be told apart only by what each leaves behind."""
        titles = {part.title for part in self.parts}
        return len(titles) == len(self.parts) > 0 and all(part.targets for part in self.parts[:-1])

    @property
    def names(self) -> tuple[str, ...]:
        return _names(self.targets)

    @property
    def title(self) -> str:
        return ", ".join(self.names) or ("return" if self.is_return else f"line {self.line}")


@lru_cache(1024)
def _names(targets: tuple[ast.expr, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ast.unparse(target).removesuffix("[-1]") for target in targets))


@cache
def is_users(file: str) -> bool:
    """Whether a file is the user's own, and no part of Python, of an installed package or of this one."""
    is_installed = "site-packages" in file or "dist-packages" in file
    return not (is_installed or file.startswith((*_LIBRARIES, "<frozen ")))


def statements_by_line(code: CodeType, namespace: dict[str, Any]) -> dict[int, Statement]:
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, namespace))
    found = _parsed(source, _cell(source, namespace) or os.path.basename(code.co_filename))
    # The file may have been edited since this code was compiled, or may never have held it.
    owner = code.co_qualname.rpartition("<locals>.")[2] if code.co_name != "<module>" else ""
    if any(line in found and found[line].function == owner for _, _, line in code.co_lines() if line):
        return found
    return _from_bytecode(code, owner)


def _cell(source: str, namespace: dict[str, Any]) -> str:
    """A notebook keeps each cell in a file whose name is a meaningless number."""
    cells = namespace.get("In")
    runs = [
        at
        for at, cell in enumerate(cells if type(cells) is list else ())
        if type(cell) is str and cell == source.rstrip("\n")
    ]
    return f"cell [{runs[-1]}]" if runs and source else ""


@lru_cache(64)
def _parsed(source: str, file: str) -> dict[int, Statement]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has given them once already
            module = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    lines = [line.encode() for line in source.split("\n")]  # ast counts columns in bytes
    found: dict[int, Statement] = {}

    def text(start: Any, end: Any) -> str:
        rows = lines[start.lineno - 1 : end.end_lineno]
        rows[-1] = rows[-1][: end.end_col_offset]
        indent = start.col_offset
        rest = [row[:indent].lstrip() + row[indent:] for row in rows[1:]]
        return b"\n".join([rows[0][indent:], *rest]).decode()

    def visit(node: Any, function: str, depth: int) -> None:
        body = getattr(node, "body", None) or getattr(node, "cases", None)
        if isinstance(node, _SCOPES):
            is_method = function and function[0] == "."
            inner = f"{function[1:]}.{node.name}" if is_method else node.name
            for each in node.body:
                visit(each, "." * isinstance(node, ast.ClassDef) + inner, 0)
        elif not body or (isinstance(node, _LOOPS) and node.body[0].lineno == node.lineno):
            value = getattr(node, "value", None) if not isinstance(node, ast.AugAssign) else None
            if isinstance(node, ast.Expr) and any(_targets(node)):  # it appends its argument
                value = next(iter(node.value.args), value)  # type: ignore[attr-defined]
            whole = text(node, node)
            add(node, function, node.end_lineno, whole, text(value, value) if value else whole, depth)
        else:
            heads = [getattr(node, name, None) for name in ("test", "iter", "subject")]
            heads += [item.context_expr for item in getattr(node, "items", ())]
            for head in [head for head in heads if head][-1:]:
                header = text(node, head) + ":"
                add(node, function, head.end_lineno, header, header, depth, has_body=True)
            for name in ("body", "handlers", "cases", "orelse", "finalbody"):
                for each in getattr(node, name, ()):
                    visit(each, function, depth + (isinstance(node, _LOOPS) and name == "body"))

    def add(
        node: Any, function: str, last: int, whole: str, value: str, depth: int, has_body: bool = False
    ) -> None:
        targets = () if has_body else tuple(_targets(node))
        statement = Statement(file, function.lstrip("."), node.lineno, last, whole, targets, value, depth)
        statement.is_loop = has_body and isinstance(node, _LOOPS)
        computed = getattr(node, "value", None)
        statement.is_return = isinstance(node, ast.Return) or isinstance(computed, ast.Yield)
        statement.calls = 0 if has_body else _count_calls(node)
        if (earlier := found.get(node.lineno)) and isinstance(computed, ast.Constant):
            statement = earlier  # as in `y = w * x; y.label = "y"`
        elif earlier:
            earlier.parts = (*(earlier.parts or [replace(earlier)]), statement)
            earlier.calls += statement.calls
            earlier.is_return |= statement.is_return
            joint = " " if earlier.text.endswith(":") else "; "
            earlier.text = earlier.value = earlier.text + joint + whole
            earlier.targets, earlier.last_line = earlier.targets + targets, last
            statement = earlier
        found.update(dict.fromkeys(range(node.lineno, last + 1), statement))

    for node in module.body:
        visit(node, "", 0)
    return found


def _count_calls(whole: ast.AST) -> int:
    nodes = [whole]
    for node in nodes:  # the list grows as we walk it
        nodes += () if isinstance(node, _REPEATERS) else ast.iter_child_nodes(node)
    return sum(isinstance(node, ast.Call) for node in nodes)


def _targets(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Assign(targets=[target, *_]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            yield from _unpacked(target)
        case ast.Expr(ast.Call(ast.Attribute(holder, "append"))):
            yield ast.Subscript(holder, ast.Constant(-1), ast.Load())
        case ast.Expr(ast.Call(ast.Attribute(holder, "extend"))):
            yield holder
        case ast.For(body=body) | ast.While(body=body):
            for each in body:
                yield from _targets(each)


def _unpacked(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, (ast.Tuple, ast.List)):
        for each in target.elts:
            yield from _unpacked(each)
    else:
        yield target.value if isinstance(target, ast.Starred) else target


def _from_bytecode(code: CodeType, function: str) -> dict[int, Statement]:
    """With no source, as at the >>> prompt, each line is a statement that is known by what it assigns."""
    file = os.path.basename(code.co_filename)
    found: dict[int, Statement] = {}
    loops: list[int] = []  # where each loop that we are in ends
    borrowed: set[tuple[int, str]] = set()
    for step in dis.get_instructions(code):
        if not (line := step.positions and step.positions.lineno):
            continue
        loops = [end for end in loops if end > step.offset]
        statement = found.setdefault(line, Statement(file, function, line, line, "…", depth=len(loops)))
        if step.opname == "FOR_ITER":
            statement.is_loop, statement.text = True, "for …:"
            loops.append(step.argval)
        elif step.opname == "RETURN_VALUE" and function and not statement.is_loop:
            statement.is_return = True
        elif step.opname == "LOAD_FAST_AND_CLEAR":  # from 3.12, a comprehension borrows its variable
            borrowed.add((line, step.argval))
        elif (name := _stored(step)) and (line, name) not in borrowed:
            # A comprehension loops too, but its statement goes on to assign something after the loop.
            if statement.is_loop and len(loops) > statement.depth:
                statement.text = f"for {name} in …:"
            else:
                statement.is_loop, statement.text = False, f"{name} = …"
                statement.targets = (ast.Name(name, ast.Load()),)
    return found


def _stored(step: dis.Instruction) -> str:
    if not step.opname.startswith(_STORES):
        return ""
    return str(step.argval[0] if isinstance(step.argval, tuple) else step.argval)  # two steps in one


@lru_cache(256)
def loop_variables(code: CodeType) -> frozenset[str]:
    """The variables that this code assigns inside a `for` loop."""
    found, end = set(), -1
    for step in dis.get_instructions(code):
        if step.opname == "FOR_ITER":
            end = max(end, step.argval)
        elif step.offset < end:
            found.add(_stored(step))
    return frozenset(found)
