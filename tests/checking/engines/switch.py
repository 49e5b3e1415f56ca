"""A dataclass. backward() looks at each node's operation, sums in a dict, and fills in only the leaves."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np


@dataclass(eq=False)
class Value:
    value: float
    op: str = ""
    args: tuple = ()
    gradient: float | None = None

    def __post_init__(self):
        self.value = np.float32(self.value)

    def __add__(self, other):
        return Value(self.value + other.value, "add", (self, other))

    def __mul__(self, other):
        return Value(self.value * other.value, "mul", (self, other))

    def __neg__(self):
        return Value(-self.value, "neg", (self,))

    def exp(self):
        return Value(np.exp(self.value), "exp", (self,))

    def tanh(self):
        raise NotImplementedError("next week")

    def backward(self):
        graph, todo = {}, [self]
        while todo:
            node = todo.pop()
            if node not in graph:
                graph[node] = node.args
                todo += node.args
        sums = {id(self): 1.0}
        for node in reversed(list(TopologicalSorter(graph).static_order())):
            up = sums.get(id(node), 0.0)
            if node.op == "add":
                shares = [up, up]
            elif node.op == "mul":
                shares = [up * node.args[1].value, up * node.args[0].value]
            elif node.op == "neg":
                shares = [-up]
            elif node.op == "exp":
                shares = [up * node.value]
            else:
                node.gradient = (node.gradient or 0) + up
                continue
            for arg, share in zip(node.args, shares):
                sums[id(arg)] = sums.get(id(arg), 0.0) + share
