"""Finds all that a function can get at besides its arguments, before it runs.

The search follows variables, containers, and the attributes whose names appear in the code met on the way.
Data that it finds is watched. A line that mentions anything not known to be safe is a hazard: if the function
comes to that line, it is not replayed.
"""

import argparse
import builtins
import contextlib
import random
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property, partial
from types import BuiltinMethodType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value
from ...engine.custom import Defined
from ...rules import Operation
from ..problems import Untraceable, location
from . import allowed
from .allowed import ATOMS, is_library, is_ours
from .bytecode import Mention, mentions
from .state import Source, State, Variable, attribute, entry

SHADOWED = ("getattr", "hasattr", "isinstance", "max", "min", "type")  # the tracer has its own of these
_LARGE = 2**15  # bytes; a larger array is read afresh by each replay, and not compared
_TOO_LARGE = 2**20
_WRAPPERS: dict[Any, tuple[str, ...]] = {
    MethodType: ("__self__", "__func__"),
    BuiltinMethodType: ("__self__",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    cached_property: ("func",),
    partial: ("func", "args", "keywords"),
    contextlib._GeneratorContextManager: ("func", "args"),
}


class Reach:
    """`lifts_all` says to read small arrays afresh too, as an argument may be an index into one."""

    def __init__(self, f: Any, objects: Sequence[Any], lifts_all: bool) -> None:
        self.given = objects
        self.state = State()
        self.hazards: dict[tuple[int, int], Untraceable] = {}  # by the code's id and the line
        self.lifted: list[Variable] = []  # each holds an array, or a tuple with some
        self.shadows: list[tuple[dict[str, Any], str]] = []
        self.scopes: dict[int, dict[str, Any]] = {}
        self.generators: list[Any] = []
        self.nodes: list[Node] = []
        self.holders: dict[int, Any] = {}  # the objects whose attributes are followed
        self.attributes: dict[str, list[Mention]] = defaultdict(list)
        self.where = "its first line"

        self._home = str(getattr(f, "__module__", "")).partition(".")[0]
        self._lifts_all, self.tests_identity, self._is_judging = lifts_all, False, True
        self._verdicts: dict[tuple[int, bool], tuple[Any, str]] = {}
        self._watched: set[tuple[int, str]] = set()
        self._our_classes: set[type] = set()
        for thing in f, *objects:
            if what := self._visit(thing, Source("an argument", "")):
                raise _unsafe(f"it is given {what}", self.where)
        for kind in {*Value.__mro__, *Tensor.__mro__}:
            self._patches(kind, Source(kind.__name__, ""))
        self._follow_attributes()
        self.cost = self.state.seal()
        same = [thing for thing, _ in self._verdicts.values()] if self.tests_identity else []
        self.identities = frozenset(map(id, self.nodes + same)) - set(map(id, objects))
        """An argument that is one of these could be told from its proxy."""

    def knows(self, thing: Any) -> bool:
        return (id(thing), False) in self._verdicts

    def is_lifted(self, thing: Any) -> bool:
        if type(thing) is np.ndarray:
            return thing.dtype.kind in "biuf" and (self._lifts_all or thing.nbytes > _LARGE)
        is_plain_tuple = type(thing) is tuple or (issubclass(type(thing), tuple) and hasattr(thing, "_make"))
        return is_plain_tuple and any(map(self.is_lifted, thing))

    def _visit(self, thing: Any, source: Source, lifts: bool = False) -> str:
        """Take `thing` in. If using it is not known to be safe, say what it is."""
        if type(thing) in ATOMS:
            return ""
        key = id(thing), lifts
        if key not in self._verdicts:
            self._verdicts[key] = thing, ""  # in case it holds itself
            self._verdicts[key] = thing, self._judge(thing, source, lifts)
        return self._verdicts[key][1]

    def _visit_all(self, things: Iterable[Any], source: Source, lifts: bool = False) -> str:
        things = list(things)
        kinds = set(map(type, things))
        if kinds == {Value}:
            self.nodes += things
        return (
            ""
            if kinds <= ATOMS or kinds == {Value}
            else _first(self._visit(x, source, lifts) for x in things)
        )

    def _judge(self, thing: Any, source: Source, lifts: bool) -> str:
        kind = type(thing)  # not isinstance, which would wake lazy objects
        if allowed.is_pure(thing):  # but an enumeration or an exception may have the user's methods
            if not self._is_users((thing if issubclass(kind, type) else kind).__module__):
                return ""
            if issubclass(kind, Enum):
                self._visit(thing.value, source)
        if kind is Value or kind is Tensor:
            self.nodes.append(thing)
        elif kind is FunctionType:
            return self._function(thing, source)
        elif kind in _WRAPPERS and not isinstance(getattr(thing, "__self__", None), ModuleType):
            if kind is property and is_ours(thing.fget.__module__):
                return ""
            return self._visit_all([getattr(thing, part, None) for part in _WRAPPERS[kind]], source)
        elif kind is np.ndarray:
            self.state.add_layout(thing, source)
            return "" if lifts and self.is_lifted(thing) else self._array(thing, source)
        elif kind is Defined:  # its functions are called at each replay, but mp.grad may trace its rules
            was_judging, self._is_judging = self._is_judging, False
            self._visit_all([thing.on_arrays, *thing.rules], source)
            self._is_judging = was_judging
        elif kind is ModuleType:
            self.holders[id(thing)] = thing
        elif issubclass(kind, type):
            return self._class(thing, source, is_called=True)
        elif not issubclass(kind, Operation):
            if issubclass(kind, (np.random.Generator, np.random.RandomState, random.Random)):
                self.generators.append(thing)
                return "random numbers"
            return self._object(thing, source, lifts)
        return ""

    def _array(self, array: Any, source: Source) -> str:
        if array.nbytes > _TOO_LARGE:
            return "an array that is too slow to compare at each call"
        self.state.add_array(array, source)
        return self._visit_all(array.flat, source) if array.dtype.hasobject else ""

    def _object(self, thing: Any, source: Source, lifts: bool) -> str:
        kind = type(thing)
        if what := self._class(kind, source, is_called=False):
            return f"{thing.__name__}()" if hasattr(thing, "__name__") and callable(thing) else f"a {what}"
        has_hidden_state = hasattr(kind, "__next__") and type(kind.__next__) is not FunctionType
        if has_hidden_state or issubclass(kind, (np.ndarray, np.ndindex, partial)):
            return f"a {kind.__name__}"
        verdict = ""
        if issubclass(kind, (tuple, frozenset)):
            verdict = self._visit_all(thing, source, lifts)
        elif issubclass(kind, (list, dict, set, deque)):
            self.state.add_container(thing, source)
            items = list(thing.values() if issubclass(kind, dict) else thing)
            lifts = kind in (list, dict) and not set(map(type, items)) <= {*ATOMS, Value}
            for key, item in zip(thing if kind is dict else range(len(items)), items) if lifts else ():
                self.lifted += [entry(thing, key, source)] if self.is_lifted(item) else []
            keys = [*thing, getattr(thing, "default_factory", None)] if issubclass(kind, dict) else []
            verdict = _first([self._visit_all(items, source, lifts), self._visit_all(keys, source)])
        if kind.__module__ == "builtins":
            return verdict

        self.holders[id(thing)] = thing
        self.nodes += [thing] if issubclass(kind, Node) else []
        own = getattr(thing, "__dict__", {})
        if any(is_ours(base.__module__, "nn.layers", "nn.scalar", "nn.perceptron") for base in kind.__mro__):
            self.state.add_container(
                own, source, True
            )  # our code reads these, and calls only what is callable
            self._watched |= {(id(own), name) for name in own}
            verdicts = [(self._visit(x, source), x) for x in own.values()]
            return _first(what for what, x in verdicts if callable(x) or type(x) is list)
        self.state.add_names(own, source)
        if hasattr(kind, "parameters"):  # which finds its parts without naming them
            for name in own:
                if _holds_parameters(own[name]) or name == "fitted_task":
                    self._variable(own, name, entry, source)
                elif name in allowed.OUR_METHODS:  # as after `self.forward = ...`
                    verdict = _first([verdict, self._variable(own, name, entry, source)])
        return verdict

    def _class(self, kind: Any, source: Source, is_called: bool) -> str:
        if self._is_users(type(kind).__module__):
            return f"{kind.__name__} that has a metaclass"
        for base in kind.__mro__:
            if not (self._is_users(base.__module__) and allowed.is_written_in_python(base)):
                is_known = allowed.is_pure(base) or is_ours(base.__module__, "engine.", "nn.", "rules.")
                if not is_known and base.__module__ != argparse.__name__:
                    return str(kind.__name__)
                self._patches(base, source)
                continue
            if id(base) not in self.holders:
                self.holders[id(base)] = base
                self.state.add_names(vars(base), source)
            ours = [each for each in kind.__mro__ if is_ours(each.__module__)]
            for name, member in list(vars(base).items()):  # those that Python or our code calls unasked
                is_implied = name.startswith("__") or any(hasattr(each, name) for each in ours)
                if is_implied and allowed.is_method(member) and (is_called or not name.endswith("init__")):
                    if self._variable(base, name, attribute, source) and not allowed.is_generated(member):
                        return f"{kind.__name__} whose {name} is wrapped in unknown code"
                    if name == "__exit__":
                        return f"{kind.__name__} that may catch errors"
        return ""

    def _patches(self, kind: type, source: Source) -> None:
        """The methods that the user has put on a class of ours, as in `Value.swish = ...`."""
        if is_ours(kind.__module__) and kind not in self._our_classes:
            self._our_classes.add(kind)
            for name, member in list(vars(kind).items()):
                if (home := allowed.home_of(member)) and self._is_users(home):
                    self._variable(kind, name, attribute, source)

    def _is_users(self, module: Any) -> bool:
        package = str(module).partition(".")[0]
        is_home = package == self._home and package not in (allowed.PACKAGE, *sys.stdlib_module_names)
        return is_home or not is_library(str(module))

    def _function(self, function: Any, source: Source) -> str:
        code = function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        if not self._is_users(function.__globals__.get("__name__")):
            if function.__globals__ is not vars(contextlib) and not allowed.only_builds_a_graph(function):
                return f"{function.__name__}()"
            return _first(self._variable(cell, "cell_contents", attribute, source) for cell in cells.values())

        if self.where == "its first line":
            self.where = location(code, None)
        self._variable(function, "__code__", attribute, source)
        self.holders[id(function)], self.scopes[id(function.__globals__)] = function, function.__globals__
        positional = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(positional, reversed(function.__defaults__ or ()))) | (
            function.__kwdefaults__ or {}
        )
        if function.__defaults__:
            self._variable(function, "__defaults__", attribute, source)
        for mention in sorted(mentions(code), key=lambda each: not each.edits):
            kind, name = mention.kind, mention.name
            source = Source(name, location(mention.code, mention.line))
            if kind == "attribute":
                self.attributes[name].append(mention)
            elif kind == "local" and name in cells:
                self._flag(mention, name, self._variable(cells[name], "cell_contents", attribute, source))
            elif kind == "local" and name in defaults:
                self._flag(
                    mention,
                    name,
                    self._visit(defaults[name], source, name in code.co_varnames[: code.co_argcount]),
                )
            elif kind == "import":
                self._flag(mention, name, self._visit(sys.modules.get(name, ImportError()), source))
                self._visit(sys.modules.get(name.partition(".")[0]), source)
            elif kind == "global":
                self._global(function.__globals__, mention, source)
            elif kind == "try":
                # Which numbers make an operation fail is not in the graph, so no guard can stand for this.
                self._mark(mention, Untraceable("it catches errors", source.where, "Test for them with `if`"))
            elif kind == "class":
                self._flag(mention, "is True, or match", "the type of its data")
            self.tests_identity |= kind == "identity"
        return ""

    def _global(self, scope: dict[str, Any], mention: Mention, source: Source) -> None:
        """Follow `np.linalg.norm` to its end, so that only that function is judged, and not all NumPy."""
        name, path, shown = mention.name, list(mention.path), mention.name
        is_users = True
        while type(module := scope.get(name)) is ModuleType and path:
            if is_users:
                self._watch(scope, name, entry, source)
            name, scope, is_users = path.pop(0), vars(module), self._is_users(module.__name__)
            shown += f".{name}"
            getattr(module, name, None)  # which loads what a package loads on first use
        what = self._variable(scope, name, entry, source) if is_users else ""
        if not is_users:
            what = self._visit(getattr(sys.modules.get(scope["__name__"]), name, None), source)
        elif name not in scope and name in SHADOWED:
            self.shadows.append((scope, name))
        elif name not in scope:
            what = self._visit(getattr(builtins, name, None), source)
        self._flag(mention, shown, what)
        if type(scope.get(name)) is np.ufunc:
            path.append(name)  # np.exp(x) calls x.exp() on an object of the user's
        for later in path:
            self.attributes[later].append(mention)

    def _watch(self, holder: Any, name: str, access: Any, source: Source) -> Variable | None:
        if (id(holder), name) in self._watched:
            return None
        self._watched.add((id(holder), name))
        self.state.variables.append(access(holder, name, source))
        return self.state.variables[-1]

    def _variable(self, holder: Any, name: str, access: Any, source: Source) -> str:
        try:
            variable = self._watch(holder, name, access, source)
        except ValueError:  # an enclosing variable that is not assigned yet
            return "a variable with no value yet"
        content = access(holder, name, source).before
        if variable and self._is_judging and self.is_lifted(content):
            self.lifted.append(variable)
        if name == "__code__":
            return ""
        return self._visit(content, source, any(each.before is content for each in self.lifted))

    def _follow_attributes(self) -> None:
        verdicts: dict[tuple[int, str], str] = {}
        size = None
        while size != (size := (len(self.holders), len(self.attributes), len(self.nodes))):
            marked = set().union(*map(vars, self.nodes)).intersection(self.attributes) - allowed.INTERNALS
            holders = [*self.holders.values(), *[x for x in self.nodes if marked and marked & vars(x).keys()]]
            for holder in holders:
                for name in self.attributes.keys() & _names_of(holder):
                    if (id(holder), name) not in verdicts:
                        verdicts[id(holder), name] = self._attribute(holder, name)
            for kind in list(self._our_classes):  # the user may assign to these too
                for name in self.attributes.keys() & vars(kind).keys():
                    self._variable(kind, name, attribute, Source(f"{kind.__name__}.{name}", ""))
        for (_, name), what in verdicts.items():
            for mention in self.attributes[name]:
                self._flag(mention, name, what)
        held = {name for _, name in verdicts}
        for name, listed in self.attributes.items():
            is_own = name in held or (name[0] != "_" and any(each.is_stored for each in listed))
            if (
                name not in allowed.SAFE_DUNDERS
                if name[:2] == "__"
                else name in allowed.INTERNALS and not is_own
            ):
                for mention in listed:
                    self._flag(mention, f".{name}", "an inner part of a node or an object")

    def _attribute(self, holder: Any, name: str) -> str:
        mention = max(self.attributes[name], key=lambda each: (each.is_stored, each.edits))
        source = Source(f".{name}", location(mention.code, mention.line))
        kind = type(holder)
        if kind is ModuleType and not self._is_users(holder.__name__):
            return self._visit(getattr(holder, name), source)
        if name.startswith("__") and name.endswith("__") and not issubclass(kind, type):
            return ""
        if issubclass(kind, type):
            is_slot = type(vars(holder)[name]) is MemberDescriptorType
            return "" if is_slot else self._variable(holder, name, attribute, source)
        if name in getattr(holder, "__dict__", ()):
            return self._variable(vars(holder), name, entry, source)
        base = next(each for each in kind.__mro__ if name in vars(each))
        if type(vars(base)[name]) is MemberDescriptorType and self._is_users(base.__module__):
            return self._variable(holder, name, attribute, source)
        is_ours_to_judge = is_ours(base.__module__, "nn.")  # a user's class is a holder itself
        return self._visit(vars(base)[name], source) if is_ours_to_judge else ""

    def _flag(self, mention: Mention, name: str, what: str) -> None:
        if what:
            shown = f"{name}()" if name.endswith(what[:-2]) else f"{what} through `{name}`"
            hazard = _unsafe(f"it uses {shown}", location(mention.code, mention.line))
            if name == "._backward":
                hazard = Untraceable(
                    "it uses a _backward closure", hazard.parts[1], "Use mp.define_operation"
                )
            self._mark(mention, hazard)

    def _mark(self, mention: Mention, hazard: Untraceable) -> None:
        if self._is_judging:
            self.hazards.setdefault((id(mention.code), mention.line), hazard)

    def undo_marks(self) -> list[Source]:
        """Take off the attributes that the function has just put on nodes from outside it."""
        found = []
        for name, listed in self.attributes.items():
            for mention in [each for each in listed if each.is_stored][:1]:
                for own in map(vars, self.nodes):
                    if name in own and (id(own), name) not in self._watched and name not in allowed.INTERNALS:
                        del own[name]
                        found.append(Source(f".{name}", location(mention.code, mention.line)))
        return found


def _unsafe(cause: str, where: str) -> Untraceable:
    cure = "Do that outside the function, and pass the numbers or arrays that it gives as arguments"
    return Untraceable(f"{cause}, which a replay cannot follow", where, cure)


def _first(verdicts: Iterable[str]) -> str:
    return next(filter(None, list(verdicts)), "")


def _names_of(holder: Any) -> Iterable[str]:
    if issubclass(type(holder), type):
        return list(vars(holder))
    return dir(holder) if type(holder) is ModuleType else object.__dir__(holder)


def _holds_parameters(thing: Any, depth: int = 3) -> bool:
    if type(thing) in (list, tuple, dict) and thing and depth:
        return _holds_parameters(next(iter(thing.values() if type(thing) is dict else thing)), depth - 1)
    return thing.is_parameter if issubclass(type(thing), Node) else hasattr(type(thing), "parameters")
