"""Leaves out the middle of what is too long or too wide. It needs no modules, so it suits any graph."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from ...engine.node import Node
from ...rules import pointwise, shape_of
from ..text import counted
from .partition import Partition, count_operations
from .view import Box, Budget

IsNamed = Callable[[Node], bool]


def fits(partition: Partition, budget: Budget) -> bool:
    if len(partition.boxes) > budget.columns * budget.rows:  # no need to sort a great many into columns
        return False
    columns = partition.columns()
    return len(columns) <= budget.columns and all(len(column) <= budget.rows for column in columns)


def fold_sums(partition: Partition, is_named: IsNamed) -> None:
    """`sum(terms)` is a long chain of additions. Make it one box, with its terms if they are products."""
    users = partition.users()

    def is_part(box: Box, operation: object) -> bool:
        node = box.nodes[0]
        return (
            box.role == "operation"
            and node.operation is operation
            and len(users[box]) == 1
            and shape_of(node.result) == shape_of(users[box][0].nodes[0].result)  # a broadcast is worth a box
            and not is_named(node)
        )

    merges = []
    taken: set[Box] = set()
    for last in reversed(partition.boxes):
        if last.role != "operation" or last.nodes[0].operation is not pointwise.add or last in taken:
            continue
        run = [last]
        for box in run:  # the list grows as we walk it
            run += [s for s in partition.sources[box] if is_part(s, pointwise.add) and _used_once(s, box)]
        if len(run) < 2:
            continue
        taken.update(run)
        # sum() starts from a 0, which nobody thinks of as a term.
        zeros = any(
            s is None and _is_zero(x) for b in run for s, x in zip(b.nodes[0].inputs, b.nodes[0].operands)
        )
        terms = len(run) + 1 - zeros
        products = [
            s
            for box in run
            for s in partition.sources[box]
            if is_part(s, pointwise.multiply) and _used_once(s, box)
        ]
        products = products if len(products) > 1 and len(products) >= terms - 1 else []
        title = f"sum of {counted(terms, 'product' if len(products) == terms else 'term')}"
        merges.append((run + products, Box("sum", [], last.shows, title)))
    partition.merge(merges)
    if merges:
        partition.notes.append("Each run of additions is one box.")


def _used_once(source: Box, user: Box) -> bool:
    return sum(node is source.nodes[0] for node in user.nodes[0].inputs) == 1


def _is_zero(operand: object) -> bool:
    return isinstance(operand, (int, float)) and operand == 0


def shorten(partition: Partition, budget: Budget, is_named: IsNamed) -> bool:
    """Merge a stretch of columns, as dull and as central as can be. Say whether it took in a module."""
    columns = partition.columns()
    if len(columns) <= budget.columns:
        return False
    length = max(3, len(columns) - budget.columns + 1)  # any less would save next to nothing

    def is_spared(box: Box) -> bool:
        """What nothing feeds can stand before the stretch."""
        return box.is_leaf or (box.role == "more" and not partition.sources[box])

    def interest(box: Box) -> int:
        return 0 if is_spared(box) else 100 if box.call or box.span else any(map(is_named, box.shows))

    before = [0, *accumulate(sum(map(interest, column)) for column in columns)]
    start = min(
        range(1, len(columns) - length),
        key=lambda at: (before[at + length] - before[at], abs(2 * at + length - len(columns))),
    )
    stretch = [box for column in columns[start : start + length] for box in column if not is_spared(box)]
    operations = counted(count_operations(stretch), "operation")
    title = operations.replace(" ", " more ")
    if all(box.role == "layer" for box in stretch):
        title = counted(len(stretch), "more layer")
    statements = [box.title for box in stretch if box.span]
    if statements:
        title = counted(len(statements), "more statement")
    merged = Box("more", [], partition.outlet(stretch), title, code=", ".join(dict.fromkeys(statements)))
    partition.merge([(stretch, merged)])
    partition.notes.append(f"A stretch of {operations} is left out.")
    return any(box.call or box.span for box in stretch)


def narrow(partition: Partition, budget: Budget, is_named: IsNamed) -> None:
    """In each column that is too tall, keep a few boxes: first those that feed the boxes kept so far."""
    merges = []
    wanted: set[Box] = set()

    def dullness(box: Box) -> tuple[bool, ...]:
        return box.role != "more", box not in wanted, not any(map(is_named, box.shows)), box.is_leaf

    for column in reversed(partition.columns()):
        groups = list(dict.fromkeys(box.group for box in column if box.group))
        hidden = [box for group in groups[2:] for box in group.boxes]
        loose = [box for box in column if not box.group]
        room = max(3, budget.rows - sum(len(group.boxes) for group in groups[:2]))
        if len(loose) > room:
            loose.sort(key=dullness)
            hidden += loose[min(room - 1, _SAMPLES + sum(box.role == "more" for box in loose)) :]
        if hidden:
            merges.append((hidden, Box("more", [], (), _more_of(hidden), is_crowd=True)))
        left_out = set(hidden)
        wanted.update(source for box in column if box not in left_out for source in partition.sources[box])
    partition.merge(merges)
    if merges:
        count = sum(len(hidden) for hidden, _ in merges)
        partition.notes.append(f"Tall columns show a few of their boxes and leave out {count:,}.")


_SAMPLES = 3  # of a column too tall to show whole. More would add only clutter.


def _more_of(boxes: Sequence[Box]) -> str:
    roles = {box.role for box in boxes}
    if roles <= {"input", "parameter", "outside", "data"}:
        return counted(len(boxes), "more parameter" if roles == {"parameter"} else "more input")
    if len(roles) == 1 and roles <= {"neuron", "layer", "model", "sum", "operation", "statement", "call"}:
        return counted(len(boxes), f"more {boxes[0].role}")
    return f"{len(boxes):,} more"
