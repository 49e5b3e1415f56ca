"""From source text to the class in it.

A learner's file seldom holds only the engine. It also trains a network, draws, prints and asks for input. So
only the statements that the class depends on, and those that add to it, are run.
"""

import __future__

import ast
import dis
import linecache
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ...expressions.functions import scalar_operations
from .engine import BACKWARD_NAMES
from .findings import Unusable
from .tracing import Endless, Place, Trace, described

_MODULE = "__engine__"  # anything but __main__
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


class Loaded(NamedTuple):
    kind: type
    namespace: dict[str, Any]
    notes: list[str]


class _Statement:
    """One statement at the top level, and the global names that it reads and binds."""

    def __init__(self, tree: ast.stmt, file: str, flags: int) -> None:
        self.tree = tree
        self.code = compile(ast.Module([tree], []), file, "exec", flags, dont_inherit=True)
        self.binds = {op.argval for op in dis.get_instructions(self.code) if op.opname == "STORE_NAME"}
        self.reads = set(_names_read(self.code))
        self.is_import = isinstance(tree, (ast.Import, ast.ImportFrom))


def _names_read(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname in ("LOAD_NAME", "LOAD_GLOBAL"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_read(inner)


@contextmanager
def loaded(source: str, file: str, name: str | None) -> Iterator[Loaded]:
    """`name` is that of the class. While the block runs, the source is a module that others can look up."""
    statements = _statements(source, file)
    name = name or _class_name(statements)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # where dataclasses look for it
    module.__file__ = file
    try:
        failures = list(_run(_needed(statements, name), file, vars(module)))
        kind = vars(module).get(name)
        if isinstance(kind, type):
            notes = [f"Line {place.line} was passed over, since it {why}." for place, why in failures]
            yield Loaded(kind, vars(module), notes)
        elif failures:
            raise Unusable(f"Defining {name} {failures[0][1]}.", failures[0][0], "raises")
        else:
            raise Unusable(f"There is no class called {name} at the top level of the file.")
    finally:
        del sys.modules[_MODULE]


def _statements(source: str, file: str) -> list[_Statement]:
    lines = source.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").split("\n")
    linecache.cache[file] = (len(source), None, [line + "\n" for line in lines], file)
    try:
        tree = _parsed(lines, file)
        flags = compile(tree, file, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
        return [_Statement(statement, file, flags) for statement in tree.body]
    except SyntaxError as error:
        place = Place(file, error.lineno) if error.lineno else None
        raise Unusable(f"Python cannot read it: {error.msg}.", place) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Unusable(f"Python cannot read it: {described(error)}.") from None


def _parsed(lines: list[str], file: str) -> ast.Module:
    """Code from a notebook has lines such as %matplotlib inline, which are no Python."""
    while True:
        try:
            return ast.parse("\n".join(lines), file)
        except SyntaxError as error:
            at = (error.lineno or 0) - 1
            if not (0 <= at < len(lines) and lines[at].startswith(("%", "!"))):
                raise
            lines[at] = ""


def _class_name(statements: list[_Statement]) -> str:
    classes = [statement.tree for statement in statements if isinstance(statement.tree, ast.ClassDef)]
    if any(each.name == "Value" for each in classes):
        return "Value"
    # A class of their own comes before a Value that they import to compare it with.
    names = list(dict.fromkeys(each.name for each in classes if _has_arithmetic(each)))
    if len(names) > 1:
        raise Unusable(f"There is no class called Value. Say which to check, as in --class {names[0]}.")
    if names or any("Value" in statement.binds for statement in statements):
        return names[0] if names else "Value"
    return classes[0].name if len(classes) == 1 else "Value"


def _has_arithmetic(tree: ast.ClassDef) -> bool:
    return any(getattr(member, "name", "") in ("__add__", "__mul__") for member in tree.body)


def _needed(statements: list[_Statement], name: str) -> list[_Statement]:
    functions = {each.tree.name: each.tree for each in statements if isinstance(each.tree, ast.FunctionDef)}
    imported = {bound for each in statements if each.is_import for bound in each.binds} - {name, "sys"}
    names = {name, *(functions.keys() & {*BACKWARD_NAMES, *scalar_operations()})}
    if any("sys" in each.binds for each in statements):
        names.add("sys")  # for sys.path
    while True:
        kept = [
            each
            for each in statements
            if each.binds & names
            or (each.is_import and not each.binds)  # import *
            or _changes(each.tree, names - imported, name, functions)
        ]
        more = {read for each in kept for read in each.reads} - names
        if not more:
            return kept
        names |= more


def _changes(tree: ast.AST, names: set[str], name: str, functions: dict[str, ast.FunctionDef]) -> bool:
    """Whether it may add to one of `names`: Value.exp = f, RULES["+"] = f, setattr(Value, ...), @register."""
    calls = list(tree.decorator_list) if isinstance(tree, _DEFINITIONS) else []
    for part in _outside_definitions(tree):
        if isinstance(part, (ast.Attribute, ast.Subscript)) and isinstance(part.ctx, ast.Store):
            if _root(part) in names:
                return True
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            calls.append(part.value)
    for call in calls:
        called, arguments = (call.func, call.args) if isinstance(call, ast.Call) else (call, [])
        if isinstance(called, ast.Attribute) and _root(called) in names:
            return _root(called) != "sys" or ast.unparse(called).startswith("sys.path.")
        if arguments and isinstance(arguments[0], ast.Name) and arguments[0].id == name:
            return True
        if function := functions.get(_root(called)):
            own = {
                n.id for n in ast.walk(function) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
            own |= {n.arg for n in ast.walk(function) if isinstance(n, ast.arg)}
            others = {key: each for key, each in functions.items() if each is not function}
            if any(_changes(part, names - own, name, others) for part in _bodies(function)):
                return True
    return False


def _bodies(function: ast.FunctionDef) -> list[ast.stmt]:
    """Its statements, and those of the functions inside it, as a decorator with arguments has."""
    return [part for each in ast.walk(function) if isinstance(each, ast.FunctionDef) for part in each.body]


def _outside_definitions(tree: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(tree, _DEFINITIONS):
        yield tree
        for child in ast.iter_child_nodes(tree):
            yield from _outside_definitions(child)


def _root(tree: ast.AST) -> str:
    """The a of a.b[0].c"""
    while isinstance(tree, (ast.Attribute, ast.Subscript)):
        tree = tree.value
    return tree.id if isinstance(tree, ast.Name) else ""


def _run(statements: list[_Statement], file: str, namespace: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    """Run each, and yield those that fail. An import that only a drawing method needs may well do so."""
    for statement in statements:
        trace = Trace({file})
        trace.run(exec, statement.code, namespace)
        place = trace.error_place or Place(file, statement.tree.lineno)
        if isinstance(trace.error, Endless):
            yield place, "does not finish"
        elif trace.error:
            yield place, f"raises {described(trace.error)}"
