"""An LSTM's whole pass along a sequence, as one operation. A node for each gate is about three times slower.

Each example is a column here: x is (time, inputs, batch), and h and c are (units, batch). The result is
(time, 6, units, batch). For each moment it holds the four gates, then c and h, since the rule needs them all.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from .checks import QUIET, all_finite
from .linear import concatenate, reshape, total, transpose
from .operation import Operand, Variadic
from .pointwise import tanh

GATES, CELL, HIDDEN = slice(4), 4, 5


def _lstm(x: Any, h: Any, c: Any, weight_ih: Any, weight_hh: Any, bias: Any) -> Any:
    out = np.empty((len(x), 6, *h.shape), np.result_type(x, h, c, weight_ih, weight_hh, bias))
    # sigmoid(z) is 1 / (1 + exp(−z)) and tanh(z) is 2 / (1 + exp(−2z)) − 1, so one exp serves all four gates.
    weights = np.concatenate([weight_ih, weight_hh, bias[:, None]], 1, dtype=out.dtype)
    weights *= -1 - _is_tanh(len(h), 1, out.dtype)
    QUIET.copy().run(_run, out, x, h, c, weights)  # where exp overflows, a gate is rightly 0
    if not all_finite(out[-1]):  # a NaN anywhere would have reached the end
        raise FloatingPointError
    return out


@lru_cache(16)
def _is_tanh(units: int, batch: int, dtype: Any) -> Any:
    """1 in the rows of the third gate, and 0 in those of the sigmoids."""
    return np.array([[0], [0], [1], [0]], dtype).repeat(units, 0).repeat(batch, 1)


def _run(out: Any, x: Any, h: Any, c: Any, weights: Any) -> None:
    (time, inputs, batch), units = x.shape, len(h)
    columns = np.ones((time + 1, weights.shape[1], batch), out.dtype)  # x, then h, then a 1 for the bias
    columns[:-1, :inputs], columns[0, inputs:-1] = x, h
    hidden, all_gates = columns[1:, inputs:-1], out.reshape(time, 6 * units, batch)[:, : 4 * units]
    ones = np.ones((4 * units, batch), out.dtype)  # NumPy is slower to add a plain 1
    tops, one = ones + _is_tanh(units, batch, out.dtype), ones[:units]
    moments = zip(columns, all_gates, *out.swapaxes(0, 1)[:HIDDEN], hidden)
    for column, gates, write, keep, new, show, next_c, next_h in moments:
        np.exp(weights.dot(column, gates), gates)
        gates += ones
        np.divide(tops, gates, gates)
        new -= one
        c = np.multiply(keep, c, next_c)
        c += write * new
        np.multiply(show, np.tanh(c), next_h)
    out[:, HIDDEN] = hidden


def _lstm_rule(grad: Operand, out: Operand, *inputs: Operand) -> list[Operand]:
    """Backpropagation through time. Only what must wait for the moment after it is inside the loop."""
    x, first_h, first_c, weight_ih, weight_hh, _ = inputs
    time, batch = len(x), x.shape[2]
    write, keep, new, show, c, h = (out[:, part] for part in range(6))
    squashed = tanh(c)
    h_by_c = show * (1 - squashed * squashed)
    gates = reshape(out[:, GATES], (time, len(weight_hh), batch))
    is_tanh = _is_tanh(len(first_h), batch, out.dtype)
    slopes = (1 - gates) * (gates + is_tanh)  # s · (1 − s) for a sigmoid, and 1 − t² for a tanh
    partners = concatenate(new, concatenate(first_c[None], c[:-1], 0), write, squashed, 1)
    for_gates = reshape(grad[:, GATES], gates.shape)  # zeros, unless this is a second derivative

    for_h = for_c = 0.0
    for_sums, backwards = [], weight_hh.mT
    moments = grad[:, HIDDEN], grad[:, CELL], for_gates, h_by_c, partners, slopes, keep
    for to_h, to_c, to_gates, by_c, partner, slope, kept in zip(*(each[::-1] for each in moments)):
        for_h = to_h + for_h
        for_c = to_c + for_c + for_h * by_c
        for_sums.append((concatenate(for_c, for_c, for_c, for_h, 0) * partner + to_gates) * slope)
        for_h, for_c = backwards @ for_sums[-1], for_c * kept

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
