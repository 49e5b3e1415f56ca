"""A recurrent network in plain lists. Can it remember the first number that it saw?"""

import random

from micrograd_plus import Value

random.seed(1)
W = [[Value(random.gauss(0, 0.3)) for _ in range(6)] for _ in range(6)]
u = [Value(random.gauss(0, 1)) for _ in range(6)]
v = [Value(random.gauss(0, 1)) for _ in range(6)]


def dot(a, b):
    return sum(p * q for p, q in zip(a, b))


state = [0.0] * 6
for x in [1, 0, -1, 1, 1, 0, -1, 0]:
    mixed = [dot(row, state) for row in W]
    state = [(m + w * x).tanh() for m, w in zip(mixed, u)]
guess = dot(v, state)
loss = (guess - 1) ** 2
loss.backward()
