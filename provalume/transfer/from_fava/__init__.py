"""Importing a FAVA Trails data repository. `migration.py` is the way in."""
