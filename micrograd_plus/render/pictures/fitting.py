"""Finds the most detailed picture whose text is still legible when it is fitted to a screen."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from ...engine.node import Node
from ...narration.folding import Budget, Folder, View
from ...narration.recording import Recording
from ...rules import shape_of
from .picture import Picture
from .sheet import Sheet
from .theme import LEGIBLE, fitted_text_size

_WHOLE = Budget(30, 14)  # no graph larger than this is legible unfolded, however it is wrapped
_BUDGETS = [Budget(*size) for size in [(12, 8), (12, 6), (10, 5), (8, 5), (9, 3), (6, 4), (6, 3), (4, 3)]]
_BRIEF = "Arrays are shown as heat maps, with the range of their numbers."
_MOST_ROWS = 4
_LONGEST_LEGEND = partial(Sheet, phase="backward")
_COMFORTABLE = 20  # pixels. With less, the text gets too small in the column of a notebook or a page.


def legible(
    recording: Recording,
    detail: str = "auto",
    room: str = "last step",
    has_backward: bool = True,
    sheet_of: Callable[[Picture], Sheet] = _LONGEST_LEGEND,
    folder: Folder | None = None,
    remarks: Mapping[Node, str] | None = None,
) -> Picture:
    """`sheet_of` gives what will go round the picture."""
    tried = set()
    for view in _views(folder or Folder(recording), detail):
        if (
            outline := (view.is_brief, view.is_terse, *((box.title, box.column) for box in view.boxes))
        ) in tried:
            continue  # a smaller budget that changed nothing
        tried.add(outline)
        picture = Picture(recording, view, room, has_backward, remarks)
        if _wrap_to_fit(picture, sheet_of):
            break
    return picture


def _views(folder: Folder, detail: str) -> Iterator[View]:
    """With no modules to fold, it is better to lose the numbers of arrays than to lose operations."""
    for view in folder.views(detail, _WHOLE, _BUDGETS):
        yield view
        if view.detail == "code":
            yield replace(view, is_terse=True)
        has_arrays = any(shape_of(node.result) for box in view.boxes for node in box.shows)
        if has_arrays and detail != "op" and not view.is_brief and not folder.has_modules:
            yield replace(view, is_brief=True, notes=[*view.notes, _BRIEF])


def _wrap_to_fit(picture: Picture, sheet_of: Callable[[Picture], Sheet]) -> bool:
    """Use the fewest rows that make the text comfortable, or else the best of those that are legible."""
    if fitted_text_size(picture.width / _MOST_ROWS, picture.height) < LEGIBLE:
        return False
    sizes: dict[int, float] = {}
    for rows in range(1, _MOST_ROWS + 1):
        picture.wrap(rows)
        sheet = sheet_of(picture)
        sizes[rows] = fitted_text_size(sheet.width, sheet.height)
        if sizes[rows] >= _COMFORTABLE or sizes[rows] == fitted_text_size(1, sheet.height):
            break  # good enough, or else too tall for more rows to help
    legible_rows = [rows for rows in sizes if sizes[rows] >= LEGIBLE]
    picture.wrap(max(legible_rows, key=lambda rows: sizes[rows] - rows, default=1))
    return bool(legible_rows)
