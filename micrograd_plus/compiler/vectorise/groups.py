"""Computes a whole group of like instructions at once, and keeps the results in a buffer."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from ...engine.support.convert import Array
from ...rules import Kind, Operation, linear, no_slope, products, shape_of
from ..ir import Instruction
from .buffers import Buffers
from .plan import Group, Table

_MOST_PRODUCTS = 4  # for one sum; past that, the factors are joined into one pair of matrices


def _places(positions: Any, table: Any, rows: Any) -> Any:
    return table[rows, positions.astype(np.intp)]


_look_up = Operation("look_up", None, _places, no_slope, kind=Kind.GENERAL, listed=False)
_largest = Operation("largest", None, np.maximum.reduce, no_slope, kind=Kind.GENERAL, listed=False)


def compute(group: Group, buffers: Buffers) -> None:
    for table in group.tables:
        _as_matrix_product(table, group.origins, buffers)
    if group.tables:
        return
    members, addresses = _laid_out(group, buffers)
    fetch, count = buffers.fetch_to_broadcast, len(group.origins)
    if group.kind == "pointwise":
        result = members[0].operation(*map(fetch, addresses))
    elif group.kind == "max":
        result = _largest(buffers.fetch(addresses))
    elif group.kind == "take":
        numbers, places = buffers.flat(addresses[1:].T)
        result = numbers[_look_up(buffers.fetch(addresses[0]), places, np.arange(len(members)))]
    else:
        left, right, terms = np.split(addresses, [count, 2 * count])
        parts = [fetch(left[0]) * fetch(right[0])] if count == 1 else []
        parts += [(fetch(left, 1) * fetch(right, 1)).sum(0)] if count > 1 else []
        result = reduce(operator.add, parts + _plain_terms(terms, buffers))
    _put(result, members, addresses.shape[1:], buffers)


def _as_matrix_product(table: Table, origins: tuple[int, ...], buffers: Buffers) -> None:
    members, shape = [member for row in table for member in row], (len(table), len(table[0]))
    left = buffers.addresses([row[0].operands[0].operands for row in table])
    right = buffers.addresses([member.operands[1].operands for member in table[0]]).T
    # Factors from different depths, such as an input and a hidden state, are already in separate arrays.
    origin = np.array(origins) * (max(origins) < _MOST_PRODUCTS)
    chosen = [origin == each for each in range(origin.max() + 1)]
    parts = [products.matmul(buffers.fetch(left[:, some]), buffers.fetch(right[some])) for some in chosen]
    terms = buffers.addresses([member.operands[2:] for member in members]).T
    parts += _plain_terms(terms.reshape(len(terms), *shape), buffers)
    _put(reduce(operator.add, parts), members, shape, buffers)


def _plain_terms(addresses: Array, buffers: Buffers) -> list[Any]:
    """The terms that are not products, which run along the first axis, as a few arrays to add."""
    if len(addresses) <= 2:
        return list(map(buffers.fetch_to_broadcast, addresses))
    return [np.sum(buffers.fetch_to_broadcast(addresses, 1), 0)]


def _laid_out(group: Group, buffers: Buffers) -> tuple[list[Instruction], Array]:
    """Order and shape a group like its most varied operand, so that fetching that one moves nothing."""
    addresses = buffers.addresses(_rows(group)).T
    if group.kind == "take":
        return group.members, addresses
    main = max(addresses[:3], key=lambda row: (len(np.unique(row)), row.max()))
    order = np.argsort(main, kind="stable")
    shape = buffers.shape_filled_by(main[order])
    return [group.members[at] for at in order.tolist()], addresses[:, order].reshape(-1, *shape)


def _rows(group: Group) -> list[Any]:
    """Each member's numbers, filled out to one length: a sum with zeros, and a maximum with repeats."""
    rows: list[Any] = [member.operands for member in group.members]
    length, pairs = max(map(len, rows)), len(group.origins)
    if group.kind == "max":
        return [[*row, *row[:1] * (length - len(row))] for row in rows]
    if group.kind != "sum":
        return rows
    filled = []
    for left, right, *terms in rows:
        more = pairs - len(left.operands)
        terms += [0.0] * (length - 2 - len(terms))
        filled.append(left.operands + [0.0] * more + right.operands + right.operands[:1] * more + terms)
    return filled


def _put(array: Any, members: list[Instruction], shape: tuple[int, ...], buffers: Buffers) -> None:
    buffers.put(array if shape_of(array) == shape else linear.broadcast(array, shape), members)
