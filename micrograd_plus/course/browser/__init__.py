"""The part of the book that is Python: it runs under Pyodide, in a worker of the reader's browser.

The page sends a request as JSON, and gets messages back. book/web/worker.js is the other end.

session.py     runs a lesson's cells, and checks its exercises
workbench.py   runs the reader's own maths, script or engine
outputs.py     turns what they print and show into messages
arithmetic.py  finds overflow without the processor's help
tensors.py     reads and writes model files, where the safetensors library is missing
"""

import io
import json
import os
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec

from ...render.pictures import engines
from ..stage import running_on
from . import tensors
from .arithmetic import check_results
from .outputs import Outputs
from .session import Session
from .workbench import work


def start(send: Callable[[str], None], graphviz: Callable[[str, str, str], str]) -> Callable[[str], str]:
    """Fit the package to a browser, and return the function that answers the page's requests."""
    engines.replacement = lambda source, format, engine: graphviz(source, format, engine).encode()
    check_results()
    if not find_spec("safetensors"):
        sys.modules["safetensors"] = sys.modules["safetensors.numpy"] = tensors
    sys.stdin = io.StringIO()  # a worker has no keyboard
    os.environ["MPLBACKEND"] = "agg"
    os.chdir(tempfile.mkdtemp())
    session = Session()
    actions: dict[str, Callable[..., None]] = {"run": session.run, "check": session.check, "work": work}

    def answer(request: str) -> str:
        """Returns the name of a module that the code lacked, if any."""
        outputs = Outputs(lambda message: send(json.dumps(message)))
        running_on.set(outputs)
        arguments = json.loads(request)
        actions[arguments.pop("action")](outputs, **arguments)
        return outputs.missing_module

    return answer
