"""The commands under Share in `--help`."""
