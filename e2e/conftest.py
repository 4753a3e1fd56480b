from contextlib import ExitStack

import pytest

from e2e.collector import FileCollector


@pytest.fixture
def start():
    """`start(program)` returns the program, and ends it after the test."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def file_collector(start, tmp_path):
    return start(FileCollector(tmp_path))
