import asyncio
import linecache
import os
import subprocess
import sys
import threading
import weakref
from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.narration.recording import Recording
from micrograd_plus.watching import log
from tests.pictured import boxes


def nested(span):
    """The tree as titles: a span with children is a pair."""
    return (span.title, [nested(child) for child in span.children]) if span.children else span.title


def tree(_root):
    return [nested(child) for child in Recording(_root).tree.children]


def double(a):
    twice = 2 * a
    return twice


def test_statements_calls_loops_and_turns():
    x = Value(1.0)
    with mp.watch():
        y = x + 1
        for i in range(3):
            if i == 1:
                continue
            y = double(
                y,
            )
        z = y.tanh()
    turn = [("y", [("double", ["twice"])])]
    assert tree(z) == ["y", ("for i in range(3)", [("turn 1", turn), ("turn 3", turn)]), "z"]


def test_a_loop_that_runs_twice_is_two_loops():
    y = Value(1.0)
    with mp.watch():
        for _ in range(2):
            count = 0
            while count < 2:
                y = y * 2
                count += 1
    inner = [("while count < 2", [("turn 1", ["y"]), ("turn 2", ["y"])])]
    assert tree(y) == [("for _ in range(2)", [("turn 1", inner), ("turn 2", inner)])]


def test_each_kind_of_target_names_its_nodes():
    class Holder:
        pass

    def run(x):
        held, rows, table = Holder(), [], {}
        held.a = x * 2
        rows.append(held.a * 2)
        table["k", 1] = rows[0] * 2
        p, q = table["k", 1] * 2, [[x * 3], [x * 4]]
        return p + q[0][0] + q[1][0]

    with mp.watch():
        result = run(Value(1.0, label="x"))
    names = set(Recording(result).names.of.values())
    assert {"held.a", "rows[0]", 'table["k", 1]', "p", "q[1][0]"} <= names


def test_an_object_names_the_nodes_that_it_holds():
    class Point:
        def __init__(self, x, y):
            self.x, self.y = x, y

    rates = namedtuple("Rates", "up down")(Value(2.0), Value(3.0))
    with mp.watch():
        at = Point(Value(1.0), Value(2.0))
        at = Point(at.x * rates.up, at.y * rates.down)
        area = at.x * at.y
    names = set(Recording(area).names.of.values())
    assert names == {"rates.up", "rates.down", "at.x#1", "at.y#1", "at.x", "at.y", "area"}


def test_statements_that_share_a_line_are_told_apart():
    scope = {"mp": mp, "double": double, "x": Value(1.0)}
    lines = [
        "with mp.watch():",
        " a = double(x); n = 2; b = [a * n, a + 1]; c = sum(b)",
        " d = c * 2; d = d + 1",
    ]
    linecache.cache["<shared>"] = 0, None, [f"{line}\n" for line in lines], "<shared>"
    exec(compile("\n".join(lines), "<shared>", "exec"), scope)
    recording = Recording(scope["d"])
    assert tree(scope["d"]) == [("a", [("double", ["twice"])]), "b", "c", "d"]
    assert list(map(recording.count_operations, recording.tree.children)) == [1, 2, 2, 2]


def test_a_variable_that_is_assigned_again_is_numbered():
    h = Value(1.0, label="start")
    with mp.watch():
        for _ in range(3):
            h = h.tanh()
    assert list(map(Recording(h).name, Recording(h).nodes)) == ["start", "h#1", "h#2", "h"]


def test_weights_keep_their_names_when_their_function_has_returned():
    def build():
        W2 = [[Value(float(i + j)) for j in range(2)] for i in range(2)]
        with mp.watch():
            return sum(w * w for row in W2 for w in row)

    assert mp.explain(build()).why("W2[1][1]").total == 4


def test_generators_coroutines_and_recursion():
    def powers(x):
        for _ in range(2):
            x = x * x
            yield x

    async def later(x):
        await asyncio.sleep(0)
        return x + 1

    def down(x, n):
        return down(x * 2, n - 1) if n else x

    x = Value(1.1)
    with mp.watch():
        a = sum(powers(x))
        b = asyncio.run(later(a))
        c = down(b, 50)
    titles = [span.title for span in Recording(c).tree.walk()]
    assert (titles.count("powers"), titles.count("later"), titles.count("down")) == (2, 1, 50)
    assert len(mp.explain(c).outline().splitlines()) < 15


