"""The first ten minutes: it can only add."""


class Value:
    def __init__(self, data, inputs=()):
        self.data = data
        self.inputs = inputs
        self.grad = 0

    def __add__(self, other):
        return Value(self.data + other.data, (self, other))

    def depth(self):
        return 1 + max((node.depth() for node in self.inputs), default=0)

    def backward(self):
        nodes = [self]
        for node in nodes:
            nodes += [each for each in dict.fromkeys(node.inputs) if each not in nodes]
        self.grad = 1
        for node in sorted(nodes, key=Value.depth, reverse=True):
            for source in node.inputs:
                source.grad += node.grad
