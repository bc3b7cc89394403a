"""Adapters for programs that run agents. Start with `provalume.integrations.generic`."""