def test_an_error_passes_through_and_leaves_nothing_on():
    before, x = (sys.gettrace(), sys.settrace), Value(-1.0)
    kept = []

    def fails():
        kept.append(x * 2)
        return x.log()

    with pytest.raises(mp.MicrogradError), mp.watch():
        fails()
    assert (sys.gettrace(), sys.settrace) == before
    assert Recording(kept[0]).is_watched
    assert not Recording(double(x)).is_watched


def test_a_picture_can_be_drawn_inside_the_block_and_blocks_may_nest():
    x = Value(1.0)
    with mp.watch():
        with mp.watch():
            a = x * 2 + 1
        early = boxes(mp.draw(a.tanh(), detail="code").svg())
        b = a * a
    assert {"x", "a"} < set(early)
    assert tree(b) == ["a", "b"]


def test_our_modules_are_calls_in_the_same_tree():
    class Block(nn.Module):
        def __init__(self):
            self.dense = nn.Dense(3, "relu")

        def forward(self, x):
            h = self.dense(x)
            return h + x

    block, x = Block(), Tensor(np.ones(3))
    block(x)
    with mp.watch():
        y = block(x)
        loss = y.sum()
    assert tree(loss) == [("y", [("Block", [("h", ["Dense"]), "return"])]), "loss"]
    assert "h" in boxes(mp.draw(loss, inside="Block").svg())
    assert "Block" in boxes(mp.draw(loss, detail="model").svg())


def test_inside_one_of_our_networks_are_its_neurons():
    model = nn.MLP(3, [6, 6, 1])
    with mp.watch():
        loss = sum(model([1, 2, i]) ** 2 for i in range(3))
    assert mp.draw(loss, inside="MLP").svg().count('class="node neuron') == 13


