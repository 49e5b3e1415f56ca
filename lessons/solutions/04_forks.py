# %% [markdown]
# # Solutions to lesson 4

# %% hint 4.1 [markdown]
# Both $x$ and $a$ are forks. Find the whole gradient of $a$ first, from $y$ and from $c$. Then $x$ gets one
# contribution from $c$ and one from $a$.

# %% solution 4.1
slope = 14

# %% solution 4.1 [markdown]
# Forward, $a = 6$. Backward, $c$ gets 1, and $a$ gets $1 + 3 = 4$. Then $x$ gets 6 from $c$, and $4 × 2 = 8$
# from $a$, which makes 14.

# %% check 4.1
wanted = mp.grad(lambda x: 2 * x * x + 2 * x)(3.0)
assert not 0 < slope < wanted - 0.05, (
    "That is too small. There are three paths from x to y: have you added them all?"
)
assert abs(slope - wanted) < 0.05, "Multiply along each of the three paths, and count each path once."

# %% hint 4.2 [markdown]
# Each entry is a list of pairs such as `("x", 3)`: a source, and the local derivative on that edge. In a
# product, the local derivative is the value of the other factor.

# %% solution 4.2
graph = {
    "x": [],
    "s": [("x", 5), ("x", 5)],
    "y": [("s", 1), ("x", -1)],
}

# %% solution 4.2 [markdown]
# The gradient of $x$ is $5 + 5 - 1 = 9$. The two edges into $s$ are the two strips of the square in lesson
# 2: the slope $2x$ was a fork all along.

# %% check 4.2
for edges in graph.values():
    assert isinstance(edges, list | tuple) and all(isinstance(edge, list | tuple) for edge in edges), (
        'Give each node a list of pairs, such as [("x", 3)].'
    )
assert list(graph) == ["x", "s", "y"], "List the nodes x, s and y, in the order in which they are made."
assert not graph["x"], "x is a leaf, so no edge leads into it."
assert [source for source, _ in graph["s"]] == ["x", "x"], "x is used twice in x * x, so s needs two edges."
for (_, local), wanted in zip(graph["s"], mp.grad(lambda u, v: u * v, (0, 1))(5.0, 5.0)):
    assert local == wanted, (
        f"An edge into s has {local}. In a product, it should have the other factor's value."
    )
assert sorted(source for source, _ in graph["y"]) == ["s", "x"], "y needs one edge from s and one from x."
for source, wanted in zip("sx", mp.grad(lambda s, x: s - x, (0, 1))(25.0, 5.0)):
    assert dict(graph["y"])[source] == wanted, f"If only {source} grows by 1, how far does s - x move?"

# %% hint 4.3 [markdown]
# For each `source, local` in `graph[node]`, the chain rule gives `local` times the slope of `source` with
# respect to `leaf`. The function can find that slope by calling itself.


# %% solution 4.3
def sum_over_paths(graph, node, leaf):
    if node == leaf:
        return 1
    total = 0
    for source, local in graph[node]:
        total += local * sum_over_paths(graph, source, leaf)
    return total


# %% solution 4.3 [markdown]
# This is right, because it never passes on a running total. But it does walk every path, so on the 50
# additions it would run for years. Going in topological order is what makes the right answer quick as well.

# %% check 4.3
two_leaves = {"u": [], "v": [], "p": [("u", 2), ("v", 3)], "q": [("p", 5), ("u", -1), ("p", 2)]}
for name, case in ("fork", fork), ("deeper", deeper), ("a graph with two leaves", two_leaves):
    nodes = list(case)
    for count, node in enumerate(nodes, 1):
        slopes = backpropagate({each: case[each] for each in nodes[:count]})
        for leaf in (each for each in slopes if not case[each]):
            got = sum_over_paths(case, node, leaf)
            assert got == slopes[leaf], (
                f"In {name}, the slope of {node} with respect to {leaf} is {slopes[leaf]}, and you get {got}."
            )
