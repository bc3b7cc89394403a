"""Learning from the conversations that Claude Code and Codex have left on disk."""
