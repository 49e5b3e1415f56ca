"""Stage 5: write the lines out as a Python function."""

from collections import Counter
from collections.abc import Sequence
from math import isfinite
from typing import Any

from ..engine import Node, Tensor, Value
from ..engine.backward import add_to_grads
from ..rules import linear, pointwise, products
from .arguments import Arguments
from .graph import VIEWS, Graph, Guard
from .memory import Memory
from .names import Names
from .simplify import Line, add_at, sample_of, simplify
from .spelling import OPERATORS, Text, spell, subscript

_WIDTH = 110
_LONGEST_NESTED = 40  # characters; a longer expression gets a line and a name of its own

# Floats overflow to infinity without a word. These operations do so, and also pass any infinity on.
_ARITHMETIC = {*OPERATORS, pointwise.negative, products.weighted_sum}


def emit(graph: Graph, grads: dict[Node, Any], backward_from: int, arguments: Arguments, names: Names) -> str:
    roots = [graph.loss, *graph.guards, *[grad for grad in grads.values() if isinstance(grad, Node)]]
    lines, line_of = simplify(graph.inputs(), roots)

    def result(node: Any) -> Any:
        return line_of.get(node, node.result) if isinstance(node, Node) else node

    loss, slopes = result(graph.loss), {leaf: result(grad) for leaf, grad in grads.items()}
    body = _Body(lines, [loss, *slopes.values()], names)
    body.texts |= {line_of[leaf]: Text(name) for leaf, name in arguments.leaves.items()}
    data = {node: line_of[node] for node in (*graph.params, *graph.outside, *graph.packs)}
    sections = {
        "Arguments. None means that this recording does not fit the call.": arguments.lines,
        "Data as it is now": body.read({n: line for n, line in data.items() if body.uses[line]}, graph),
        "Forward": body.write([line for line in lines if line.serial < backward_from], "v"),
        "Backward": body.write([line for line in lines if line.serial > backward_from], "g"),
        "Results": body.finish(loss, slopes, graph),
    }
    blocks = [[f"    # {title}", *map(_wrapped, block)] for title, block in sections.items() if block]
    text = "\n\n".join(map("\n    ".join, blocks))
    return f"def step({', '.join(arguments.signature)}):\n{text}\n"


