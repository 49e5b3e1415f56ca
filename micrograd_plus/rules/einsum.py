"""einsum: any sum of products, written with a letter for each axis. Its rule is another einsum."""

import math
from functools import lru_cache
from string import ascii_letters
from typing import Any

import numpy as np

from .checks import all_finite, is_quiet
from .operation import Kind, Operand, Shape, Variadic, shape_of

_FEW_PRODUCTS = 2**13  # up to here, a plain loop is done before BLAS would have started


@lru_cache(256)
def _plan(subscripts: str, shapes: tuple[Shape, ...]) -> Any:
    """The order in which to multiply the operands, or False for one loop over all the letters."""
    sizes: dict[str, int] = {}
    for letters, shape in zip(subscripts.partition("->")[0].split(","), shapes):
        sizes |= {letter: max(size, sizes.get(letter, 0)) for letter, size in zip(letters, shape)}
    if len(shapes) == 1 or math.prod(sizes.values()) <= _FEW_PRODUCTS:
        return False
    hollow = [np.broadcast_to(0.0, shape) for shape in shapes]
    return np.einsum_path(subscripts, *hollow, optimize=("greedy", 2**27))[0]


def _einsum(*arguments: Any) -> Any:
    *operands, subscripts = arguments
    dtype = np.result_type(*operands)  # so that a number does not widen float32
    arrays = [np.asarray(each, dtype) for each in operands]
    result = np.einsum(subscripts, *arrays, optimize=_plan(subscripts, tuple(map(shape_of, arrays))))
    if not is_quiet.get() and not all_finite(result):  # np.einsum overflows without a word
        raise FloatingPointError
    return result


def _einsum_rule(grad: Operand, out: Operand, *arguments: Any) -> list[Operand]:
    """An input's gradient is the same sum of products, with the result's gradient in its place."""
    *operands, subscripts = arguments
    given, _, result = subscripts.partition("->")
    shares = []
    for position, own in enumerate(given.split(",")):
        factors = [
            (result, grad),
            *(x for at, x in enumerate(zip(given.split(","), operands)) if at != position),
        ]
        unused = (letter for letter in ascii_letters if letter not in subscripts)
        wanted = ""
        for letter, size in zip(own, shape_of(operands[position])):
            if letter in wanted:  # as in "ii": only the diagonal was read
                wanted += next(unused)
                factors.append((letter + wanted[-1], np.eye(size, dtype=out.dtype)))
                continue
            wanted += letter
            if own.count(letter) == 1 and not any(letter in letters for letters, _ in factors):
                factors.append((letter, np.ones(size, out.dtype)))  # it was only summed over
        letters, arrays = zip(*factors)
        shares.append(einsum(*arrays, f"{','.join(letters)}->{wanted}"))
    return shares


einsum: Variadic = Variadic("einsum", None, _einsum, _einsum_rule, settings=1, kind=Kind.LINEAR)
