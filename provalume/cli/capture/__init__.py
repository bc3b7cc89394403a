"""The commands under Capture in `--help`."""
