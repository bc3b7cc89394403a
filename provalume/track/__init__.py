"""Following work through git."""
