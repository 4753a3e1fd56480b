"""The captures with their emitters off."""

import pytest

from benchmarks.by_shape import FAMILIES
from tests.corpus.coverage import by_shape


@pytest.mark.parametrize("family", FAMILIES)
def test_no_text_passes_content_none(family):
    assert by_shape(family).spans and by_shape(family).leaks == []
