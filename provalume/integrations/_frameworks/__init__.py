"""What the adapters for agent frameworks share. Nothing here imports a framework."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def requires(package: str) -> Iterator[None]:
    """Around a framework's imports: if one fails, the error says what to install."""
    try:
        yield
    except ImportError as error:
        problem = f"This adapter needs a recent {package} ({error})"
        raise ImportError(f"{problem}: run `pip install --upgrade {package}`.") from error
