from importlib import import_module

import pytest

import micrograd_plus as mp


@pytest.fixture(scope="session")
def watched():
    """Runs one of the learners' programs under watch, and gives its module and its result."""

    def run(name):
        program = import_module(f"tests.watching.programs.{name}")
        scope = vars(program) | {"mp": mp}
        exec(compile("with mp.watch():\n    _result = forward()", "<cell>", "exec"), scope)
        return program, scope["_result"]

    return run
