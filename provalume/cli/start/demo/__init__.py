"""`provalume demo`. `story.py` is the way in."""
