from tests.sync.conftest import north, south, stranger, team  # noqa: F401
