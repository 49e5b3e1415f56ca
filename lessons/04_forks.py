# %% [markdown]
# # 4. Forks
#
# *What is the gradient of a number that is used twice?*
#
# In a real network, one input feeds many neurons, and one weight serves for many examples. So a nudge does
# not run down a single chain: it splits up and comes together again. This lesson adds the one rule that you
# still lack. Then it shows the two mistakes that nearly everyone makes when they first turn that rule into
# code.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, quiz, show, table

begin()

# %% [markdown]
# ## Two ways to the result
#
# Here $x$ is used twice: once to make $a$, and once more to make $b$. A node with more than one edge leading
# out of it is a **fork**.

# %%
import micrograd_plus as mp
from micrograd_plus import Value

x = Value(2)
a = 3 * x
b = a + x

# %% hidden
show(
    mp.draw(b, phase="forward"), "Two edges leave $x$. One goes straight to $b$, and one goes by way of $a$."
)

# %% hidden
b.backward()
predict(
    r"Nudge $x$, and think about what reaches $b$. What is $\frac{\partial b}{\partial x}$?",
    x.grad,
    why="You can check it with algebra: $b = 3x + x = 4x$.",
    mistakes={
        3: "That is the way through $a$ alone. The nudge also reaches $b$ along the straight edge.",
        1: "That is the straight edge alone. The nudge also reaches $b$ by way of $a$.",
        b.data: "That is the value of $b$. The question is how fast it changes.",
    },
)

# %% [markdown]
# Follow a nudge of $h$. Along the straight edge it reaches $b$ as it is, and moves $b$ by $h$. Along the
# other way it is tripled first, and moves $b$ by $3h$. Both things happen, so $b$ moves by $h + 3h$.
#
# A route along the edges, from a node to the result, is a **path**. Multiply along each path, as the chain
# rule says. Then *add* the paths:
#
# $$\frac{\partial b}{\partial x} = 1 + 3 = 4$$
#
# You can ask for the paths behind any gradient with `why`. It writes them from the result back.

# %%
print(mp.explain(b).why(x))

# %% hidden
show(mp.draw(b), "The gradient of $x$ is the sum of what comes back along its two edges: $1 + 3$.", main=True)

# %% [markdown]
# The backward pass never has to list the paths. Each edge hands back its upstream gradient times its local
# derivative, as before. Call that the edge's **contribution**. A node starts from 0 and adds up the
# contributions that reach it, and that is why `explain` writes `+=`.

# %% hidden
show(mp.explain(b), "Watch the gradient of $x$. It goes from 0 to 1, and then from 1 to 4.")

# %% [markdown]
# ## The first mistake: forgetting to add
#
# Let's turn this into code. To keep it short, we write the graph down by hand. For each node, we list its
# *sources*, the nodes that it was made from, each with the local derivative on that edge.

# %%
fork = {
    "x": [],
    "a": [("x", 3)],  # a = 3x
    "b": [("a", 1), ("x", 1)],  # b = a + x
}


def overwriting(graph):
    nodes = list(graph)
    grad = dict.fromkeys(nodes, 0)
    grad[nodes[-1]] = 1  # the last node is the result
    for node in reversed(nodes):
        for source, local in graph[node]:
            grad[source] = grad[node] * local
    return grad


# %% hidden
predict(
    "This is the method of lesson 3, with `=` in the inner loop. What gradient does it give for $x$?",
    overwriting(fork)["x"],
    why="First $b$ gives $x$ a 1. Then $a$ writes its 3 over that, and one path is lost.",
    mistakes={
        x.grad: "That is the true gradient. But this code never adds: look at what `=` does the second time.",
        1: "That is what $x$ is given first. The loop goes on to $a$, and assigns to $x$ again.",
    },
)

# %% [markdown]
# There is no error message, and on any graph without a fork the answer is right. That is what makes the
# mistake so easy to miss. The cure is one character: `+=` in place of `=`.

# %% [markdown]
# ## The second mistake: passing it on too soon
#
# Here is a tempting way to write it. Whenever a node receives a contribution, let it pass its gradient
# straight on to its own sources, by having the function call itself. This time we remember to add.


# %%
def hasty(graph):
    def pass_back(node):
        for source, local in graph[node]:
            grad[source] += grad[node] * local
            pass_back(source)

    result = list(graph)[-1]
    grad = dict.fromkeys(graph, 0)
    grad[result] = 1
    pass_back(result)
    return grad


print(hasty(fork))

# %% [markdown]
# It gets 4, which is right. But that fork was at a leaf, which has nothing to pass on. Put one more step in
# front of it, so that $x$ is itself computed, as $x = 2t$.

# %%
deeper = {
    "t": [],
    "x": [("t", 2)],  # x = 2t
    "a": [("x", 3)],  # a = 3x
    "b": [("a", 1), ("x", 1)],  # b = a + x
}


# %% hidden
def deeper_graph():
    t = Value(1)
    x = 2 * t
    a = 3 * x
    b = a + x
    b.backward()
    return t, mp.draw(b)


t, picture = deeper_graph()
show(picture, "The right gradients. The fork is now inside the graph, and $t$ gets $4 × 2 = 8$.")
predict(
    "`hasty` arrives at $x$ twice: first with a contribution of 3, then with 1. What does it give for $t$?",
    hasty(deeper)["t"],
    why="On the first visit $x$ holds 3, and passes on $3 × 2 = 6$. On the second it holds 4, and passes on "
    "$4 × 2 = 8$. So the 3 is counted twice.",
    mistakes={t.grad: "That is the true gradient. But `hasty` passes something on to $t$ at *both* visits."},
)

