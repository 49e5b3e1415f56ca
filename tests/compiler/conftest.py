import warnings

import pytest

from micrograd_plus.compiler import EagerWarning


@pytest.fixture(params=["numpy", "numba"], scope="session")
def backend(request):
    if request.param == "numba":
        pytest.importorskip("numba")
    return request.param


@pytest.fixture(autouse=True)
def no_quiet_fallback():
    """A step that falls back on the eager pass would agree with it, and so prove nothing."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", EagerWarning)
        yield
