import pytest

from tests.spread import planted


@pytest.fixture
def library(settings):
    with planted.opened(settings) as library:
        yield library
