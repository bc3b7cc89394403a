"""Wiring an agent client to this installation, checking the wiring, and taking it out again."""

from provalume.agents.setup.health import setup_diagnoses

__all__ = ["setup_diagnoses"]
