"""The back end that is always there: it writes a Program out as a Python function."""

import ast
import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from math import isfinite
from typing import Any

import numpy as np

from ...engine.node import next_serial
from ...engine.support.origin import VIEWS
from ...rules import linear, pointwise, products
from ..ir import Aspect, Guard, HostCall, Instruction, Program, sample_of
from ..vectorise.rebuild import rebuild
from . import Replay
from .differentiate import differentiate
from .memory import Memory, freeing
from .names import Names
from .simplify import add_at, simplify
from .spelling import OPERATORS, spell, subscript

_LONGEST_NESTED = 44  # characters; a longer expression gets a line and a name of its own
_WORTH_FREEING = 8192  # bytes

# Floats overflow to infinity without a word. These operations do so, and also pass any infinity on.
_ARITHMETIC = {*OPERATORS, pointwise.negative, products.weighted_sum}


def generate(program: Program) -> Replay:
    graph = rebuild(program)
    loss, effects = graph.node(program.loss), list(map(graph.node, program.effects))
    arguments, tensors = (list(map(graph.node, listed)) for listed in (program.arguments, program.tensors))
    others, weights, middle = graph.inputs(program.others), graph.inputs(program.weights), next_serial()
    grads = differentiate(loss, weights + tensors)
    halves, result = simplify(arguments + others + tensors + weights, [loss, *effects, *grads], middle)
    body, unpacking = Body(halves[0] + halves[1], list(map(result, [loss, *grads]))), []

    def named(nodes: list[Any], inputs: list[Instruction], stem: str) -> list[str]:
        return [body.name(result(node), program.names.get(old), stem) for node, old in zip(nodes, inputs)]

    def packed(nodes: list[Any], inputs: list[Instruction], wish: str) -> list[str]:
        """Values come as one list or array."""
        if not nodes:
            return []
        name = body.name(result(nodes[0]), wish, "") if graph.packs else body.names.fresh(wish, "")
        target = name if graph.packs else f"[{', '.join(named(nodes, inputs, wish[0]))}]"
        unpacking.append(f"{target} = np.asarray({name})" if graph.packs else f"{target} = {name}")
        return [name]

    signature = named(arguments, program.arguments, "x") + packed(others, program.others, "others")
    signature += named(tensors, program.tensors, "w") + packed(weights, program.weights, "weights")
    sections = {"Forward": unpacking + body.write(halves[0], "v"), "Backward": body.write(halves[1], "g")}
    slopes = ", ".join(body.text(result(grad)) for grad in grads[: len(weights)])
    arrays = ", ".join(body.own_array(result(grad)) for grad in grads[len(weights) :])
    slopes = slopes if graph.packs and weights else f"[{slopes}]"
    sections["Results"] = body.finish(result(loss), f"{slopes}, [{arrays}]")
    source = cache(partial(shown, signature, sections))
    return Replay(body.define(signature, sections), source, bool(graph.packs))


def shown(signature: list[str], sections: dict[str, list[str]]) -> str:
    blocks = [
        f"# {title}\n" + "\n".join(ast.unparse(ast.parse(line)).replace(":\n    ", ": ") for line in block)
        for title, block in sections.items()
        if block
    ]
    text = textwrap.indent("\n\n".join(blocks), "    ")
    return f"# Back end: Python and NumPy\ndef step({', '.join(signature)}):\n{text}\n"


