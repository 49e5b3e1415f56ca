"""Computes a whole group of like Values at once, and puts the array of results on a shelf."""

import operator
from collections import defaultdict
from functools import reduce
from typing import Any

import numpy as np

from ..engine.support.convert import Array
from ..rules import linear, products, shape_of
from .plan import Group, Member
from .shelves import Shelves

_FEWEST_IN_A_PRODUCT = 8  # sums; a matrix product for fewer is not worth its own calls
_MOST_PRODUCTS = 4  # for one sum; past that, the factors are joined into one pair of matrices

Table = list[list[Member]]


def compute_together(group: Group, shelves: Shelves) -> None:
    if group.kind == "pointwise":
        members, addresses = _laid_out(group.members, shelves)
        operation: Any = members[0].node.operation
        _put(operation(*map(shelves.fetch_to_broadcast, addresses)), members, addresses.shape[1:], shelves)
        return
    tables = _tables(group.members) if group.origins else []
    are_large = len(tables) * _FEWEST_IN_A_PRODUCT <= len(group.members)
    if len(tables) == 1 or (len(group.origins) > 1 and are_large):
        for table in tables:
            _as_matrix_product(table, group.origins, shelves)
    else:
        _term_by_term(group, shelves)


def _tables(sums: list[Member]) -> list[Table]:
    """Arrange sums so that each row shares its left factors, and each column its right factors.

    Such a table is a matrix product. In a layer, a row is a neuron and a column is an example.
    """
    rows: dict[Any, list[Member]] = defaultdict(list)
    for member in sums:
        rows[member.left].append(member)
    tables: dict[Any, Table] = defaultdict(list)
    for row in rows.values():
        tables[tuple([member.right for member in row])].append(row)
    return list(tables.values())


def _as_matrix_product(table: Table, origins: tuple[int, ...], shelves: Shelves) -> None:
    members, shape = [member for row in table for member in row], (len(table), len(table[0]))
    left = shelves.addresses([row[0].left for row in table])
    right = shelves.addresses([member.right for member in table[0]]).T
    # Factors from different depths, such as an input and a hidden state, are already in separate arrays.
    origin = np.array(origins) * (max(origins) < _MOST_PRODUCTS)
    chosen = [origin == each for each in range(origin.max() + 1)]
    parts = [products.matmul(shelves.fetch(left[:, some]), shelves.fetch(right[some])) for some in chosen]
    terms = shelves.addresses([member.operands for member in members]).T
    parts += _plain_terms(terms.reshape(len(terms), *shape), shelves)
    _put(reduce(operator.add, parts), members, shape, shelves)


def _term_by_term(group: Group, shelves: Shelves) -> None:
    members, addresses = _laid_out(group.members, shelves)
    count = len(group.origins)
    left, right, terms = np.split(addresses, [count, 2 * count])
    parts = []
    if count == 1:
        parts.append(shelves.fetch_to_broadcast(left[0]) * shelves.fetch_to_broadcast(right[0]))
    elif count:
        parts.append((shelves.fetch_to_broadcast(left, 1) * shelves.fetch_to_broadcast(right, 1)).sum(0))
    _put(reduce(operator.add, parts + _plain_terms(terms, shelves)), members, addresses.shape[1:], shelves)


def _plain_terms(addresses: Array, shelves: Shelves) -> list[Any]:
    """The terms that are not products, which run along the first axis, as a few arrays to add."""
    if len(addresses) <= 2:
        return list(map(shelves.fetch_to_broadcast, addresses))
    return [np.sum(shelves.fetch_to_broadcast(addresses, 1), 0)]


def _laid_out(members: list[Member], shelves: Shelves) -> tuple[list[Member], Array]:
    """Order and shape a group like its most varied operand, so that fetching that one moves nothing."""
    addresses = shelves.addresses([member.numbers for member in members]).T
    main = max(addresses[:3], key=lambda row: (len(np.unique(row)), row.max()))
    order = np.argsort(main, kind="stable")
    shape = shelves.shape_filled_by(main[order])
    return [members[at] for at in order.tolist()], addresses[:, order].reshape(-1, *shape)


def _put(array: Any, members: list[Member], shape: tuple[int, ...], shelves: Shelves) -> None:
    array = array if shape_of(array) == shape else linear.broadcast(array, shape)
    shelves.put(array, [member.node for member in members])
