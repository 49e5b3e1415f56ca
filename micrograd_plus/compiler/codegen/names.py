"""The names in the generated source, and the objects behind those that are not local variables."""

import keyword
import math
import operator
from collections import Counter
from typing import Any

import numpy as np

_BUILT_IN = {kind: kind.__name__ for kind in (abs, bool, dict, float, int, list, max, round, str, tuple)}
_RESERVED = {"step", "np", "operator", "len", "type", "sum", "slice", "inf", "nan", *_BUILT_IN.values()}


class Names:
    def __init__(self) -> None:
        self.objects: dict[str, Any] = {"np": np, "operator": operator, "inf": math.inf, "nan": math.nan}
        self._taken = set(_RESERVED)
        self._of_object: dict[int, str] = {}
        self._counts: Counter[str] = Counter()

    def numbered(self, stem: str) -> str:
        """The next free one of v1, v2, v3 ..."""
        while True:
            self._counts[stem] += 1
            name = f"{stem}{self._counts[stem]}"
            if name not in self._taken:
                self._taken.add(name)
                return name

    def fresh(self, wish: Any, stem: str) -> str:
        """`wish` if it is free and a plain name. It may be a user's label, which must never become code."""
        if type(wish) is not str or not (wish.isascii() and wish.isidentifier()) or wish.startswith("__"):
            return self.numbered(stem)
        if wish in self._taken or keyword.iskeyword(wish):
            return self.numbered(f"{wish}_")
        self._taken.add(wish)
        return wish

    def bound(self, thing: Any, wish: Any = None) -> str:
        """A global name that holds `thing`."""
        if id(thing) not in self._of_object:
            name = self._of_object[id(thing)] = self.fresh(wish or getattr(thing, "__name__", None), "c")
            self.objects[name] = thing
        return self._of_object[id(thing)]

    def constant(self, thing: Any) -> str:
        """Source that gives `thing`: a literal where there is one, or else a name."""
        if thing is None or type(thing) in (float, int, bool, str):
            return ascii(thing)
        if thing is Ellipsis:
            return "..."
        if type(thing) is tuple:
            return f"({', '.join(map(self.constant, thing))}{',' * (len(thing) == 1)})"
        if type(thing) is slice:
            return f"slice{self.constant((thing.start, thing.stop, thing.step))}"
        if isinstance(thing, np.dtype) and thing.kind in "biuf" and thing.isnative:
            return self.constant(thing.type)
        if callable(thing) and isinstance(name := getattr(thing, "__name__", None), str):
            for home, prefix in (np, "np."), (np.ndarray, "np.ndarray."), (operator, "operator."):
                if vars(home).get(name) is thing:
                    return prefix + name
            return name if _BUILT_IN.get(thing) else self.bound(thing)
        return self.bound(thing, "ones" if type(thing) is np.ndarray and np.all(thing == 1) else None)
