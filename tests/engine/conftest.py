import pytest

from micrograd_plus import Tensor, Value


@pytest.fixture(
    params=[Value, Tensor, lambda x, **options: Tensor([x], **options)], ids=["Value", "0-d", "1-d"]
)
def leaf(request):
    return request.param
