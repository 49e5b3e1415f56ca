import micrograd_plus as mp
from tests.lessons.harness import LessonChecks

WRONG = {
    "4.1": ["slope = 8", "slope = 12", "slope = 20"],
    "4.2": [
        'graph = {"x": [], "s": ("x", 10), "y": 9}',
        'graph = {"x": [], "s": [("x", 5)], "y": [("s", 1), ("x", -1)]}',
        'graph = {"x": [], "s": [("x", 5), ("x", 5)], "y": [("s", 1), ("x", 1)]}',
        'graph = {"x": [], "s": [("x", 4), ("x", 6)], "y": [("s", 1), ("x", -1)]}',
        'graph = {"x": [], "s": [("x", 4), ("x", 4)], "y": [("s", 1), ("x", 1)]}',
        'graph = {"x": [], "s": [("x", 5), ("x", 5)], "y": [("s", 1), ("x", 1), ("x", -2)]}',
        'graph = {"x": [], "y": [("s", 1), ("x", -1)], "s": [("x", 5), ("x", 5)]}',
    ],
    "4.3": [
        "def sum_over_paths(graph, node, leaf): return sum(local for _, local in graph[node])",
        "def sum_over_paths(graph, node, leaf): return 4",
        "def sum_over_paths(graph, node, leaf): return backpropagate(graph)[leaf]",
        "def sum_over_paths(g, n, leaf): return sum(d * sum_over_paths(g, s, leaf) for s, d in g[n]) or 1",
    ],
}
RIGHT = {
    "4.1": ["slope = 14.002"],
    "4.2": ['graph = {"x": (), "s": [["x", 5.0]] * 2, "y": (("x", -1), ("s", 1))}'],
    "4.3": [
        "def sum_over_paths(g, n, x): return n == x or sum(d * sum_over_paths(g, s, x) for s, d in g[n])"
    ],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [4, 3, 14]


def test_the_gradient_is_a_sum_over_paths(lesson):
    lesson.says("= 1 + 3 = 4")
    story = mp.explain(lesson.b)
    assert sorted(path.product for path in story.why(lesson.x).paths) == [1, 3]
    assert "b → a → x" in lesson.printed
    lesson.says("It goes from 0 to 1, and then from 1 to 4")
    assert [step.total for step in story.steps if step.source is lesson.x] == [1, 4]


def test_overwriting_is_right_only_without_a_fork(lesson):
    tree = {"u": [], "v": [], "p": [("u", 2), ("v", -3)], "y": [("p", 5)]}
    assert lesson.overwriting(tree) == lesson.backpropagate(tree) == {"u": 10, "v": -15, "p": 5, "y": 1}


def test_the_three_methods_side_by_side(lesson):
    lesson.says("It gets 4, which is right")
    lesson.says("$t$ gets $4 × 2 = 8$")
    assert [row[1:] for row in lesson.results] == [(3, 6), (4, 6 + 8), (4, 8)]
    assert (lesson.x.grad, lesson.t.grad) == (4, 8)


def test_paths_double_while_edges_add_up(lesson):
    lesson.says("each step doubles the number of paths, and yet it adds only two edges")
    assert list(lesson.paths) == [2**length for length in lesson.lengths]
    assert list(lesson.edges) == [2 * length for length in lesson.lengths]
    lesson.says("in 100 steps")
    assert (lesson.start.grad, 100) == (lesson.paths[-1], lesson.edges[-1])
    lesson.says("more than 35 years")
    assert int(lesson.start.grad / 1e6 / (365.25 * 24 * 3600)) == 35


def test_both_leaves_of_the_quiz_are_forks(lesson):
    assert [mp.explain(lesson.out).why(leaf).count for leaf in (lesson.u, lesson.v)] == [2, 2]


def test_a_leaf_adds_up_across_passes(lesson):
    assert lesson.printed.endswith("4.0\n8.0")


def test_the_working_of_the_first_exercise(lesson):
    lesson.says("$a$ gets $1 + 3 = 4$")
    lesson.says("$x$ gets 6 from $c$, and $4 × 2 = 8$ from $a$")
    x = mp.Value(3)
    a = 2 * x
    story = mp.explain(a * x + a)
    received = [[step.contribution for step in story.steps if step.source is node] for node in (a, x)]
    assert received == [[1, 3], [6, 8]]
    assert story.why(x).count == 3
