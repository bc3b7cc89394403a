"""Finding credentials in text, and redacting them. `redaction.py` is the way in."""
