"""Has Python report calls and lines, without getting in the way of a debugger or of coverage."""

import sys

from .listening import Listener, ignored

if sys.version_info >= (3, 12):
    from .monitoring import Hook
else:
    from .settrace import Hook

__all__ = ["Hook", "Listener", "ignored"]
