"""Arrays that a Tensor hands out where a plain one would mislead. What is computed from them is plain."""

from typing import Any, NoReturn

import numpy as np

from ...errors import ShapeError, UnsupportedError
from ..support.in_place import edit_of_view


class _Handed(np.ndarray[Any, Any]):
    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        return getattr(ufunc, method)(*map(_plain, arguments), **options)

    def __repr__(self) -> str:
        return repr(_plain(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)


def _plain(array: Any) -> Any:
    return array.view(np.ndarray) if isinstance(array, _Handed) else array


class ViewData(_Handed):
    """The `.data` of `w[0]`. It is read-only, since an edit would look as if it reached `w`."""

    def __setitem__(self, key: Any, numbers: Any) -> None:
        self._refuse_if_read_only()
        super().__setitem__(key, numbers)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        for target in options.get("out", ()):
            if isinstance(target, ViewData):
                target._refuse_if_read_only()
        return super().__array_ufunc__(ufunc, method, *arguments, **options)

    def _refuse_if_read_only(self) -> None:
        if not self.flags.writeable:
            raise edit_of_view()


class Equality(_Handed):
    """The mask from `a == b` on two Tensors. `in`, `index` and `remove` also ask whether it is true."""

    are_one_node: bool | None = None  # None on a part or a copy

    def __bool__(self) -> bool:
        if self.size == 1 or self.are_one_node is None:
            return bool(_plain(self))
        if self.are_one_node or not self.all():
            return self.are_one_node
        raise UnsupportedError(
            "These two Tensors hold equal numbers but are different nodes, so `a == b` and `b in [a]` could "
            "mean either. For the same node, write any(b is t for t in items); for the numbers, (a == "
            "b).all()."
        )


class NoEquality:
    """What `a == b` gives for Tensors whose shapes don't fit: it is false, and is no mask."""

    def __init__(self, error: ShapeError) -> None:
        self._message = str(error)

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "False"

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise ShapeError(self._message)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else ShapeError(self._message)
