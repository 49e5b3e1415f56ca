"""Engines in several styles must pass, and each mistake that is put into one must be named, with its line."""

import sys
from pathlib import Path

import pytest

import micrograd_plus as mp
from micrograd_plus.checking import check_engine

SOURCES = {file.stem: file.read_text() for file in sorted((Path(__file__).parent / "engines").glob("*.py"))}
CHANGED = None  # the line that was changed is the one to blame
WALK = "def back"

# The engine, what to replace and with what, the kind of mistake, and text on the line that is blamed.
MISTAKES = [
    ("closures", "rhs.grad += total.grad", "rhs.grad = total.grad", "overwrite", CHANGED),
    ("closures", "self.grad += rhs.data", "self.grad = rhs.data", "overwrite", CHANGED),
    ("closures", "self.grad += slope", "self.grad =+ slope", "overwrite", CHANGED),
    ("closures", "self.grad += kept.grad", "self.grad = kept.grad", "overwrite", CHANGED),
    ("closures", "self.grad += n *", "self.grad = n *", "overwrite", CHANGED),
    ("slopes", "child.grad +=", "child.grad =", "overwrite", CHANGED),
    ("recursive", "self.d +=", "self.d =", "overwrite", CHANGED),
    ("switch", "= sums.get(id(arg), 0.0) + share", "= share", "overwrite", CHANGED),
    ("table", "self.grad +=", "self.grad =", "overwrite", CHANGED),
    ("adding", "source.grad +=", "source.grad =", "overwrite", CHANGED),
    ("closures", "slope * squashed.grad", "slope", "upstream", "self.grad += slope"),
    ("closures", "self.data * product.grad", "self.data", "upstream", CHANGED),
    ("closures", "self.grad += total.grad", "self.grad += 1", "upstream", CHANGED),
    ("closures", "kept.grad if", "1 if", "upstream", CHANGED),
    ("closures", "kept.grad if", "abs(kept.grad) if", "upstream", CHANGED),
    ("closures", "slope * squashed.grad", "slope * self.grad", "nothing", ""),
    ("closures", "return self * -1", "return self", "forward", ""),
    ("slopes", "slope * node.grad", "slope", "upstream", CHANGED),
    ("recursive", "(share * local)", "(local)", "upstream", CHANGED),
    ("switch", "[up * node.value]", "[node.value]", "upstream", CHANGED),
    ("table", "up * a,", "a,", "upstream", CHANGED),
    ("adding", "+= node.grad", "+= 1", "upstream", CHANGED),
    ("closures", "1 - t * t", "1 - t", "local", CHANGED),
    ("closures", "(n - 1)", "n", "local", CHANGED),
    ("closures", "+= rhs.data * product", "+= self.data * product", "local", CHANGED),
    ("closures", " if self.data > 0 else 0", "", "local", CHANGED),
    ("closures", "self * rhs**-1", "self * getattr(rhs, 'data', rhs)**-1",
     "nothing", "def __truediv__"),
    ("slopes", "(other.data, self.data)", "(self.data, other.data)", "local", CHANGED),
    ("slopes", "other.data**2", "other.data", "local", CHANGED),
    ("slopes", "s * (1 - s)", "s * (1 + s)", "local", CHANGED),
    ("slopes", "3 * self.data**2", "3 * self.data", "local", CHANGED),
    ("slopes", "(factor,)", "(1,)", "local", CHANGED),
    ("recursive", "math.sin(x.number)", "math.sin(x)", "raises", CHANGED),
    ("recursive", "math.cos(x.number)", "math.sin(x.number)", "local", CHANGED),
    ("switch", "up * node.value]", "up * node.args[0].value]", "local", CHANGED),
    ("table", "up / (2 * math.sqrt(x))", "up / math.sqrt(x)", "local", CHANGED),
    ("table", "up * a,", "up * b,", "local", CHANGED),
    ("closures", "1 - t * t", "t * t - 1", "sign", CHANGED),
    ("closures", "rhs.grad += total", "rhs.grad -= total", "sign", CHANGED),
    ("slopes", "(1, -1)", "(1, 1)", "sign", CHANGED),
    ("slopes", "bottom = -self", "bottom = self", "sign", CHANGED),
    ("slopes", "(-sin(", "(sin(", "sign", CHANGED),
    ("slopes", "child.grad +=", "child.grad -=", "sign", CHANGED),
    ("switch", "[-up]", "[up]", "sign", CHANGED),
    ("closures", "reversed(order)", "order", "order", WALK),
    ("closures", "reversed(order)", "[self]", "order", WALK),
    ("closures", "seen.add(node)", "seen.add(node); order.insert(0, node)\n"
     "                for p in node._prev: visit(p)\n                return", "order", WALK),
    ("slopes", "order[::-1]", "order", "order", WALK),
    ("switch", "reversed(list(TopologicalSorter(graph).static_order()))", "graph", "order", WALK),
    ("table", "TAPE.pop()", "TAPE.pop(0)", "order", WALK),
    ("adding", "sorted(nodes, key=Value.depth, reverse=True)", "nodes", "order", WALK),
    ("slopes", "elif node not in done:", "else:", "twice", WALK),
    ("closures", "        for node in reversed", "        self._backward()\n        for node in reversed",
     "twice", WALK),
    ("recursive", "(share * local)", "(self.d * local)", "twice", WALK),
    ("adding", " if each not in nodes", "", "twice", WALK),
    ("closures", "self.grad = 1.0", "pass", "seed", WALK),
    ("closures", "self.grad = 1.0", "self.grad = self.data", "seed", WALK),
    ("slopes", "self.grad = 1", "self.grad == 1", "seed", WALK),
    ("recursive", "share=1", "share=0", "seed", WALK),
    ("switch", "{id(self): 1.0}", "{}", "seed", WALK),
    ("table", "result.grad = 1.0", "pass", "seed", WALK),
    ("adding", "self.grad = 1", "pass", "seed", WALK),
    ("closures", "self.grad = 0.0", "self.grad = 1.0", "start", "def __init__"),
    ("slopes", "zip(node._children, node._slopes)", "dict(zip(node._children, node._slopes)).items()",
     "repeated", ""),
    ("recursive", "links or []", "list(dict(links or []).items())", "repeated", ""),
    ("adding", "in node.inputs:\n", "in set(node.inputs):\n", "repeated", ""),
    ("closures", "__radd__ = __add__", "", "reflected", ""),
    ("closures", "def __rsub__", "def _unused", "reflected", ""),
    ("slopes", "def __rtruediv__", "def __rdiv__", "reflected", ""),
    ("table", 'in "add", "mul"', 'in ["add"]', "reflected", ""),
    ("closures", "self.data) + 1)", "self.data) + 2)", "forward", CHANGED),
    ("closures", "max(0,", "min(0,", "forward", CHANGED),
    ("closures", "-self + lhs", "self - lhs", "forward", CHANGED),
    ("closures", "return squashed", "pass", "forward", "def tanh"),
    ("slopes", "Value(other) / self", "self / other", "forward", CHANGED),
    ("slopes", "exp(-x))", "exp(x))", "forward", CHANGED),
    ("recursive", "self.number * other.number,", "self.number + other.number,", "forward", CHANGED),
    ("table", "a, b: a * b", "a, b: a**b", "forward", CHANGED),
    ("closures", "squashed._backward = push", "self._backward = push", "nothing", "def tanh"),
    ("closures", "squashed._backward = push", "pass", "nothing", "def tanh"),
    ("closures", "            node._backward()", "            node._backward", "nothing", WALK),
    ("closures", 't, (self,), "tanh"', 't, (), "tanh"', "unlisted", "def tanh"),
    ("closures", '(self, rhs), "+"', '(self,), "+"', "unlisted", "def __add__"),
    ("closures", "def backward(self):\n        order, seen = [], set()", "def backward(self, order=[]):\n"
     "        seen = set()", "stale", WALK),
    ("closures", "    __radd__ =", "    def __eq__(self, other): return self.data == other.data\n"
     "    def __hash__(self): return hash(self.data)\n    __radd__ =", "equal", CHANGED),
    ("closures", "kept._backward = push", "kept._backward = push()", "raises", "node._backward()"),
    ("closures", "slope = 1 - t * t", "slope = 1 - u * u", "raises", CHANGED),
    ("closures", "rhs = rhs if isinstance(rhs, Value) else Value(rhs)", "", "raises", "product = Value"),
    ("switch", "(eq=False)", "", "raises", "if node not in graph"),
    ("adding", "self.grad = 1", "self.grad = float(input())", "raises", CHANGED),
    ("adding", "self.grad = 1", "raise SystemExit", "raises", CHANGED),
    ("closures", "return self * lhs", "return lhs * self", "endless", CHANGED),
    ("table", "TAPE.pop()", "TAPE[-1]", "endless", ""),
    ("adding", "self.grad = 1", "while True: pass", "endless", CHANGED),
    ("adding", "self.grad = 1", "self.grad = = 1", "unusable", CHANGED),
    ("adding", "def backward", "def bakward", "unusable", ""),
    ("adding", "def __add__", "def __plus__", "unusable", ""),
]  # fmt: skip


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def changed(name, old, new):
    source = SOURCES[name]
    assert source.count(old) == 1
    return source.replace(old, new), source[: source.index(old)].count("\n") + 1


