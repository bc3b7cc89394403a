"""Following work through git: what has landed, been reverted or gone stale."""