class _Body:
    def __init__(self, lines: list[Line], results: list[Any], names: Names) -> None:
        self.names = names
        self.texts: dict[Line, Text] = {}
        self.uses = Counter([source for line in lines for source in line.sources])
        self.uses.update([x for x in results if type(x) is Line])
        self.memory = Memory(lines, self.uses)
        self.must_be_finite = dict.fromkeys([x for line in lines for x in _overflows_hidden_by(line)])

    def text(self, operand: Any) -> Text:
        if type(operand) is Line:
            return self.texts[operand]
        source = self.names.constant(operand)
        return Text(source, "sign" if source.startswith("-") else "atom")

    def read(self, lines: dict[Node, Line], graph: Graph) -> list[str]:
        statements, weights = [], set(graph.params)
        for node, line in lines.items():
            is_pack = node in graph.packs
            name = self.names.fresh(node.label, "w" if node in weights else "u")
            self.texts[line] = Text(name)
            source = self.names.bound(graph.packs[node] if is_pack else node, f"{name}_node{'s' * is_pack}")
            if is_pack:
                statements.append(f"{name} = np.array([node._data for node in {source}])")
            elif isinstance(node, Value):
                statements.append(f"{name} = {source}._data")
            else:
                dtype = self.names.dtype(line.sample)
                statements += [f"{name} = {source}.current()", f"if {name}.dtype != {dtype}: return None"]
        return statements

    def write(self, lines: list[Line], stem: str) -> list[str]:
        statements: list[str] = []
        for line in lines:
            texts = [self.text(x) for x in line.operands]
            self.memory.read_by(line)
            if line.operation in (add_at, linear.scatter):
                statements += self._add_at(line, texts, stem)
            elif isinstance(line.operation, Guard):
                statements.append(f"if {spell(line, texts, self.names)}: return None")
            elif (position := self.memory.spare_position(line)) is not None:
                self.texts[line] = texts[position]
                sign = OPERATORS[line.operation]  # type: ignore[index]
                statements.append(f"{texts[position].source} {sign}= {texts[1 - position].source}")
            else:
                self.texts[line] = text = spell(line, texts, self.names)
                if len(text.source) > _LONGEST_NESTED or not self._can_nest(line):
                    name = self.names.numbered(stem)
                    self.texts[line] = Text(name)
                    statements.append(f"{name} = {text.source}")
        return statements

    def finish(self, loss: Any, slopes: dict[Node, Any], graph: Graph) -> list[str]:
        name = self.names.fresh("loss", "")
        is_float = type(sample_of(loss)) is float
        number = self.text(loss) if is_float else f"{self.text(loss):atom}.item()"
        statements = [f"{name} = {number}"]
        checked = [name, *[self.texts[line].source for line in self.must_be_finite]]
        total = " + ".join(checked) if len(checked) < 8 else f"sum([{', '.join(checked)}])"
        statements.append(f"if not {self.names.bound(isfinite)}({total}): raise FloatingPointError")

        values: list[Node] = [leaf for leaf in slopes if isinstance(leaf, Value)]
        tensors = [leaf for leaf in slopes if isinstance(leaf, Tensor) and leaf not in graph.packs]
        floats = [format(self.text(slopes[leaf])) for leaf in values]
        for pack in slopes.keys() & graph.packs.keys():
            values += graph.packs[pack]
            floats.append(f"*{self.text(slopes[pack]):atom}.tolist()")
        receivers = []
        if values:
            receivers.append(f"{self.names.bound(values, 'values')}, [{', '.join(floats)}]")
        if tensors:
            arrays = ", ".join(self._own_array(slopes[leaf]) for leaf in tensors)
            receivers.append(f"tensors={self.names.bound(tensors, 'tensors')}, arrays=[{arrays}]")
        statements.append(f"{self.names.bound(add_to_grads)}({', '.join(receivers)})")
        return [*statements, f"return {name}"]

    def _own_array(self, operand: Any) -> str:
        """Source for an array that nothing else holds, since it is to become a `.grad`."""
        source = self.text(operand).source
        return source if self.memory.give_away(operand) else f"np.array({source})"

    def _add_at(self, line: Line, texts: list[Text], stem: str) -> list[str]:
        target, share, pattern, *arrays = texts
        statements = []
        if line.operation is linear.scatter:
            target, share = Text(self.names.numbered(stem)), texts[0]
            statements.append(f"{target} = np.zeros({texts[1]}, {self.text(line.sample.dtype)})")
        elif not self.memory.is_spare(line.operands[0], line):
            target = Text(self.names.numbered(stem))
            statements.append(f"{target} = np.array({texts[0]})")
        self.texts[line] = target
        if not arrays:
            return [*statements, f"{target}{subscript(line.operands[2], [], self.names)} += {share}"]
        operands = ", ".join(map(format, (target, share, pattern, *arrays)))
        return [*statements, f"{self.names.bound(linear.add_at)}({operands})"]

    def _can_nest(self, line: Line) -> bool:
        """Whether the line can be computed later, inside the one expression that uses it."""
        if self.uses[line] != 1 or line in self.must_be_finite:
            return False
        if type(line.sample) is not float:
            return line.operation in VIEWS
        return all(type(sample_of(x)) is float for x in line.operands)


def _overflows_hidden_by(line: Line) -> Sequence[Line]:
    """The operands whose overflow this line could turn back into a finite number, as tanh and 1/x do."""
    sources = line.sources
    if line.operation in _ARITHMETIC and type(line.sample) is float:
        divisor = line.operands[1] if line.operation is pointwise.divide else None
        sources = [divisor] if type(divisor) is Line else []
    return [
        x for x in sources if type(x.sample) is float and x.operation in _ARITHMETIC and isfinite(x.sample)
    ]


def _wrapped(statement: str) -> str:
    """Break a long statement after commas, which are always inside brackets."""
    if len(statement) <= _WIDTH - 4 or "'" in statement or '"' in statement:
        return statement
    rows = [""]
    for piece in statement.split(", "):
        if rows[-1] and len(rows[-1]) + len(piece) > _WIDTH - 10:
            rows.append("")
        rows[-1] += piece + ", "
    return "\n        ".join(row.rstrip() for row in rows).removesuffix(",")
