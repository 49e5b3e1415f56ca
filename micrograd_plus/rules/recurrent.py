"""An LSTM's whole pass along a sequence, as one operation. A node for each gate is about three times slower.

Each example is a column here: x is (time, inputs, batch), and h and c are (units, batch). The result is
(time, 6, units, batch). For each moment it holds the four gates, then c and h, since the rule needs them all.
"""

from typing import Any

import numpy as np

from .checks import QUIET, all_finite
from .linear import concatenate, reshape, total, transpose
from .operation import Operand, Variadic
from .pointwise import tanh

GATES, CELL, HIDDEN = slice(4), 4, 5


def _lstm(x: Any, h: Any, c: Any, weight_ih: Any, weight_hh: Any, bias: Any) -> Any:
    out = np.empty((len(x), 6, *h.shape), np.result_type(x, h, c, weight_ih, weight_hh, bias))
    # tanh(z) is 2 · sigmoid(2z) − 1, so with these factors in the weights, one exp serves all four gates.
    factors = np.array([[-1], [-1], [-2], [-1]], out.dtype).repeat(len(h), 0)
    weights = np.concatenate([weight_ih, weight_hh, bias[:, None]], 1) * factors
    QUIET.copy().run(_run, out, x, h, c, weights)  # where exp overflows, a gate is rightly 0
    if not all_finite(out[-1]):  # a NaN anywhere would have reached the end
        raise FloatingPointError
    return out


def _run(out: Any, x: Any, h: Any, c: Any, weights: Any) -> None:
    column = np.ones((weights.shape[1], h.shape[1]), out.dtype)  # x, then h, then a 1 for the bias
    for now, inputs in zip(out, x):
        column[: len(inputs)], column[len(inputs) : -1] = inputs, h
        gates = now[GATES].reshape(len(weights), h.shape[1])
        np.exp(weights.dot(column, gates), gates)
        gates += 1
        np.divide(1, gates, gates)
        write, keep, new, show = now[0], now[1], now[2], now[3]
        new += new - 1
        c = np.add(keep * c, write * new, now[CELL])
        h = np.multiply(show, np.tanh(c), now[HIDDEN])


def _lstm_rule(grad: Operand, out: Operand, *inputs: Operand) -> list[Operand]:
    """Backpropagation through time. Only what must wait for the moment after it is inside the loop."""
    x, first_h, first_c, weight_ih, weight_hh, _ = inputs
    time, batch = len(x), x.shape[2]
    write, keep, new, show, c, h = (out[:, part] for part in range(6))
    squashed = tanh(c)
    h_by_c = show * (1 - squashed * squashed)
    gates = reshape(out[:, GATES], (time, len(weight_hh), batch))
    is_tanh = np.array([[0], [0], [1], [0]], out.dtype).repeat(len(first_h), 0).repeat(batch, 1)
    slopes = (1 - gates) * (gates + is_tanh)  # s · (1 − s) for a sigmoid, and 1 − t² for a tanh
    partners = concatenate(new, concatenate(first_c[None], c[:-1], 0), write, squashed, 1)
    for_gates = reshape(grad[:, GATES], gates.shape)  # zeros, unless this is a second derivative

    for_h = for_c = 0.0
    for_sums, backwards = [], weight_hh.mT
    for t in reversed(range(time)):
        for_h = grad[t, HIDDEN] + for_h
        for_c = grad[t, CELL] + for_c + for_h * h_by_c[t]
        for_sums.append((concatenate(for_c, for_c, for_c, for_h, 0) * partners[t] + for_gates[t]) * slopes[t])
        for_h, for_c = backwards @ for_sums[-1], for_c * keep[t]

    def as_rows(moments: Operand) -> Operand:
        return reshape(transpose(moments, (0, 2, 1)), (time * batch, moments.shape[1]))

    columns = concatenate(*reversed(for_sums), 1)
    for_x = transpose(reshape(weight_ih.mT @ columns, (x.shape[1], time, batch)), (1, 0, 2))
    earlier_h = concatenate(first_h[None], h[:-1], 0)
    return [
        for_x,
        for_h,
        for_c,
        columns @ as_rows(x),
        columns @ as_rows(earlier_h),
        total(columns, (1,), False),
    ]


lstm = Variadic("lstm", None, _lstm, _lstm_rule)
