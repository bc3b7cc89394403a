"""Importing an export of Provalume 0.1. `migration.py` is the way in."""
