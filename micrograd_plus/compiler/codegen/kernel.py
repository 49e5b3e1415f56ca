"""The machine code: one interpreter for every table, which Numba compiles once and keeps on disk."""

import math
import zlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from . import arithmetic
from .table import DOT, EQUAL, MAX, SUM, TAKE, TRUTH

DONE, FAULT = -1, -2  # any other outcome is the slot of a guard that failed
_LANES = 4
_TINY = 1e-290  # below this an optimiser's sums would become subnormal floats, which are very slow

jit: Any = numba.njit(error_model="numpy", _nrt=False)
in_any_order: Any = numba.njit(error_model="numpy", _nrt=False, fastmath={"reassoc", "contract"})
result, share, _arithmetic = arithmetic.functions(jit)
_unsigned = np.uint64  # an index of this type needs no test for a minus sign


def _lanes(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    address = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(address, ir.VectorType(ir.DoubleType(), _LANES).as_pointer())


@intrinsic
def _add_scaled(_: Any, target: Any, to: Any, source: Any, at: Any, factor: Any) -> Any:
    """target[to : to + 4] += factor * source[at : at + 4], in one instruction."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, taken = (_lanes(context, builder, signature.args[i], *values[i : i + 2]) for i in (0, 2))
        factors = ir.Constant(into.type.pointee, None)
        for lane in range(_LANES):
            factors = builder.insert_element(factors, values[4], ir.IntType(32)(lane))
        product = builder.fmul(builder.load(taken, align=8), factors, flags=["contract"])
        builder.store(builder.fadd(builder.load(into, align=8), product, flags=["contract"]), into, align=8)

    return numba.void(target, to, source, at, factor), build


@in_any_order
def _dot(slots: Any, a: Any, b: Any, n: Any) -> Any:
    total = 0.0
    for i in range(_unsigned(n)):
        total += slots[a + i] * slots[b + i]
    return total


@jit
def _forward(code: Any, links: Any, slots: Any) -> Any:
    for row in range(len(code)):
        kind, first, count, width, pairs = (
            code[row, 0],
            code[row, 1],
            code[row, 2],
            code[row, 4],
            code[row, 5],
        )
        at = code[row, 3]
        for out in range(first, first + count):
            if kind >= 0:
                a, b, c = links[_unsigned(at)], links[_unsigned(at + 1)], links[_unsigned(at + 2)]
                total = result(kind, slots[a], slots[b], slots[c])
            elif kind <= DOT:
                total, terms = 0.0, at + 2
                if kind == DOT:
                    total = _dot(
                        slots, _unsigned(links[_unsigned(at)]), _unsigned(links[_unsigned(at + 1)]), pairs
                    )
                else:
                    terms = at + 2 * pairs
                    for i in range(at, at + pairs):
                        total += slots[links[_unsigned(i)]] * slots[links[_unsigned(i + pairs)]]
                for i in range(terms, at + width):
                    total += slots[links[_unsigned(i)]]
            else:
                total = slots[links[_unsigned(at)]]
                if kind == MAX:
                    for i in range(at + 1, at + width):
                        total = max(total, slots[links[_unsigned(i)]])
                elif kind == TAKE:
                    if not 1 - width <= total < width - 1:
                        return FAULT
                    total = slots[links[at + 1 + int(total) % (width - 1)]]
                elif (kind == EQUAL and total != slots[links[at + 1]]) or (
                    kind == TRUTH and (total != 0) != (slots[links[at + 1]] != 0)
                ):
                    return out
            slots[_unsigned(out)] = total
            at += width
    return DONE


@jit
def _backward(code: Any, links: Any, slots: Any, grads: Any) -> None:
    for row in range(len(code) - 1, -1, -1):
        kind, first, count, width, pairs = (
            code[row, 0],
            code[row, 1],
            code[row, 2],
            code[row, 4],
            code[row, 5],
        )
        at, wanted = code[row, 3], code[row, 6]
        for out in range(first, first + count if wanted else first):
            grad = grads[_unsigned(out)]
            if kind >= 0:
                a, b, c = links[_unsigned(at)], links[_unsigned(at + 1)], links[_unsigned(at + 2)]
                for position in range(width):
                    if wanted >> position & 1:
                        grads[links[_unsigned(at + position)]] += share(
                            kind, position, grad, slots[_unsigned(out)], slots[a], slots[b], slots[c]
                        )
            elif kind == TAKE:
                grads[links[at + 1 + int(slots[links[at]]) % (width - 1)]] += grad
            elif grad != 0:
                terms = at + (2 * pairs if kind == SUM else 2)
                if kind == SUM:
                    for i in range(at, at + pairs):
                        a, b = links[_unsigned(i)], links[_unsigned(i + pairs)]
                        grads[a] += grad * slots[b]
                        grads[b] += grad * slots[a]
                else:
                    left, right = np.int64(links[_unsigned(at)]), np.int64(links[_unsigned(at + 1)])
                    whole = pairs - pairs % _LANES
                    for i in range(0, whole, _LANES):
                        _add_scaled(grads, left + i, slots, right + i, grad)
                        _add_scaled(grads, right + i, slots, left + i, grad)
                    for i in range(whole, pairs):
                        grads[left + i] += grad * slots[right + i]
                        grads[right + i] += grad * slots[left + i]
                for i in range(terms, at + width):
                    grads[links[_unsigned(i)]] += grad
            at += width


@jit
def _pass(code: Any, links: Any, constants: Any, loss: Any, given: Any, slots: Any, grads: Any) -> Any:
    """The weights are in their slots already. Their gradients come out in the same places of `grads`."""
    size, start = code[-1, 1] + code[-1, 2], code[0, 1] - len(constants)
    for i in range(len(given)):
        slots[_unsigned(start - len(given) + i)] = given[i]
    for i in range(len(constants)):
        slots[_unsigned(start + i)] = constants[i]
    outcome = _forward(code, links, slots)
    if outcome != DONE:
        return outcome
    for i in range(_unsigned(size)):
        grads[i] = 0.0
    grads[loss] = 1.0
    _backward(code, links, slots, grads)
    zero = _unsigned(0)
    return DONE if math.isfinite(_dot(slots, zero, zero, size) + _dot(grads, zero, zero, size)) else FAULT


@jit
def _descend(weights: Any, grads: Any, lr: float, settings: Any, sums: Any, squares: Any) -> None:
    """One step of SGD, or of Adam if there are `squares`, as optim/descent.py takes it."""
    keep, keep_squares, eps, decay, shrink = (
        settings[0],
        settings[1],
        settings[2],
        settings[3],
        1 - lr * settings[4],
    )
    settings[5], settings[6] = keep * settings[5] + 1, keep_squares * settings[6] + 1
    if not len(squares):
        for i in range(len(sums)):
            total = keep * sums[i] + grads[i] + decay * weights[i]
            sums[i] = total if keep and abs(total) > _TINY else 0.0
            weights[i] -= lr * total
        return
    root_count = math.sqrt(settings[6])
    rate, eps = lr * root_count / settings[5], eps * root_count
    for i in range(len(sums)):
        grad = grads[i] + decay * weights[i]
        total, square = keep * sums[i] + grad, keep_squares * squares[i] + grad * grad
        sums[i], squares[i] = total if abs(total) > _TINY else 0.0, square if square > _TINY else 0.0
        weights[i] = shrink * weights[i] - rate * total / (math.sqrt(square) + eps)


def _entry_points(version: int) -> Any:
    """Numba keeps compiled code apart by what it closes over, so a change to a rule compiles it afresh."""

    def run(code: Any, links: Any, constants: Any, loss: Any, given: Any, slots: Any, grads: Any) -> Any:
        return _pass(code, links, constants, loss, given, slots, grads) if version else FAULT

    def train(
        code: Any, links: Any, constants: Any, loss: Any, given: Any, slots: Any, grads: Any,
        settings: Any, sums: Any, squares: Any, rates: Any, losses: Any, first: Any,
    ) -> Any:  # fmt: skip
        """Take a step for each row of `given`, and return how many were whole."""
        for step in range(len(given)):
            if not version or _pass(code, links, constants, loss, given[step], slots, grads) != DONE:
                return step
            losses[first + step] = slots[loss]
            _descend(slots, grads, rates[first + step], settings, sums, squares)
        return len(given)

    table = "i8[:, ::1], u4[::1], f8[::1], i8"
    signatures = {
        run: f"i8({table}{', f8[::1]' * 3})",
        train: f"i8({table}, f8[:, ::1]{', f8[::1]' * 7}, i8)",
    }
    try:
        return [numba.njit(kinds, cache=True, _nrt=False)(each) for each, kinds in signatures.items()]
    except (RuntimeError, OSError):  # there is no folder to keep them in
        return [numba.njit(kinds, _nrt=False)(each) for each, kinds in signatures.items()]


run, train = _entry_points(1 + zlib.crc32(_arithmetic.encode()))
