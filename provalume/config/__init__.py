"""The project's `provalume.toml`, the user's own config, and a project's secret patterns."""
