"""Turning what happened into events: commands, test reports, edits and facts."""
