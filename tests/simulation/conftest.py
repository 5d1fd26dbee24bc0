import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread(request):
    """Small matrices are slower on several threads. The runner's tests set their own limit."""
    with threadpool_limits(None if request.path.stem == "test_runner" else 1):
        yield
