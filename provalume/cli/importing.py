"""The command that brings records in from outside."""


def import_() -> None:
    """Placeholder."""
