"""FAVA Trails' agent tools, as translations onto the default ones. None can raise trust."""