@pytest.mark.parametrize("name", SOURCES)
def test_a_right_engine_passes_and_its_demo_is_not_run(name, tmp_path, capsys):
    tracer = sys.gettrace()
    report = check_engine(SOURCES[name])
    assert report.ok, report
    assert report.trials > 50 and not report.can_draw
    assert not list(tmp_path.iterdir()) and not capsys.readouterr().out and sys.gettrace() is tracer


@pytest.mark.parametrize(("name", "old", "new", "kind", "blamed"), MISTAKES)
def test_a_mistake_is_named_with_its_line(name, old, new, kind, blamed):
    source, line = changed(name, old, new)
    report = check_engine(source)
    assert {mistake.kind for mistake in report.mistakes} == {kind}, report
    if blamed != "":
        (mistake,) = report.mistakes
        assert mistake.line == line if blamed is CHANGED else blamed in mistake.place.text, report
    assert all(len(each.trial.expression.steps) <= 4 for each in report.mistakes if each.trial), report
    assert str(report).replace("\n", "").isprintable()


def test_separate_mistakes_are_all_named():
    source = SOURCES["closures"].replace("1 - t * t", "1 - t").replace("__radd__ = __add__", "")
    report = check_engine(source.replace("self.grad += kept", "self.grad = kept"))
    assert [mistake.kind for mistake in report.mistakes] == ["reflected", "local", "overwrite"]


