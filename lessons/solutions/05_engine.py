# %% [markdown]
# # Solutions to lesson 5

# %% hint 5.1 [markdown]
# Dividing by $b$ is multiplying by $1 / b$, and you know the slope of a product. Copy the shape of
# `__mul__`: a list of two pairs, whose local derivatives are plain numbers made from `a.data` and `b.data`.


# %% solution 5.1
def divide(a, b):
    edges = [(a, 1 / b.data), (b, -a.data / b.data**2)]
    return Number(a.data / b.data, edges)


# %% solution 5.1 [markdown]
# Name this `__truediv__`, put it in the class, and `a / b` works. Neither `in_order` nor `backward` has to
# change.

# %% check 5.1
for case in (3, 2), (-1.5, 0.7):
    numbers, values = [Number(n) for n in case], [Value(n) for n in case]
    quotient, true = divide(*numbers), values[0] / values[1]
    assert isinstance(quotient, Number), "Return a Number, so that the result remembers how it was made."
    assert abs(quotient.data - true.data) < 1e-9, (
        f"At a, b = {case}, the quotient is {true:g}, and you get {quotient.data:g}."
    )
    assert all(isinstance(local, int | float) for _, local in quotient.edges), (
        "Each edge is a source and then a plain number, made from a.data and b.data."
    )
    backward(quotient)
    true.backward()
    for name, got, wanted in zip("ab", numbers, values):
        assert abs(got.grad - wanted.grad) < 1e-9, (
            f"At a, b = {case}, the slope with respect to {name} is {wanted.grad:g}, and you get "
            f"{got.grad:g}."
        )

# %% hint 5.2 [markdown]
# If `x` moves 6 times as fast as `out`, then `out` moves a sixth as fast as `x`. That gives the local
# derivative. A rule returns it multiplied by the upstream gradient.


# %% solution 5.2
def root_rule(grad, out, x):
    return grad / (2 * out)


# %% solution 5.2 [markdown]
# This is the rule for `sqrt` in the real engine's table. It is why rules are given `out`: the forward pass
# has already done the hard work of finding the root.

# %% check 5.2
for at in 9.0, 1.7:
    wanted, got = mp.grad(mp.sqrt)(at), root_rule(1.0, mp.sqrt(at), at)
    assert abs(got - wanted) < 1e-9, f"At x = {at:g} the slope is {wanted:g}, and your rule gives {got:g}."
    got = root_rule(5.0, mp.sqrt(at), at)
    assert abs(got - 5 * wanted) < 1e-9, (
        "The local derivative is right. Now multiply it by the upstream gradient."
    )

# %% hint 5.3 [markdown]
# Before the pass begins, set a gradient back to 0 for each node of `order` that has edges.


# %% solution 5.3
def careful_backward(result):
    order = in_order(result)
    for node in order:
        if node.edges:
            node.grad = 0
    result.grad = 1
    for node in reversed(order):
        for source, local in node.edges:
            source.grad += node.grad * local


# %% solution 5.3 [markdown]
# An inner node's gradient is working-out for one pass, so it must be wiped. A leaf's gradient is the
# answer, and adding answers is useful: when many examples use one weight, its gradient is the sum of what
# they all send back.

# %% check 5.3
numbers, values = (Number(2), Number(3)), (Value(2), Value(3))
results = formula(*numbers), formula(*values)
for passes in 1, 2, 3:
    careful_backward(results[0])
    results[1].backward()
    for name, number, value in zip("ab", numbers, values):
        message = f"After pass {passes}, the leaf {name} should hold {value.grad:g}, not {number.grad:g}."
        assert abs(number.grad - value.grad) < 1e-9, message


# %% starter 5.4
# Part 1, from lesson 5: numbers that remember how they were made.
class Number:
    def __init__(self, data, edges=()):
        self.data = data
        self.edges = edges  # pairs of (source, local derivative)
        self.grad = 0

    def __add__(self, other):
        return ...

    def __sub__(self, other):
        return ...

    def __mul__(self, other):
        return ...

    def __pow__(self, n):  # n is a plain number
        return ...

    def relu(self):
        return ...

    def backward(self):
        order = ...  # every node behind this one, each after its sources
        self.grad = ...
        for node in reversed(order):
            for source, local in node.edges:
                source.grad = ...


# %% hint 5.4 [markdown]
# Each operation returns a new `Number`, with its value and a list of pairs `(source, local derivative)`. A
# power has only one edge, since `n` is no node. For `order`, write a helper that places a node's sources
# before the node itself, and skips any node that it has seen.


# %% solution 5.4
# Part 1, from lesson 5: numbers that remember how they were made.
class Number:
    def __init__(self, data, edges=()):
        self.data = data
        self.edges = edges  # pairs of (source, local derivative)
        self.grad = 0

    def __add__(self, other):
        return Number(self.data + other.data, [(self, 1), (other, 1)])

    def __sub__(self, other):
        return Number(self.data - other.data, [(self, 1), (other, -1)])

    def __mul__(self, other):
        edges = [(self, other.data), (other, self.data)]
        return Number(self.data * other.data, edges)

    def __pow__(self, n):  # n is a plain number
        local = n * self.data ** (n - 1) if n != 0 else 0
        return Number(self.data**n, [(self, local)])

    def relu(self):
        return Number(max(self.data, 0), [(self, 1 if self.data > 0 else 0)])

    def backward(self):
        order, seen = [], set()

        def place(node):
            if node not in seen:
                seen.add(node)
                for source, _ in node.edges:
                    place(source)
                order.append(node)

        place(self)
        self.grad = 1
        for node in reversed(order):
            for source, local in node.edges:
                source.grad += node.grad * local


# %% solution 5.4 [markdown]
# You have written automatic differentiation. Keep the file: the next lesson gives it two more operations, and
# `backward` will never have to change.

# %% check 5.4
report = check_engine(Number)
assert report.ok, report
for operation in "a + b", "a - b", "a * b", "a ** 3", "a.relu()":
    try:
        result = eval(operation, {"a": Number(2), "b": Number(3)})
    except (TypeError, AttributeError, NotImplementedError):
        result = None
    assert isinstance(result, Number), f"Your engine needs {operation}, which later lessons will use."
assert hasattr(result, "data") and hasattr(result, "grad"), "Later lessons need the names .data and .grad."
