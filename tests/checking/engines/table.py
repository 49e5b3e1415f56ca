"""Operations are rows of a table, attached after the class. A function beside it walks a tape."""

import math

TAPE = []
RULES = {}


class Value:
    def __init__(self, data, requires_grad=False):
        self.data, self.requires_grad = data, requires_grad
        self.grad = 0.0

    def receive(self, share):
        if self.requires_grad:
            self.grad += share


def register(name, forward, *rules):
    def method(*nodes):
        nodes = [node if isinstance(node, Value) else Value(node) for node in nodes]
        out = Value(forward(*[node.data for node in nodes]), requires_grad=True)
        TAPE.append((name, out, nodes))
        return out

    RULES[name] = rules
    setattr(Value, name, method)


register(
    "__add__",
    lambda a, b: a + b,
    lambda up, a, b: up,
    lambda up, a, b: up * 1,
)
register(
    "__mul__",
    lambda a, b: a * b,
    lambda up, a, b: up * b,
    lambda up, a, b: up * a,
)
register(
    "sqrt",
    math.sqrt,
    lambda up, x: up / (2 * math.sqrt(x)),
)
for sign in "add", "mul":
    setattr(Value, f"__r{sign}__", getattr(Value, f"__{sign}__"))


def backward(result):
    result.grad = 1.0
    while TAPE:
        name, out, nodes = TAPE.pop()
        for node, rule in zip(nodes, RULES[name]):
            node.receive(rule(out.grad, *[each.data for each in nodes]))


x = Value(float(input("x? ")), requires_grad=True)
backward(x * x)
assert x.grad == 2 * x.data