def test_what_is_built_on_a_mistake_is_not_blamed_and_hides_nothing():
    built = "    def sigmoid(self): return 1 / (1 + (-1 * self).tanh().relu())\n    def unused"
    source, _ = changed("closures", "    def __rmul__", built)
    report = check_engine(source.replace("-self + lhs", "self - lhs"))
    assert {(each.kind, each.form.name) for each in report.mistakes} == {
        ("reflected", "__rmul__"),
        ("forward", "__rsub__"),
    }


def test_a_failure_is_shrunk():
    (mistake,) = check_engine(changed("slopes", "child.grad +=", "child.grad =")[0]).mistakes
    assert len(mistake.trial.expression.terms) == 2


def test_their_own_class_comes_before_an_imported_value():
    source, _ = changed("recursive", "self.d +=", "self.d =")
    assert not check_engine("from micrograd_plus import Value\n" + source).ok


def test_every_closure_that_overwrites_is_listed():
    source = SOURCES["closures"]
    lines = {number for number, line in enumerate(source.splitlines(), 1) if ".grad +=" in line}
    report = check_engine(source.replace(".grad +=", ".grad ="))
    assert {(each.kind, each.line) for each in report.mistakes} == {("overwrite", line) for line in lines}


def test_the_operations_are_found():
    found = set(check_engine(SOURCES["slopes"]).operations)
    assert {"2 ** a", "a ** b", "abs(a)", "a.gelu()", "a.cube()", "a.square()", "a.maximum(b)"} <= found
    assert not {"a.detach()", "a.step()", "a.save()", "sigmoid(a)"} & found
    assert set(check_engine(SOURCES["recursive"]).operations) == {"a + b", "a * b", "sin(a)"}
    assert "a.sqrt()" in check_engine(SOURCES["table"]).operations


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("closures", ["recursion limit", "a ** b", "second backward"], ["every path", "wrapped"]),
        ("slopes", [], ["recursion limit", "exponent"]),
        ("recursive", ["every path", "wrapped"], ["second backward"]),
        ("switch", ["NotImplementedError"], ["recursion limit", "second backward"]),
    ],
)
def test_limits_are_notes(name, present, absent):
    notes = " ".join(check_engine(SOURCES[name]).notes)
    assert all(words in notes for words in present) and not any(words in notes for words in absent), notes