class Body:
    def __init__(self, instructions: list[Instruction], results: list[Any]) -> None:
        self.names = Names()
        self.texts: dict[Instruction, str] = {}
        self._large: set[str] = set()
        self.uses = Counter([source for each in instructions for source in each.sources])
        self.uses.update([x for x in results if type(x) is Instruction])
        self.memory = Memory(instructions, self.uses)
        self.must_be_finite = dict.fromkeys([x for each in instructions for x in _overflows_hidden_by(each)])

    def name(self, given: Instruction, wish: Any, stem: str) -> str:
        return self.texts.setdefault(given, self.names.fresh(wish, stem))

    def text(self, operand: Any) -> str:
        if type(operand) is Instruction:
            return self.texts[operand]
        source = self.names.constant(operand)
        return f"({source})" if source[0] == "-" else source

    def write(self, instructions: list[Instruction], stem: str) -> list[str]:
        statements: list[str] = []
        for each in instructions:
            operation, texts = each.operation, list(map(self.text, each.operands))
            self.memory.read_by(each)
            if operation in (add_at, linear.scatter):
                statements.append(self._add_at(each, texts, stem, statements))
            elif type(operation) is Guard:
                test = f"{operation.aspect.value.format(texts[0])} != {texts[1]}"
                if operation.aspect is Aspect.DTYPES:
                    dtypes = self.names.bound(each.operands[-1], "dtypes")
                    test = f"({''.join(map(operation.aspect.value.format, texts[:-1]))}) != {dtypes}"
                statements.append(f"if {test}: return {self.names.bound(operation, 'guard')}")
            elif (position := self.memory.spare_position(each)) is not None:
                target = self._variable(each, texts[position], stem, statements)
                statements.append(f"{target} {OPERATORS[operation]}= {texts[1 - position]}")
            else:
                self.texts[each] = text = spell(each, texts, self.names)
                if len(text) > _LONGEST_NESTED or not self._can_nest(each):
                    self._variable(each, text, stem, statements)
        return statements

    def _variable(self, each: Instruction, text: str, stem: str, statements: list[str]) -> str:
        """Keep a result in a variable, which is a new one unless `text` is one."""
        name = self.texts[each] = text if text.isidentifier() else self.names.numbered(stem)
        if name != text:
            statements.append(f"{name} = {text}")
            if getattr(each.sample, "nbytes", 0) >= _WORTH_FREEING:
                self._large.add(name)
        return name

    def finish(self, loss: Any, gradients: str) -> list[str]:
        name = self.names.fresh("loss", "")
        checked = [name, *map(self.text, self.must_be_finite)]
        total = " + ".join(checked) if len(checked) < 8 else f"sum([{', '.join(checked)}])"
        return [
            f"{name} = {self.text(loss)}{'' if type(sample_of(loss)) is float else '.item()'}",
            f"if not {self.names.bound(isfinite)}({total}): raise FloatingPointError",
            f"return {name}, {gradients}",
        ]

    def define(self, signature: list[str], sections: dict[str, list[str]]) -> Any:
        statements = freeing([line for block in sections.values() for line in block], self._large)
        lines = [f"def step({', '.join(signature)}):", *statements]
        exec(compile("\n ".join(lines), "<compiled step>", "exec"), self.names.objects)
        return self.names.objects.pop("step")

    def own_array(self, operand: Any) -> str:
        """Source for an array that nothing else holds, since it is to become a `.grad`."""
        return self.text(operand) if self.memory.give_away(operand) else f"np.array({self.text(operand)})"

    def _add_at(self, each: Instruction, texts: list[str], stem: str, statements: list[str]) -> str:
        target, share, pattern, *arrays = texts
        if each.operation is linear.scatter:
            target, share = f"np.zeros({texts[1]}, {self.text(each.sample.dtype)})", texts[0]
        elif not self.memory.is_spare(each.operands[0], each):
            target = f"np.array({target})"
        target = self._variable(each, target, stem, statements)
        if not arrays or _chooses_no_place_twice(each.operands[3:]):
            return f"{target}{subscript(each.operands[2], arrays, self.names)} += {share}"
        return f"{self.names.bound(linear.add_at)}({', '.join([target, share, pattern, *arrays])})"

    def _can_nest(self, each: Instruction) -> bool:
        """Whether it can be computed later, inside the one expression that uses it."""
        if self.uses[each] != 1 or each in self.must_be_finite or type(each.operation) is HostCall:
            return False
        if type(each.sample) is not float:
            return each.operation in VIEWS
        return all(type(sample_of(x)) is float for x in each.operands)


def _chooses_no_place_twice(arrays: Sequence[Any]) -> bool:
    first = arrays[0]
    is_fixed = len(arrays) == 1 and type(first) is np.ndarray and first.dtype.kind == "i" and first.size
    return bool(is_fixed and first.min() >= 0 and len(np.unique(first)) == first.size)


def _overflows_hidden_by(each: Instruction) -> Sequence[Instruction]:
    """The operands whose overflow this could turn back into a finite number, as tanh and 1/x do."""
    sources = each.sources
    if each.operation in _ARITHMETIC and type(each.sample) is float:
        divisor = each.operands[1] if each.operation is pointwise.divide else None
        sources = [divisor] if type(divisor) is Instruction else []
    return [
        x for x in sources if type(x.sample) is float and x.operation in _ARITHMETIC and isfinite(x.sample)
    ]
