"""Learning from the conversations that agent clients have left on disk."""
