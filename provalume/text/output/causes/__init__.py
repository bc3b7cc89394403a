"""The lines of an output that say why a command failed. `finder.py` is the way in."""
