"""Memories as Markdown files, and edits to those files as proposals."""
