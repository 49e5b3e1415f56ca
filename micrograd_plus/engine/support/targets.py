"""Reads from bytecode where the variable in `x += y` came from, and whether anything reads it afterwards."""

from functools import lru_cache
from itertools import takewhile
from types import CodeType
from typing import Any, NamedTuple

_OPENS_A_WITH = ("BEFORE_WITH", "LOAD_SPECIAL")


class Target(NamedTuple):
    is_lost: bool = False  # it was a name for something else, and nothing reads the new node
    is_borrowed: bool = False  # it was an argument or a second name, as after `act = b`, and something does


class _Step(NamedTuple):
    offset: int
    action: str  # "load" or "store" for a variable, and otherwise the instruction's name
    subject: Any
    place: Any  # the line and column where its source begins


@lru_cache(1024)
def target_of(code: CodeType, offset: int) -> Target:
    """What is certain about the variable that the operator at `offset` assigns to."""
    steps = _steps(code)
    here = sum(step.offset <= offset for step in steps) - 1
    if steps[here].action != "BINARY_OP" or steps[here + 1].action != "store":
        return Target()
    name = steps[here + 1].subject
    makers = {at: _maker(steps, at) for at, step in enumerate(steps) if step[1:3] == ("store", name)}
    bound = max((at for at in makers if at < here and makers[at] != "BINARY_OP"), default=0)
    maker, is_local = makers.get(bound, ""), name in code.co_varnames and name not in code.co_cellvars
    if maker.startswith("CALL") or not (maker or is_local):
        return Target()

    later = list(takewhile(lambda at: makers.get(at) != "FOR_ITER", range(here, len(steps))))
    for step in steps[here:]:  # a loop may come round to an earlier line
        if "JUMP_BACKWARD" in step.action and step.subject > steps[bound].offset:
            later += [at for at in range(bound, here) if steps[at].offset >= step.subject]
    reads = [at for at in later if steps[at][1:3] == ("load", name) and steps[at].place != steps[here].place]
    if all(steps[at + 1].subject == "grad" for at in reads):
        return Target(is_lost=is_local or (maker == "FOR_ITER" and name in code.co_names))
    is_in_new_block = any(step.action in _OPENS_A_WITH for step in steps[bound:here])
    return Target(is_borrowed=maker != "FOR_ITER" and not is_in_new_block)


def _maker(steps: list[_Step], store: int) -> str:
    """The instruction that made what is stored."""
    return next(step.action for step in steps[store::-1] if step.action not in ("store", "UNPACK_SEQUENCE"))


def _steps(code: CodeType) -> list[_Step]:
    from dis import get_instructions

    steps = []
    for each in get_instructions(code):
        place = each.positions and each.positions[::2]
        words = each.opname.lower().split("_")
        if {"fast", "name", "deref", "global"}.isdisjoint(words) or "clear" in words:
            steps += [_Step(each.offset, each.opname, each.argval, place)] * (each.opname != "EXTENDED_ARG")
        else:  # one instruction may store or load two variables
            names = each.argval if type(each.argval) is tuple else [each.argval]
            actions = [word for word in words if word in ("load", "store")]
            steps += [_Step(each.offset, *pair, place) for pair in zip(actions, names)]
    return steps