def test_two_threads_watch_apart():
    results, barrier = {}, threading.Barrier(2, timeout=10)

    def first():
        with mp.watch():
            a = (barrier.wait(), Value(1.0) * 2, barrier.wait())[1]
        results["a"] = a

    def second():
        with mp.watch():
            b = (barrier.wait(), Value(1.0) * 2, barrier.wait())[1]
        results["b"] = b

    threads = [threading.Thread(target=each) for each in (first, second)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (tree(results["a"]), tree(results["b"])) == (["a"], ["b"])


def test_notes_keep_no_graph_alive_and_go_when_it_has():
    w, dropped = Value(1.0), [None]
    with mp.watch():
        kept = w * 3
        for _ in range(500):
            dropped[0] = double(w)
    gone = weakref.ref(dropped.pop())
    assert gone() is None
    before = len(log.notes)
    log.clear_out()
    assert len(log.notes) <= before - 1500
    assert tree(kept) == ["kept"]


def test_watching_runs_none_of_the_users_code():
    reads = []

    class Spy:
        def __getattr__(self, name):
            reads.append(name)

        def __setitem__(self, key, thing):
            self.thing = thing

        def __getitem__(self, key):
            reads.append(key)

    spy = Spy()
    with mp.watch():
        spy[0] = Value(1.0) * 2
    mp.explain(spy.thing).outline()
    assert reads == []


def test_code_with_no_source_is_known_by_what_it_assigns():
    scope = {"mp": mp, "x": Value(1.0)}
    exec(
        "with mp.watch():\n a = [x * i for i in (1, 2)]\n for i in (1, 2):\n  x = x + a[1]\n y = x * a[0]",
        scope,
    )
    assert tree(scope["y"]) == ["a", ("for i in …", [("turn 1", ["x"]), ("turn 2", ["x"])]), "y"]


SCRIPT = """\
import micrograd_plus as mp

def square(a):
    squared = a * a
    return squared

x = mp.Value(2.0)
with mp.watch():
    first = square(x)
    {pause}
    second = square(first); second.label = "secret"
    for i in range(2): second = second + 1
last = second * 2
print([span.title for span in mp.explain(last).recording.tree.walk()], mp.explain(last).outline())
"""
TITLES = "['program', 'first', 'square', 'squared', 'second', 'square', 'squared', 'second']"


def python(folder, *arguments, typed=""):
    root = str(Path(mp.__file__).parent.parent)
    options = {
        "cwd": folder,
        "env": os.environ | {"PYTHONPATH": root, "PYTHONUTF8": "1", "IPYTHONDIR": str(folder)},
        "encoding": "utf-8",
    }
    done = subprocess.run(
        [sys.executable, *arguments], input=typed, capture_output=True, timeout=60, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_debugger_that_starts_inside_the_block_and_watch_both_work(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT.format(pause="breakpoint()"))
    printed = python(tmp_path, "script.py", typed="b 5\nc\np squared.data\ncl 1\nn\nc\n")
    assert "16.0" in printed
    assert TITLES in printed
    assert "secret" not in printed.partition("Computed")[2]


def test_a_debugger_that_was_there_first_still_stops(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT.format(pause="pass"))
    typed = "b 5\nb 13\nc\np squared.data\nc\np squared.data\nc\np second.data\nc\nq\n"
    printed = python(tmp_path, "-m", "pdb", "script.py", typed=typed)
    assert all(part in printed for part in ("4.0", "16.0", "18.0", TITLES))


def test_coverage_still_sees_every_line(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT.format(pause="pass"))
    assert TITLES in python(tmp_path, "-m", "coverage", "run", "--include=script.py", "script.py")
    assert python(tmp_path, "-m", "coverage", "report", "--format=total").strip() == "100"


def test_in_a_notebook_across_cells(tmp_path):
    pytest.importorskip("IPython")
    cells = [
        "import micrograd_plus as mp\nW = [mp.Value(1.0), mp.Value(2.0), mp.Value(3.0)]",
        "def f():\n    squares = [w * w for w in W]\n    return sum(squares)",
        "for p in W:\n    if p.data == 2: break",
        "with mp.watch():\n    loss = f()",
        "e = mp.explain(loss)",
        "print(e.outline(), e.recording.tree.children[0].statement.file, e.recording.name(p))",
    ]
    run = (
        f"import IPython; shell = IPython.InteractiveShell()\nfor cell in {cells}: shell.run_cell(cell, True)"
    )
    printed = python(tmp_path, "-c", run)
    assert "squares = [w * w for w in W]" in printed
    assert printed.split()[-3:] == ["cell", "[4]", "W[1]"]


def test_every_statement_is_seen_after_an_error_that_is_kept():
    def step(xs, bend, floor):
        logs = [(x - floor).log() for x in xs]
        bent = [bend(x) for x in logs]
        return bent[0] + bent[1]

    xs = [Value(2.0), Value(3.0)]
    with mp.watch():
        a = step(xs, mp.tanh, 0) + step(xs, mp.tanh, 0)
        with pytest.raises(mp.MicrogradError) as kept:
            step(xs, mp.tanh, 9)
        b = step(xs, double, 1)
        c = a + b
    assert "log" in kept.value.args[0]
    calls = [("double", ["twice"])] * 2
    assert tree(c)[1:] == [("b", [("step", ["logs", ("bent", calls), "return"])]), "c"]


def test_calls_that_the_library_makes_for_the_user_are_seen():
    t = Tensor([1.0, 2.0])
    with mp.watch():
        rows = mp.stack([double(row) for row in t])
        slope = mp.grad(double)(rows.sum()) * rows[0]
    assert tree(slope)[0] == ("rows", [("double", ["twice"])] * 2)


def test_a_class_or_a_def_is_no_part_of_the_statement_before_it():
    with mp.watch():
        password = "not for sharing"  # noqa: F841

        class Model:
            w = Value(2.0)

        token = "nor this"  # noqa: F841

        def f(b=Value(3.0)):  # noqa: B008
            return Model.w * b

        y = f()
    texts = [span.statement.text for span in Recording(y).tree.walk() if span.statement]
    assert texts == ["w = Value(2.0)", "y = f()", "return Model.w * b"]


def test_the_methods_that_a_dataclass_writes_are_not_shown():
    @dataclass
    class Scale:
        start: float

        def __post_init__(self):
            self.w = Value(self.start)

    with mp.watch():
        scale = Scale(2.0)
        y = scale.w * 3
    assert tree(y) == [("scale", [("Scale.__post_init__", ["self.w"])]), "y"]


def test_a_node_that_is_returned_beside_other_things_is_no_vector():
    def evaluate(w):
        return w * w, 0.75, {"note": "fine"}

    w = Value(3.0)
    with mp.watch():
        loss, _, _ = evaluate(w)
    assert [span.result.shape for span in Recording(loss).tree.walk() if span.result] == [()] * 3
