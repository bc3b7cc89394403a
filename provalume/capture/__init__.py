"""Turning what happened into events: commands, edits, facts, decisions and proposals."""
