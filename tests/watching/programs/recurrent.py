"""A recurrent net that should remember the first of thirty bits."""

import random

from micrograd_plus import Value

rng = random.Random(1)


class Cell:
    def __init__(self, size):
        self.from_input = [Value(rng.uniform(-1, 1)) for _ in range(size)]
        self.from_state = [[Value(rng.uniform(-0.6, 0.6)) for _ in range(size)] for _ in range(size)]
        self.bias = [Value(0.0) for _ in range(size)]

    def __call__(self, bit, state):
        recalled = [sum(w * s for w, s in zip(row, state)) for row in self.from_state]
        drive = [u * bit + r + b for u, r, b in zip(self.from_input, recalled, self.bias)]
        return [d.tanh() for d in drive]


cell = Cell(6)
readout = [Value(rng.uniform(-1, 1)) for _ in range(6)]
bits = [rng.choice([-1, 1]) for _ in range(30)]


def forward():
    state = [0.0] * 6
    for bit in bits:
        state = cell(bit, state)
    answer = sum(w * s for w, s in zip(readout, state))
    error = (answer - bits[0]) ** 2
    return error


if __name__ == "__main__":
    forward().backward()