def test_a_class_can_be_checked_in_place():
    class Number:
        def __init__(self, data, edges=()):
            self.data, self.edges, self.grad = data, edges, 0

        def __mul__(self, other):
            return Number(self.data * other.data, [(self, other.data), (other, self.data)])

    def slopes_of(result, share=1):
        found = {result: share}
        for source, local in result.edges:
            for node, slope in slopes_of(source, share * local).items():
                found[node] = found.get(node, 0) + slope
        return found

    def hasty(result):
        result.grad = 1
        for source, local in result.edges:
            source.grad += local

    assert check_engine(Number, backward=slopes_of).ok
    assert not check_engine(Number, backward=hasty).ok


def test_our_own_engine_and_micrograd_pass():
    assert check_engine(mp.Value).ok
    assert check_engine(pytest.importorskip("micrograd.engine").Value).ok


def test_text_from_a_notebook_or_from_windows():
    source, line = changed("adding", "source.grad +=", "source.grad =")
    report = check_engine(
        "\ufeff%matplotlib inline\r\n!pip install graphviz\r\n" + source.replace("\n", "\r\n")
    )
    assert [mistake.line for mistake in report.mistakes] == [line + 2]


def test_of_several_classes_one_must_be_named():
    source = SOURCES["recursive"] + SOURCES["recursive"].replace("Var", "Other").replace(
        "def sin", "def wave"
    )
    assert "--class" in str(check_engine(source))
    assert check_engine(source, name="Var").ok
    assert not check_engine(source, name="Missing").ok


def test_a_class_typed_at_the_prompt_has_no_source_but_has_lines():
    source, line = changed("adding", "self.grad = 1", "while self: pass")
    exec(source, namespace := {})
    assert [(each.kind, each.line) for each in check_engine(namespace["Value"]).mistakes] == [
        ("endless", line)
    ]


def test_operators_inherited_from_float_are_not_the_writers():
    class Number(float):
        grad, edges, data = 0.0, (), property(float)

        def __mul__(self, other):
            product = Number(float(self) * float(other))
            product.edges = [(a, float(b)) for a, b in [(self, other), (other, self)] if type(a) is Number]
            return product

        __rmul__ = __mul__

        def backward(self, share=1.0):
            self.grad += share
            for source, local in self.edges:
                source.backward(share * local)

    report = check_engine(Number)
    assert report.ok and report.operations == ["a * b", "a * 2", "2 * a"]


def test_a_method_that_cannot_be_checked_is_not_passed_in_silence():
    clip = "    def clip(self, low, high):\n        return Value(min(max(self.data, low), high))\n\n"
    report = check_engine(SOURCES["closures"].replace("    def __mul__", f"{clip}    def __mul__", 1))
    assert report.ok and any("not checked: clip" in note for note in report.notes)
