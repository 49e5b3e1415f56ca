"""An LSTM's whole pass along a sequence, as one operation. A node for each gate is about three times slower.

Each example is a column here: x is (time, inputs, batch), and h and c are (units, batch). The result is
(time, 6, units, batch). For each moment it holds the four gates, then c and h, since the rule needs them all.
"""

from typing import Any

import numpy as np

from .checks import QUIET
from .kernels import watched
from .linear import concatenate, reshape, total, transpose
from .operation import Operand, Variadic
from .pointwise import tanh

GATES, CELL, HIDDEN = slice(4), 4, 5


def _lstm(x: Any, h: Any, c: Any, weight_ih: Any, weight_hh: Any, bias: Any) -> Any:
    out = np.empty((len(x), 6, *h.shape), np.result_type(x, h, c, weight_ih, weight_hh, bias))
    from_inputs = watched(weight_ih @ np.ascontiguousarray(x) + bias[:, None], x.shape[1])
    QUIET.copy().run(_run, out, from_inputs, h, c, weight_hh)  # where exp overflows, a gate is rightly 0
    return watched(out, out.size)


def _run(out: Any, from_inputs: Any, h: Any, c: Any, weight_hh: Any) -> None:
    # tanh(z) is 2 · sigmoid(2z) − 1, so one exp serves all four gates.
    scales = np.repeat(np.array([-1, -1, -2, -1], out.dtype), len(h))[:, None]
    from_inputs, weight_hh = scales * from_inputs, scales * weight_hh
    for now, sums in zip(out, from_inputs):
        gates = now[GATES].reshape(sums.shape)
        np.exp(sums + weight_hh.dot(h), gates)
        gates += 1
        np.reciprocal(gates, gates)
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
    slopes = concatenate(write * (1 - write), keep * (1 - keep), 1 - new * new, show * (1 - show), 1)
    partners = concatenate(new, concatenate(first_c[None], c[:-1], 0), write, squashed, 1) * slopes
    direct = reshape(grad[:, GATES], slopes.shape) * slopes  # zeros, unless this is a second derivative

    for_h = for_c = 0.0
    for_sums, backwards = [], weight_hh.mT
    for t in reversed(range(time)):
        for_h = grad[t, HIDDEN] + for_h
        for_c = grad[t, CELL] + for_c + for_h * h_by_c[t]
        for_sums.append(concatenate(for_c, for_c, for_c, for_h, 0) * partners[t] + direct[t])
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
