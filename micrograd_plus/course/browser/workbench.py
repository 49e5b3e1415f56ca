"""The workbench: the reader's own maths, script or engine, each run with nothing left from before."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...engine import Node
from ...nn import History, Module
from ...render.explanation import explain
from .outputs import Outputs

_FILE = "script.py"


def work(outputs: Outputs, mode: str, code: str) -> None:
    with TemporaryDirectory() as folder, chdir(folder), outputs.capturing():
        {"maths": _maths, "python": _script, "engine": _engine, "training": _training}[mode](outputs, code)


def _run(outputs: Outputs, code: str) -> Any:
    return outputs.run(code, _FILE, {"__name__": "__main__", "__file__": _FILE})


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
        result = _run(outputs, code)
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


def _training(outputs: Outputs, code: str) -> None:
    """Run to the end, and show the last training run, even one that an error cut short."""
    with _recording() as histories:
        try:
            _run(outputs, code)
        finally:
            runs = [history for history in histories if history.recorder and history.recorder.snapshots()]
            if runs and not any(Path().glob("*.html")):  # a page that the script saves is shown anyway
                outputs.display(runs[-1])
    if not runs:
        print(
            "No run was recorded. Train with model.fit(X, y). Or, in a loop of your own, make\n"
            "history = nn.History(model, X, y) and call history.record(loss) after each backward()."
        )


@contextmanager
def _recording() -> Iterator[list[History]]:
    """Have each `fit` record, and list each History, so that a script needs no edit to be shown."""
    histories: list[History] = []
    fit, start = Module.fit, History.__init__

    def recorded_fit(*arguments: Any, **options: Any) -> History:
        options.setdefault("record", True)
        return fit(*arguments, **options)

    def listed_start(history: History, *arguments: Any, **options: Any) -> None:
        start(history, *arguments, **options)
        histories.append(history)

    Module.fit, History.__init__ = recorded_fit, listed_start  # type: ignore[method-assign,assignment]
    try:
        yield histories
    finally:
        Module.fit, History.__init__ = fit, start  # type: ignore[method-assign]
