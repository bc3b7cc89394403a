"""One small translator for each client's hook payloads."""

from provalume.agents.hooks.clients import claude_code, codex, gemini_cli

CLIENTS = {it.name: it for it in (claude_code.CLIENT, codex.CLIENT, gemini_cli.CLIENT)}
