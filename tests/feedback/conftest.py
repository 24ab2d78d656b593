from tests.spread.conftest import library  # noqa: F401
