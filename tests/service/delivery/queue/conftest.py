import pytest

from tests.support.service import Backend, Reply


@pytest.fixture
def backend():
    """It is down until the test says otherwise."""
    with Backend(lambda _: Reply.unavailable()) as backend:
        yield backend
