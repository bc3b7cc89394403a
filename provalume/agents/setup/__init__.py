"""Wiring an agent client to this installation, checking the wiring, and taking it out again."""

from provalume.agents.setup.health import wiring_checks

__all__ = ["wiring_checks"]
