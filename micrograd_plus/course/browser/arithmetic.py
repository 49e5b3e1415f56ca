"""WebAssembly has no flags for overflow or division by zero, so NumPy cannot raise for them in a browser.

The package would then let log(-1) pass as NaN. Here it looks at each result instead.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ...optim import optimizer
from ...rules import checks


class _ByResult:
    """Stands in for `checks.STRICT`. Its callers go on to judge whether the operation was at fault."""

    def copy(self) -> Self:
        return self

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        result = function(*arguments)
        if isinstance(result, np.ndarray | np.floating) and not np.isfinite(result).all():
            raise FloatingPointError
        return result


def check_results() -> None:
    for module in checks, optimizer:
        vars(module)["STRICT"] = _ByResult()
