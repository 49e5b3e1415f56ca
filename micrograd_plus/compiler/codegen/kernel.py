"""The machine code: one interpreter for every table, which Numba compiles once and keeps on disk."""

import math
import zlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

from . import arithmetic
from .arithmetic import MOST_OPERANDS
from .table import EQUAL, MAX, PRODUCT, SUM, TAKE

DONE, FAULT = 0, -1  # any other outcome is the slot of a guard that failed
_LANES = 4
_TINY = 1e-290  # below this an optimiser's sums would become subnormal floats, which are very slow

_OPTIONS = {"error_model": "numpy", "_nrt": False}  # no exceptions, and no counting of references
jit: Any = numba.njit(**_OPTIONS)
inlined: Any = numba.njit(**_OPTIONS, forceinline=True)
result, share, _arithmetic = arithmetic.functions(inlined)
_unsigned = np.uint64  # an index of this type needs no test for a minus sign

# Four numbers side by side, which the processor works on in one instruction. Numba would find these by itself
# only in long loops.


class _Lanes(numba.types.Type):  # type: ignore[misc]
    pass


_lanes, _VECTOR = _Lanes("lanes"), ir.VectorType(ir.DoubleType(), _LANES)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


@intrinsic
def _load(_: Any, array: Any, at: Any) -> Any:
    return _lanes(array, numba.int64), lambda *call: call[1].load(_address(*call), align=8)


@intrinsic
def _store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def build(*call: Any) -> None:
        call[1].store(call[3][2], _address(*call), align=8)

    return numba.void(array, numba.int64, lanes), build


