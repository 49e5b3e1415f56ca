"""The workbench: the reader's own maths, script or engine, each run with no variables left from before."""

from typing import Any

from ...engine import Node
from ...render.explanation import explain
from .outputs import Outputs

_FILE = "script.py"


def work(outputs: Outputs, mode: str, code: str) -> None:
    with outputs.capturing():
        {"maths": _maths, "python": _script, "engine": _engine}[mode](outputs, code)


def _maths(outputs: Outputs, code: str) -> None:
    from ...expressions import calculate

    calculation = calculate(code)
    if calculation.unused:
        print(f"Left out, since the result does not use them: {', '.join(calculation.unused)}.")
    outputs.display(explain(calculation.result))


def _script(outputs: Outputs, code: str) -> None:
    """Run up to the first backward pass, of any engine. Without one, show what the last line gives."""
    from ...watching.tracing import Watcher

    passes = []

    def after_backward(root: Any) -> None:
        passes.append(explain(root))  # now, while the script's variables are there to give names
        raise _Reached

    watcher, result = Watcher(None, after_backward), None
    try:
        result = outputs.run(code, _FILE, {"__name__": "__main__", "__file__": _FILE})
    except _Reached:
        pass
    finally:
        watcher.stop()
    if passes:
        result = passes[0]
    elif result is None:
        print("To get the player, call backward() on a result, or end with a line that is only its name.")
    outputs.display(explain(result) if isinstance(result, Node) else result)


class _Reached(BaseException):
    """Ends a script at its pass. This is no Exception, so that the script does not catch it."""


def _engine(outputs: Outputs, code: str) -> None:
    from ...checking import check_engine

    report = check_engine(code)
    print(report)
    if report.can_draw:
        outputs.display(report.draw())