# %% [markdown]
# ## The right way
#
# The trouble is that $x$ passed its gradient on while part of it had yet to arrive. A node must wait until
# its gradient is complete, and then pass it on *once*.
#
# So put the nodes in a list where each comes after all the nodes that it was made from. Such a list is a
# **topological order**. Go through it backward, and by the time you reach a node, everything that uses it has
# had its turn. One such order comes for free: the order in which the forward pass made the nodes.


# %%
def backpropagate(graph):
    nodes = list(graph)  # in the order they were made
    grad = dict.fromkeys(nodes, 0)
    grad[nodes[-1]] = 1
    for node in reversed(nodes):
        for source, local in graph[node]:
            grad[source] += grad[node] * local
    return grad


# %% [markdown]
# Here are all three methods on both graphs, with the library's answer last.

# %% hidden
methods = {"`overwriting`": overwriting, "`hasty`": hasty, "`backpropagate`": backpropagate}
results = [(name, method(fork)["x"], method(deeper)["t"]) for name, method in methods.items()]
table(["method", "$x$ in `fork`", "$t$ in `deeper`"], [*results, ("`Value.backward`", x.grad, t.grad)])

# %% [markdown]
# Only `backpropagate` gets both right. Its few lines are the whole of backpropagation, and the largest
# networks in the world get their gradients from that same loop.
#
# ## Many paths, few edges
#
# Waiting has a second reward. Add a number to itself, then add that result to itself, and so on. Every node
# is a fork, so each step doubles the number of paths, and yet it adds only two edges.

# %%
start = Value(1)
end = start
for _ in range(50):
    end = end + end

end.backward()
print(f"{start.grad:,.0f}")

# %% [markdown]
# Each path has a product of 1, so that gradient is also the number of paths. At a million paths a second,
# following them one by one would take more than 35 years. The backward pass added them all up in 100 steps,
# one for each edge.


# %% hidden
def paths_and_edges(steps):
    first = last = Value(1)
    for _ in range(steps):
        last = last + last
    story = mp.explain(last)
    return story.why(first).count, sum(step.phase == "backward" for step in story.steps)


lengths = [1, 2, 5, 10, 20, 30, 40, 50]
paths, edges = zip(*map(paths_and_edges, lengths))
figure, axes = plt.subplots()
axes.semilogy(lengths, [float(count) for count in paths], "o-", color="C1", label="paths")
axes.semilogy(lengths, edges, "s-", color="C0", label="edges")
axes.set(xlabel="number of additions", ylabel="how many (in powers of ten)")
axes.legend()
show(figure, "Paths multiply, but edges only add up.")

# %% [markdown]
# ## Your turn
#
# Both leaves are forks in this graph, so each will get two contributions. When you are asked for a gradient,
# give the total so far: what the node held already, plus what has just arrived.

# %%
u, v = Value(3), Value(2)

p = u * v
s = u + v
out = p * s

# %% hidden
quiz(mp.explain(out), "Multiply by the local derivative, and add that to what the node already holds.")

# %% [markdown]
# There is one more thing to keep in mind. A leaf goes on adding even from one call of `backward()` to the
# next, as if the second result were one more branch of a fork. You can see it below. When we come to train a
# neuron, in lesson 7, we will have to set each gradient back to 0 before every pass.

# %%
k = Value(2)
for _ in range(2):
    (3 * k + k).backward()
    print(k.grad)

# %% [markdown]
# You now know all that `Value` knows. In the next lesson you will prove it, by writing your own.
#
# > **The idea.** Multiply along each path and add up the paths, which the backward pass does by letting each
# > node collect all its contributions before it passes anything on.

# %% [markdown]
# ## Exercises
#
# ### 4.1 Three paths
#
# Let $a = 2x$, then $c = a \cdot x$, then $y = c + a$. What is $\frac{\partial y}{\partial x}$ at $x = 3$?
# Draw the graph first.

# %% exercise 4.1
slope = ...

check("4.1", slope=slope)

# %% [markdown]
# ### 4.2 Write a graph down
#
# Write the graph of $s = x \cdot x$ and $y = s - x$ at $x = 5$, in the form that `backpropagate` takes. A
# node that is used twice in one step has two edges.

# %% exercise 4.2
graph = {
    "x": [],
    "s": ...,
    "y": ...,
}

check("4.2", graph=graph)

# %% [markdown]
# ### 4.3 Mend the hasty method
#
# A function that calls itself *can* get the right answer, if it follows each path separately. Return the
# slope of `node` with respect to `leaf`, as a sum over the edges that lead into `node`.


# %% exercise 4.3
def sum_over_paths(graph, node, leaf):
    if node == leaf:
        return 1
    return ...


check("4.3", sum_over_paths=sum_over_paths)

# %% glossary [markdown]
# ## New words
#
# - **fork**: A node that is used more than once, so that several edges lead out of it.
# - **path**: A route along the edges of a graph, from a node to the result.
# - **contribution**: What one edge adds to a gradient: the upstream gradient times the local derivative.
# - **topological order**: A list of nodes in which each comes after all those that it was made from.