@intrinsic
def _spread(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = ir.Constant(_VECTOR, None)
        for lane in range(_LANES):
            lanes = builder.insert_element(lanes, values[0], ir.IntType(32)(lane))
        return lanes

    return _lanes(numba.float64), build


@intrinsic
def _add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fadd(values[0], builder.fmul(*values[1:], flags=["contract"]), flags=["contract"])

    return _lanes(total, a, b), build


@intrinsic
def _added_up(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c, d = (builder.extract_element(values[0], ir.IntType(32)(lane)) for lane in range(_LANES))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return numba.float64(lanes), build


@inlined
def _linked(links: Any, at: Any) -> Any:
    return np.int64(links[_unsigned(at)])


@inlined
def _four_rows(links: Any, at: Any, width: Any, left: Any) -> Any:
    """Where they start. If fewer are left, the last one fills in."""
    return (
        _linked(links, at), _linked(links, at + width * min(1, left - 1)),
        _linked(links, at + width * min(2, left - 1)), _linked(links, at + width * min(3, left - 1)),
    )  # fmt: skip


@inlined
def _product(row: Any, links: Any, slots: Any) -> None:
    first, count, start, width, pairs, rows = row[1], row[2], row[3], row[4], row[5], row[7]
    whole = pairs - pairs % _LANES
    for top in range(0, rows, 4):
        a, b, c, d = _four_rows(links, start + top * width, width, rows - top)
        member = top
        while member < count:
            at = start + member * width
            x = _linked(links, at + 1)
            p = q = r = s = _spread(0.0)
            for i in range(0, whole, _LANES):
                xs = _load(slots, x + i)
                p, q = _add_product(p, _load(slots, a + i), xs), _add_product(q, _load(slots, b + i), xs)
                r, s = _add_product(r, _load(slots, c + i), xs), _add_product(s, _load(slots, d + i), xs)
            totals = _added_up(p), _added_up(q), _added_up(r), _added_up(s)
            for k in range(min(4, rows - top)):
                total = totals[k]
                for i in range(whole, pairs):
                    total += slots[_unsigned(_linked(links, at) + i)] * slots[_unsigned(x + i)]
                for i in range(at + 2, at + width):
                    total += slots[links[_unsigned(i)]]
                slots[_unsigned(first + member + k)] = total
                at += width
            member += rows


@inlined
def _product_back(row: Any, links: Any, slots: Any, grads: Any) -> None:
    first, count, start, width, pairs, rows = row[1], row[2], row[3], row[4], row[5], row[7]
    whole = pairs - pairs % _LANES
    for top in range(0, rows, 4):
        left, member = rows - top, top
        a, b, c, d = _four_rows(links, start + top * width, width, left)
        while member < count:
            at, out = start + member * width, _unsigned(first + member)
            x = _linked(links, at + 1)
            p, q = _spread(grads[out]), _spread(grads[out + _unsigned(1)] if left > 1 else 0.0)
            r = _spread(grads[out + _unsigned(2)] if left > 2 else 0.0)
            s = _spread(grads[out + _unsigned(3)] if left > 3 else 0.0)
            for i in range(0, whole, _LANES):
                xs = _load(slots, x + i)
                to_x = _add_product(_load(grads, x + i), p, _load(slots, a + i))
                to_x = _add_product(_add_product(to_x, q, _load(slots, b + i)), r, _load(slots, c + i))
                _store(grads, x + i, _add_product(to_x, s, _load(slots, d + i)))
                _store(grads, a + i, _add_product(_load(grads, a + i), p, xs))
                _store(grads, b + i, _add_product(_load(grads, b + i), q, xs))
                _store(grads, c + i, _add_product(_load(grads, c + i), r, xs))
                _store(grads, d + i, _add_product(_load(grads, d + i), s, xs))
            for k in range(min(4, left) if whole < pairs or width > 2 else 0):
                grad, w = grads[out + _unsigned(k)], _linked(links, at)
                for i in range(whole, pairs):
                    grads[_unsigned(w + i)] += grad * slots[_unsigned(x + i)]
                    grads[_unsigned(x + i)] += grad * slots[_unsigned(w + i)]
                for i in range(at + 2, at + width):
                    grads[links[_unsigned(i)]] += grad
                at += width
            member += rows


@inlined
def _forward(code: Any, links: Any, slots: Any) -> Any:
    for row in code:
        kind, first, count, at, width, pairs = row[0], row[1], row[2], row[3], row[4], row[5]
        if kind >= 0:
            for out in range(first, first + count):
                a, b, c = links[_unsigned(at)], links[_unsigned(at + 1)], links[_unsigned(at + 2)]
                slots[_unsigned(out)] = result(kind, slots[a], slots[b], slots[c])
                at += width
        elif kind == SUM:
            for out in range(first, first + count):
                total = 0.0
                for i in range(at, at + pairs):
                    total += slots[links[_unsigned(i)]] * slots[links[_unsigned(i + pairs)]]
                for i in range(at + 2 * pairs, at + width):
                    total += slots[links[_unsigned(i)]]
                slots[_unsigned(out)] = total
                at += width
        elif kind == PRODUCT:
            _product(row, links, slots)
        else:
            for out in range(first, first + count):
                total, other = slots[links[at]], slots[links[at + 1]]
                if kind == MAX:
                    for i in range(at + 1, at + width):
                        total = max(total, slots[links[_unsigned(i)]])
                elif kind == TAKE:
                    if not 1 - width <= total < width - 1:
                        return FAULT
                    total = slots[links[at + int(total) + (1 if total >= 0 else width)]]
                elif total != other if kind == EQUAL else (total != 0) != (other != 0):
                    return out
                slots[out] = total
                at += width
    return DONE


@inlined
def _backward(code: Any, links: Any, slots: Any, grads: Any) -> None:
    for number in range(len(code) - 1, -1, -1):
        row = code[_unsigned(number)]
        kind, first, count, at, width, pairs, wanted = row[0], row[1], row[2], row[3], row[4], row[5], row[6]
        if not wanted:
            continue
        if kind >= 0:
            for position in range(width):
                at = row[3]
                for out in range(first, first + count if wanted >> position & 1 else first):
                    a, b, c = links[_unsigned(at)], links[_unsigned(at + 1)], links[_unsigned(at + 2)]
                    grads[links[_unsigned(at + position)]] += share(
                        MOST_OPERANDS * kind + position,
                        grads[_unsigned(out)], slots[_unsigned(out)], slots[a], slots[b], slots[c],
                    )  # fmt: skip
                    at += width
        elif kind == SUM:
            for out in range(first, first + count):
                grad = grads[_unsigned(out)]
                for i in range(at, at + pairs):
                    a, b = links[_unsigned(i)], links[_unsigned(i + pairs)]
                    grads[a] += grad * slots[b]
                    grads[b] += grad * slots[a]
                for i in range(at + 2 * pairs, at + width):
                    grads[links[_unsigned(i)]] += grad
                at += width
        elif kind == PRODUCT:
            _product_back(row, links, slots, grads)
        else:
            for out in range(first, first + count):
                position = int(slots[links[at]])
                grads[links[at + position + (1 if position >= 0 else width)]] += grads[out]
                at += width


@numba.njit(**_OPTIONS, fastmath={"reassoc", "contract"})
def _squares(slots: Any, grads: Any, size: Any) -> Any:
    total = 0.0
    for i in range(_unsigned(size)):
        total += slots[i] * slots[i] + grads[i] * grads[i]
    return total


@jit
def _pass(code: Any, links: Any, constants: Any, loss: Any, given: Any, slots: Any, grads: Any) -> Any:
    """The weights are in their slots, or begin `given`. Their gradients come out at the start of `grads`."""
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
    return DONE if math.isfinite(_squares(slots, grads, size)) else FAULT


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

    def run(code: Any, links: Any, constants: Any, loss: Any, given: Any, memory: Any) -> Any:
        grads, slots = memory[: len(memory) // 2], memory[len(memory) // 2 :]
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

    table = "i4[:, ::1], u4[::1], f8[::1], i8"
    signatures = {
        run: f"i8({table}{', f8[::1]' * 2})",
        train: f"i8({table}, f8[:, ::1]{', f8[::1]' * 7}, i8)",
    }
    try:
        return [numba.njit(kinds, cache=True, _nrt=False)(each) for each, kinds in signatures.items()]
    except (RuntimeError, OSError):  # there is no folder to keep them in
        return [numba.njit(kinds, _nrt=False)(each) for each, kinds in signatures.items()]


run, train = _entry_points(1 + zlib.crc32(_arithmetic.encode()))
